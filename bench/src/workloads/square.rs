//! Element-wise squares.

use anyhow::Result;
use fastrand::Rng;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, power_of_two, random},
    workload::{Case, Gpu, Size, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "square",
    twin: include_str!("square.hip"),
    vendor: None,
    target: 0.97,
    prepare,
};

struct Square {
    input: Vec<f32>,
    x: DeviceBuffer<f32>,
    squares: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let input = random(size.pick(1 << 28, 1 << 16), 1, Rng::f32);
    Ok(Box::new(Square {
        x: gpu.stream.upload(&input)?,
        squares: gpu.stream.zeros(input.len())?,
        input,
    }))
}

impl Case for Square {
    fn label(&self) -> String {
        power_of_two(self.x.len(), "f32")
    }

    fn work(&self) -> Work {
        Work::Bytes(8 * self.x.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.squares, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu
            .kernels
            .square(&gpu.stream, &self.x, &mut self.squares)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let len = self.x.len();
        let launch = twin.launch("square", &gpu.stream, Grid::new(len.div_ceil(1024), 256));
        let launch = launch.read(&self.x).write(&mut self.squares).value(len);
        // SAFETY: these are the twin's parameters, and each buffer has `len` elements.
        Ok(unsafe { launch.submit() }?)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        let squares = gpu.stream.download(&self.squares)?;
        check_each(&squares, |i, square| square == self.input[i].powi(2))
    }
}
