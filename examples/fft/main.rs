//! Computes a batch of Fourier transforms, each in one block's shared memory.

#![forbid(unsafe_code)]

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use redwave::{Device, Grid};
use redwave_examples::fft::{Complex, POINTS};

const BATCH: usize = 20;

fn main() -> Result<()> {
    let random = |_| Complex {
        re: fastrand::f32() - 0.5,
        im: fastrand::f32() - 0.5,
    };
    let x = Vec::from_iter((0..BATCH * POINTS).map(random));
    let roots = Vec::from_iter((0..POINTS).map(|k| (-TAU * k as f64 / POINTS as f64).sin_cos()));
    let twiddles = Vec::from_iter(roots.iter().map(|&(im, re)| Complex {
        re: re as f32,
        im: im as f32,
    }));

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut y = stream.zeros(x.len())?;
    kernels.fft(
        &stream,
        Grid::auto(),
        &stream.upload(&x)?,
        &stream.upload(&twiddles)?,
        &mut y,
    )?;

    // The CPU sums each point from the transform's definition.
    for (index, found) in stream.download(&y)?.into_iter().enumerate() {
        let (mut re, mut im) = (f64::from(found.re), f64::from(found.im));
        for (n, x) in x[index - index % POINTS..][..POINTS].iter().enumerate() {
            let (sin, cos) = roots[n * index % POINTS];
            re -= f64::from(x.re) * cos - f64::from(x.im) * sin;
            im -= f64::from(x.re) * sin + f64::from(x.im) * cos;
        }
        ensure!(re.hypot(im) < 1e-4, "point {index} differs from the CPU's");
    }
    println!(
        "{BATCH} transforms of {POINTS} points on {} match the CPU",
        gpu.properties().name
    );
    Ok(())
}
