//! Computes `y = a * x + y`.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

fn main() -> Result<()> {
    let (a, len) = (2.5, 1_000_003);
    let x: Vec<f32> = (0..len).map(|_| fastrand::f32()).collect();
    let y: Vec<f32> = (0..len).map(|_| fastrand::f32()).collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (gpu_x, mut gpu_y) = (stream.upload(&x)?, stream.upload(&y)?);
    kernels.saxpy(&stream, Grid::auto(), a, &gpu_x, &mut gpu_y)?;

    // A kernel's arithmetic is Rust's, so the results are equal to the bit.
    let expected: Vec<f32> = x.iter().zip(&y).map(|(x, y)| a * x + y).collect();
    ensure!(
        stream.download(&gpu_y)? == expected,
        "the result differs from the CPU's"
    );
    println!(
        "saxpy of {len} elements on {} matches the CPU",
        gpu.properties().name
    );
    Ok(())
}
