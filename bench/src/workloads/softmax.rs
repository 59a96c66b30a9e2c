//! The softmax of rows.

use anyhow::Result;
use rayon::prelude::*;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, random},
    workload::{Case, Gpu, Size, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "softmax",
    twin: include_str!("softmax.hip"),
    vendor: None,
    target: 0.9,
    prepare,
};

const WIDTH: usize = 4096;

struct Softmax {
    input: Vec<f32>,
    x: DeviceBuffer<f32>,
    y: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let input = random(size.pick(65_536, 16) * WIDTH, 1, |rng| {
        8.0 * rng.f32() - 4.0
    });
    Ok(Box::new(Softmax {
        x: gpu.stream.upload(&input)?,
        y: gpu.stream.zeros(input.len())?,
        input,
    }))
}

impl Case for Softmax {
    fn label(&self) -> String {
        format!("{} x {WIDTH} f32", self.x.len() / WIDTH)
    }

    fn work(&self) -> Work {
        Work::Bytes(8 * self.x.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.y, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        let (x, y) = (self.x.view_2d(WIDTH)?, self.y.view_2d_mut(WIDTH)?);
        Ok(gpu.kernels.softmax(&gpu.stream, x, y)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let (width, height) = (WIDTH as u32, (self.x.len() / WIDTH) as u32);
        let launch = twin.launch("softmax", &gpu.stream, Grid::new(height, 256));
        let launch = launch
            .read(&self.x)
            .value(width)
            .write(&mut self.y)
            .value(width)
            .value(width)
            .value(height);
        // SAFETY: these are the twin's parameters, and each buffer has that shape.
        Ok(unsafe { launch.submit() }?)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        let exp = |x: &f32| f64::from(x.exp());
        let sums: Vec<f64> = self
            .input
            .par_chunks(WIDTH)
            .map(|row| row.iter().map(exp).sum())
            .collect();
        check_each(&gpu.stream.download(&self.y)?, |i, y| {
            (f64::from(y) * sums[i / WIDTH] / exp(&self.input[i]) - 1.0).abs() < 1e-5
        })
    }
}
