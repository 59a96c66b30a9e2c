//! Setting every element.

use anyhow::Result;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two},
    workload::{Case, Gpu, Size, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "fill",
    twin: include_str!("fill.hip"),
    vendor: None,
    target: 0.97,
    prepare,
};

const VALUE: f32 = std::f32::consts::PI;

struct Fill {
    out: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let out = gpu.stream.zeros(size.pick(1 << 28, 1 << 16))?;
    Ok(Box::new(Fill { out }))
}

impl Case for Fill {
    fn label(&self) -> String {
        power_of_two(self.out.len(), "f32")
    }

    fn work(&self) -> Work {
        Work::Bytes(4 * self.out.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.out, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.kernels.fill(&gpu.stream, &mut self.out, VALUE)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let len = self.out.len();
        let launch = twin.launch("fill", &gpu.stream, Grid::new(len.div_ceil(1024), 256));
        let launch = launch.write(&mut self.out).value(len).value(VALUE);
        // SAFETY: these are the twin's parameters, and the buffer has `len` elements.
        Ok(unsafe { launch.submit() }?)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        check_each(&gpu.stream.download(&self.out)?, |_, value| value == VALUE)
    }
}
