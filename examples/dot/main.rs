//! Computes a dot product.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

const BLOCKS: usize = 64;

fn main() -> Result<()> {
    let random = || -> Vec<f32> { (0..1_000_003).map(|_| fastrand::f32()).collect() };
    let (a, b) = (random(), random());

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut parts = stream.zeros(BLOCKS)?;
    kernels.dot(
        &stream,
        Grid::auto(),
        &stream.upload(&a)?,
        &stream.upload(&b)?,
        &mut parts,
    )?;
    let product: f64 = stream.download(&parts)?.into_iter().map(f64::from).sum();

    let expected: f64 = a
        .iter()
        .zip(&b)
        .map(|(&a, &b)| f64::from(a) * f64::from(b))
        .sum();
    ensure!(
        (product / expected - 1.0).abs() < 1e-6,
        "got {product}, but the CPU has {expected}"
    );
    println!(
        "dot product {product:.1} on {} matches the CPU",
        gpu.properties().name
    );
    Ok(())
}
