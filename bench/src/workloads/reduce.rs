//! The sum of floats.

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;
use redwave::{DeviceBuffer, Grid, Module};
use redwave_kernels::Sum;

use crate::{
    data::{check_each, power_of_two, random},
    peers::VendorLibrary,
    workload::{Case, Gpu, Size, Vendor, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "reduce",
    twin: include_str!("reduce.hip"),
    vendor: Some(Vendor {
        name: "CUB",
        source: include_str!("reduce.cu"),
        flags: &[],
    }),
    target: 1.0,
    prepare,
};

struct Reduce {
    expected: f64,
    x: DeviceBuffer<f32>,
    sum: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let input = random(size.pick(1 << 28, 1 << 22), 1, Rng::f32);
    Ok(Box::new(Reduce {
        expected: input.par_iter().map(|&x| f64::from(x)).sum(),
        x: gpu.stream.upload(&input)?,
        sum: gpu.stream.zeros(1)?,
    }))
}

impl Case for Reduce {
    fn label(&self) -> String {
        power_of_two(self.x.len(), "f32")
    }

    fn work(&self) -> Work {
        Work::Bytes(4 * self.x.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.sum, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu
            .kernels
            .reduce(&gpu.stream, &self.x, &mut self.sum, Sum)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let sum_blocks = |x: &DeviceBuffer<f32>, totals: &mut DeviceBuffer<f32>| {
            let launch = twin.launch("sum_blocks", &gpu.stream, Grid::new(totals.len(), 512));
            // SAFETY: these are the twin's parameters, and there is a total for each block.
            unsafe { launch.read(x).value(x.len()).write(totals).submit() }
        };
        let mut totals = gpu.stream.scratch(4 * gpu.multiprocessors())?;
        sum_blocks(&self.x, &mut totals)?;
        Ok(sum_blocks(&totals, &mut self.sum)?)
    }

    fn run_vendor(&mut self, gpu: &Gpu, vendor: &VendorLibrary) -> Result<()> {
        let buffers = [self.x.as_ptr().cast(), self.sum.as_ptr().cast()];
        // SAFETY: the peer reads that many floats, and writes one.
        unsafe { vendor.run(&gpu.stream, &buffers, &[self.x.len()]) }
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        check_each(&gpu.stream.download(&self.sum)?, |_, sum| {
            (f64::from(sum) / self.expected - 1.0).abs() < 1e-6
        })
    }
}
