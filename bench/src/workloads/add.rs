//! Element-wise addition.

use anyhow::Result;
use fastrand::Rng;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two, random},
    workload::{Case, Gpu, Size, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "add",
    twin: include_str!("add.hip"),
    vendor: None,
    target: 0.97,
    prepare,
};

struct Add {
    inputs: [Vec<f32>; 2],
    a: DeviceBuffer<f32>,
    b: DeviceBuffer<f32>,
    sum: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let len = size.pick(1 << 28, 1 << 16);
    let inputs = [1, 2].map(|seed| random(len, seed, Rng::f32));
    Ok(Box::new(Add {
        a: gpu.stream.upload(&inputs[0])?,
        b: gpu.stream.upload(&inputs[1])?,
        sum: gpu.stream.zeros(len)?,
        inputs,
    }))
}

impl Case for Add {
    fn label(&self) -> String {
        power_of_two(self.sum.len(), "f32")
    }

    fn work(&self) -> Work {
        Work::Bytes(12 * self.sum.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.sum, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu
            .kernels
            .add(&gpu.stream, &self.a, &self.b, &mut self.sum)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let len = self.sum.len();
        let launch = twin.launch("add", &gpu.stream, Grid::new(len.div_ceil(1024), 256));
        let launch = launch
            .read(&self.a)
            .read(&self.b)
            .write(&mut self.sum)
            .value(len);
        // SAFETY: these are the twin's parameters, and each buffer has `len` elements.
        Ok(unsafe { launch.submit() }?)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        let [a, b] = &self.inputs;
        check_each(&gpu.stream.download(&self.sum)?, |i, sum| {
            sum == a[i] + b[i]
        })
    }
}
