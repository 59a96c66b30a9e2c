//! Transposing a square matrix.

use anyhow::Result;
use fastrand::Rng;
use redwave::{DeviceBuffer, Grid, Module};

use crate::{
    data::{check_each, random},
    workload::{Case, Gpu, Size, Work, Workload},
};

pub(super) const WORKLOAD: Workload = Workload {
    name: "transpose",
    twin: include_str!("transpose.hip"),
    vendor: None,
    target: 0.9,
    prepare,
};

struct Transpose {
    side: usize,
    input: Vec<f32>,
    matrix: DeviceBuffer<f32>,
    transposed: DeviceBuffer<f32>,
}

fn prepare(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    let side = size.pick(16_384, 256);
    let input = random(side * side, 1, Rng::f32);
    Ok(Box::new(Transpose {
        side,
        matrix: gpu.stream.upload(&input)?,
        transposed: gpu.stream.zeros(input.len())?,
        input,
    }))
}

impl Case for Transpose {
    fn label(&self) -> String {
        format!("{0} x {0} f32", self.side)
    }

    fn work(&self) -> Work {
        Work::Bytes(8 * self.matrix.len())
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.transposed, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        let (matrix, transposed) = (
            self.matrix.view_2d(self.side)?,
            self.transposed.view_2d_mut(self.side)?,
        );
        Ok(gpu.kernels.transpose(&gpu.stream, matrix, transposed)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let side = self.side as u32;
        let launch = twin.launch(
            "transpose",
            &gpu.stream,
            Grid::new((side / 16, side / 128), (4, 32)),
        );
        let launch = launch
            .read(&self.matrix)
            .value(side)
            .write(&mut self.transposed)
            .value(side)
            .value(side)
            .value(side);
        // SAFETY: these are the twin's parameters, and each buffer is a square of that side.
        Ok(unsafe { launch.submit() }?)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        let (side, transposed) = (self.side, gpu.stream.download(&self.transposed)?);
        check_each(&transposed, |i, element| {
            element == self.input[i % side * side + i / side]
        })
    }
}
