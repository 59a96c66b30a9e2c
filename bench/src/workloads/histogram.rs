//! The histogram of bytes.

use anyhow::Result;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two, random},
    peers::VendorLibrary,
    workload::{Case, Gpu, Size, Vendor, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "histogram",
    twin: include_str!("histogram.hip"),
    vendor: Some(Vendor {
        name: "CUB",
        source: include_str!("histogram.cu"),
        flags: &[],
    }),
    target: 1.0,
    prepare,
};

struct Histogram {
    expected: [u32; 256],
    bytes: DeviceBuffer<u8>,
    counts: DeviceBuffer<u32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let input = random(size.pick(1 << 28, 1 << 22), 1, |rng| rng.u8(..));
    let mut expected = [0; 256];
    input
        .iter()
        .for_each(|&byte| expected[usize::from(byte)] += 1);
    Ok(Box::new(Histogram {
        expected,
        bytes: gpu.stream.upload(&input)?,
        counts: gpu.stream.zeros(256)?,
    }))
}

impl Case for Histogram {
    fn label(&self) -> String {
        power_of_two(self.bytes.len(), "u8")
    }

    fn work(&self) -> Work {
        Work::Bytes(self.bytes.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.counts, u32::MAX)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu
            .kernels
            .histogram(&gpu.stream, &self.bytes, &mut self.counts)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        gpu.stream.fill(&mut self.counts, 0)?;
        let launch = twin.launch(
            "count_bytes",
            &gpu.stream,
            Grid::new(2 * gpu.multiprocessors(), 1024),
        );
        let launch = launch
            .read(&self.bytes)
            .value(self.bytes.len())
            .write(&mut self.counts);
        // SAFETY: these are the twin's parameters, and there are 256 counts.
        Ok(unsafe { launch.submit() }?)
    }

    fn run_vendor(&mut self, gpu: &Gpu, vendor: &VendorLibrary) -> Result<()> {
        let buffers = [self.bytes.as_ptr().cast(), self.counts.as_ptr().cast()];
        // SAFETY: the peer reads that many bytes, and writes 256 counts.
        unsafe { vendor.run(&gpu.stream, &buffers, &[self.bytes.len()]) }
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        check_each(&gpu.stream.download(&self.counts)?, |bin, count| {
            count == self.expected[bin]
        })
    }
}
