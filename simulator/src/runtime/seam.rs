//! The engine's signatures, until the engine lands. Modules load, and every launch is refused.
#![allow(dead_code, missing_docs)]
use crate::memory::{AddressSpace, Allocation};
use hsaco_loader::CodeObject;
use std::sync::Arc;

/// Processors that share an instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Cdna,
    Rdna3,
    Rdna4,
}

/// A processor that can be simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Processor {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    /// What HIP reports. A kernel for RDNA may still ask for 64.
    pub(crate) wave_size: u32,
    /// The most shared memory that one workgroup can have.
    pub(crate) lds_bytes: u32,
}

impl Processor {
    pub(crate) const ALL: [Self; 11] = [
        Self::new("gfx90a", Family::Cdna, 64, 64),
        Self::new("gfx942", Family::Cdna, 64, 64),
        Self::new("gfx950", Family::Cdna, 64, 160),
        Self::new("gfx1100", Family::Rdna3, 32, 64),
        Self::new("gfx1101", Family::Rdna3, 32, 64),
        Self::new("gfx1102", Family::Rdna3, 32, 64),
        Self::new("gfx1103", Family::Rdna3, 32, 64),
        Self::new("gfx1150", Family::Rdna3, 32, 64),
        Self::new("gfx1151", Family::Rdna3, 32, 64),
        Self::new("gfx1200", Family::Rdna4, 32, 64),
        Self::new("gfx1201", Family::Rdna4, 32, 64),
    ];

    const fn new(name: &'static str, family: Family, wave_size: u32, lds_kib: u32) -> Self {
        Self {
            name,
            family,
            wave_size,
            lds_bytes: lds_kib << 10,
        }
    }

    /// Looks a processor up in any case, with or without features: `GFX942:xnack-`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.split(':').next()?.trim();
        Self::ALL
            .into_iter()
            .find(|processor| processor.name.eq_ignore_ascii_case(name))
    }
}

/// How much a launch checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Check {
    /// The checks that are always on.
    #[default]
    Memory,
    All,
}

/// How to run a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) check: Check,
    /// Shuffles the order of waves. The launch then uses one core, so that the order repeats.
    pub(crate) seed: Option<u64>,
    /// How many instructions one core may run without ending a workgroup.
    pub(crate) work_bound: u64,
    /// Whether to fill in the [`Counters`](super::Counters).
    pub(crate) counters: bool,
    /// HIP's `hipLimitStackSize`: a thread's scratch when the compiler could not bound its stack.
    pub(crate) stack_bytes: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            check: Check::Memory,
            seed: None,
            work_bound: 1 << 31,
            counters: false,
            stack_bytes: 1024,
        }
    }
}

/// One launch of a kernel.
pub(crate) struct Dispatch<'a> {
    pub(crate) kernel: &'a Kernel,
    /// In blocks.
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) dynamic_shared_bytes: u32,
    /// The explicit arguments, each at its offset.
    pub(crate) arguments: &'a [u8],
    pub(crate) memory: &'a AddressSpace,
    pub(crate) options: Options,
}
pub(crate) struct Kernel {
    pub(crate) metadata: hsaco_loader::Kernel,
}
pub(crate) struct Global {
    pub(crate) address: u64,
    pub(crate) size: u64,
}
pub(crate) struct Program(Vec<Arc<Kernel>>);
impl Program {
    pub(crate) fn image_size(_: &CodeObject) -> Result<u64, String> {
        Ok(4096)
    }
    pub(crate) fn load(object: &CodeObject, _: Arc<Allocation>) -> Result<Self, String> {
        Ok(Self(
            object
                .kernels()
                .iter()
                .map(|k| {
                    Arc::new(Kernel {
                        metadata: k.clone(),
                    })
                })
                .collect(),
        ))
    }
    pub(crate) fn kernel(&self, name: &str) -> Option<&Arc<Kernel>> {
        self.0.iter().find(|k| k.metadata.name == name)
    }
    pub(crate) fn global(&self, _: &str) -> Option<Global> {
        None
    }
}
#[derive(Debug)]
pub(crate) enum Fault {
    Global {},
    OutOfBounds {},
    MisalignedAtomic {},
    WildJump(u64),
    WorkBound(u64),
    Unsupported,
}
#[derive(Debug, thiserror::Error)]
#[error("the simulator cannot run machine code yet")]
pub(crate) struct Finding {
    pub(crate) fault: Box<Fault>,
}
pub(crate) fn run(_: &Dispatch) -> Result<u32, Finding> {
    Err(Finding {
        fault: Box::new(Fault::Unsupported),
    })
}
