//! Multiplying square matrices of `f32`, and of `f16` with sums in `f32`.

use anyhow::Result;
use rayon::prelude::*;
use redwave::{DeviceBuffer, Grid, Module, Pod, View2d, View2dMut};
use redwave_kernels::f16;

use crate::{
    data::{check_each, random},
    peers::VendorLibrary,
    workload::{Case, Gpu, Size, Vendor, Work, Workload},
};

const CUBLAS: Option<Vendor> = Some(Vendor {
    name: "cuBLAS",
    source: include_str!("gemm.cu"),
    flags: &["-lcublas"],
});

pub(super) const F32: Workload = Workload {
    name: "gemm_f32",
    twin: include_str!("gemm_f32.hip"),
    vendor: CUBLAS,
    target: 0.85,
    prepare: prepare::<f32>,
};

pub(super) const F16: Workload = Workload {
    name: "gemm_f16",
    twin: include_str!("gemm_f16.hip"),
    vendor: CUBLAS,
    target: 0.9,
    prepare: prepare::<f16>,
};

trait Element: Pod + Send + Sync + Into<f32> {
    const NAME: &str;
    const TWIN_BLOCK: (u32, u32);

    fn nearest(value: f32) -> Self;
    fn multiply(gpu: &Gpu, a: View2d<Self>, b: View2d<Self>, c: View2dMut<f32>) -> Result<()>;
}

impl Element for f32 {
    const NAME: &str = "f32";
    const TWIN_BLOCK: (u32, u32) = (16, 16);

    fn nearest(value: f32) -> Self {
        value
    }

    fn multiply(gpu: &Gpu, a: View2d<Self>, b: View2d<Self>, c: View2dMut<f32>) -> Result<()> {
        Ok(gpu.kernels.gemm_f32(&gpu.stream, a, b, c)?)
    }
}

impl Element for f16 {
    const NAME: &str = "f16";
    const TWIN_BLOCK: (u32, u32) = (256, 1);

    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }

    fn multiply(gpu: &Gpu, a: View2d<Self>, b: View2d<Self>, c: View2dMut<f32>) -> Result<()> {
        Ok(gpu.kernels.gemm_f16(&gpu.stream, a, b, c)?)
    }
}

struct Gemm<T> {
    side: usize,
    inputs: [Vec<T>; 2],
    a: DeviceBuffer<T>,
    b: DeviceBuffer<T>,
    c: DeviceBuffer<f32>,
}

fn prepare<T: Element>(gpu: &Gpu, size: Size) -> Result<Box<dyn Case>> {
    // For a smaller product of `f16`, the library would not pick the twin's tile.
    let side = size.pick(4096, if size_of::<T>() == 2 { 512 } else { 256 });
    let inputs = [1, 2].map(|seed| random(side * side, seed, |rng| T::nearest(rng.f32() - 0.5)));
    Ok(Box::new(Gemm {
        side,
        a: gpu.stream.upload(&inputs[0])?,
        b: gpu.stream.upload(&inputs[1])?,
        c: gpu.stream.zeros(side * side)?,
        inputs,
    }))
}

impl<T: Element> Case for Gemm<T> {
    fn label(&self) -> String {
        format!("{}^3 {}", self.side, T::NAME)
    }

    fn work(&self) -> Work {
        Work::Flops(2 * self.side.pow(3))
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        Ok(gpu.stream.fill(&mut self.c, f32::NAN)?)
    }

    fn run_ours(&mut self, gpu: &Gpu) -> Result<()> {
        let (a, b) = (self.a.view_2d(self.side)?, self.b.view_2d(self.side)?);
        T::multiply(gpu, a, b, self.c.view_2d_mut(self.side)?)
    }

    fn run_twin(&mut self, gpu: &Gpu, twin: &Module) -> Result<()> {
        let side = self.side as u32;
        let grid = Grid::new((side / 128, side / 128), T::TWIN_BLOCK);
        let launch = twin.launch("gemm", &gpu.stream, grid);
        let launch = launch.read(&self.a).read(&self.b).write(&mut self.c);
        // Three pitches, and three sizes.
        let launch = [side; 6]
            .into_iter()
            .fold(launch, |launch, side| launch.value(side));
        // SAFETY: these are the twin's parameters, and each buffer is a square of that side.
        Ok(unsafe { launch.submit() }?)
    }

    fn run_vendor(&mut self, gpu: &Gpu, vendor: &VendorLibrary) -> Result<()> {
        let (a, b, c) = (self.a.as_ptr(), self.b.as_ptr(), self.c.as_ptr());
        let (buffers, sizes) = ([a.cast(), b.cast(), c.cast()], [self.side, size_of::<T>()]);
        // SAFETY: each buffer is a square of that side, and the inputs' elements have that size.
        unsafe { vendor.run(&gpu.stream, &buffers, &sizes) }
    }

    /// Every element must be written, and a sample that meets every row and column must be right.
    fn check(&self, gpu: &Gpu) -> Result<()> {
        let (side, [a, b], c) = (self.side, &self.inputs, gpu.stream.download(&self.c)?);
        let widened = |x: &[T]| -> Vec<f32> { x.par_iter().map(|&x| x.into()).collect() };
        let (a, b) = (widened(a), widened(b));
        check_each(&c, |i, element| {
            if !i.is_multiple_of(side / 4 - 1) {
                return element.is_finite();
            }
            let pairs = a[i / side * side..][..side]
                .iter()
                .zip(b[i % side..].iter().step_by(side));
            let exact: f64 = pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
            // TF32 would miss this by far.
            (f64::from(element) - exact).abs() < 1e-7 * side as f64
        })
    }
}
