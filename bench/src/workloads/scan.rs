//! The inclusive scan of integers.

use anyhow::Result;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two, random},
    peers::VendorLibrary,
    workload::{Case, Gpu, Size, Vendor, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "scan",
    twin: concat!(include_str!("relay.h"), include_str!("scan.hip")),
    vendor: Some(Vendor {
        name: "CUB",
        source: include_str!("scan.cu"),
        flags: &[],
    }),
    target: 0.95,
    prepare,
};

const TWIN_TILE: usize = 256 * 64;

struct Scan {
    input: Vec<u32>,
    x: DeviceBuffer<u32>,
    sums: DeviceBuffer<u32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let input = random(size.pick(1 << 28, 1 << 20), 1, |rng| rng.u32(..));
    Ok(Box::new(Scan {
        x: gpu.stream.upload(&input)?,
        sums: gpu.stream.zeros(input.len())?,
        input,
    }))
}

impl Case for Scan {
    fn label(&self) -> String {
        power_of_two(self.x.len(), "u32")
    }

    fn work(&self) -> Work {
        Work::Bytes(8 * self.x.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.sums, u32::MAX)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu
            .kernels
            .inclusive_scan(&gpu.stream, &self.x, &mut self.sums)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let len = self.x.len();
        let mut cells = gpu.stream.scratch::<u64>(len.div_ceil(TWIN_TILE))?;
        let launch = twin.launch("scan", &gpu.stream, Grid::new(cells.len(), 256));
        let launch = launch
            .read(&self.x)
            .write(&mut self.sums)
            .value(len)
            .write(&mut cells);
        // SAFETY: these are the twin's parameters, and each tile has a block and a cell.
        Ok(unsafe { launch.submit() }?)
    }

    fn run_vendor(&mut self, gpu: &Gpu, vendor: &VendorLibrary) -> Result<()> {
        let buffers = [self.x.as_ptr().cast(), self.sums.as_ptr().cast()];
        // SAFETY: the peer reads and writes that many integers.
        unsafe { vendor.run(&gpu.stream, &buffers, &[self.x.len()]) }
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        let sums = gpu.stream.download(&self.sums)?;
        check_each(&sums, |i, sum| {
            sum == self.input[i].wrapping_add(*sums[..i].last().unwrap_or(&0))
        })
    }
}
