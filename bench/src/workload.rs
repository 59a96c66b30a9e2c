//! What the benchmark needs to know of an algorithm.

use anyhow::Result;
use redwave::{Device, Module, Stream};
use redwave_kernels::Kernels;

use crate::peers::VendorLibrary;

/// One algorithm of the library, with its peers.
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    /// The same algorithm in HIP C++. It is compiled after `twin.h`.
    pub(crate) twin: &'static str,
    /// The peer on NVIDIA. Without one, it is a device-to-device copy of as many bytes.
    pub(crate) vendor: Option<Vendor>,
    /// The least share of that peer's speed that the library aims for.
    pub(crate) target: f64,
    /// Makes the data. It must launch no kernel, since that would be counted.
    pub(crate) prepare: fn(&Gpu, Size) -> Result<Box<dyn Case>>,
}

/// A call of one of NVIDIA's libraries.
pub(crate) struct Vendor {
    pub(crate) name: &'static str,
    /// CUDA C++ that defines the `run` of `vendor.h`, after which it is compiled.
    pub(crate) source: &'static str,
    /// Further arguments for nvcc, such as `-lcublas`.
    pub(crate) flags: &'static [&'static str],
}

/// How large a case to prepare.
#[derive(Clone, Copy)]
pub(crate) enum Size {
    /// The size that the target is set for, which is larger than any cache.
    Full,
    /// A size that takes the simulator a fraction of a second, and the same path as the full one.
    Simulated,
}

impl Size {
    pub(crate) fn pick<T>(self, full: T, simulated: T) -> T {
        match self {
            Self::Full => full,
            Self::Simulated => simulated,
        }
    }
}

/// What one run achieves.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// The fewest bytes that must be read and written.
    Bytes(usize),
    /// Floating-point operations.
    Flops(usize),
    /// Keys sorted.
    Keys(usize),
}

/// A workload's data on the device. Each way to run it only queues work, on `gpu.stream`.
pub(crate) trait Case {
    /// The size and type, as in `2^28 f32`.
    fn label(&self) -> String;

    fn work(&self) -> Work;

    /// Poisons the output, and restores an input that a run changes, with fills and copies only.
    /// It comes before every run, and is not timed.
    fn reset(&mut self, gpu: &Gpu) -> Result<()>;

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()>;

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()>;

    fn run_vendor(&mut self, _gpu: &Gpu, _vendor: &VendorLibrary) -> Result<()> {
        anyhow::bail!("this workload calls no vendor's library")
    }

    /// Compares the last run's result with the CPU's.
    fn check(&self, gpu: &Gpu) -> Result<()>;
}

/// The device under test.
pub(crate) struct Gpu {
    pub(crate) kernels: Kernels,
    pub(crate) stream: Stream,
}

impl Gpu {
    pub(crate) fn open() -> Result<Self> {
        let device = Device::open(0)?;
        Ok(Self {
            kernels: redwave_kernels::load(&device)?,
            stream: device.stream()?,
        })
    }

    pub(crate) fn device(&self) -> &Device {
        self.stream.device()
    }

    pub(crate) fn multiprocessors(&self) -> usize {
        self.device().properties().multiprocessors as usize
    }
}
