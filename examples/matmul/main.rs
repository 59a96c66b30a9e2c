//! Multiplies two matrices whose sides are not multiples of the tile.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

const ROWS: usize = 150;
const INNER: usize = 201;
const COLUMNS: usize = 99;

fn main() -> Result<()> {
    let a: Vec<f32> = (0..ROWS * INNER).map(|_| fastrand::f32()).collect();
    let b: Vec<f32> = (0..INNER * COLUMNS).map(|_| fastrand::f32()).collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (gpu_a, gpu_b) = (stream.upload_2d(&a, INNER)?, stream.upload_2d(&b, COLUMNS)?);
    let mut c = stream.zeros_2d(COLUMNS, ROWS)?;
    kernels.matmul(&stream, Grid::auto(), &gpu_a, &gpu_b, &mut c)?;

    let element = |x: usize, y: usize| {
        (0..INNER).fold(0.0, |sum, k| {
            a[y * INNER + k].mul_add(b[k * COLUMNS + x], sum)
        })
    };
    let expected: Vec<f32> = (0..ROWS * COLUMNS)
        .map(|i| element(i % COLUMNS, i / COLUMNS))
        .collect();
    ensure!(
        stream.download(&c)? == expected,
        "the product differs from the CPU's"
    );
    println!(
        "{ROWS} x {INNER} times {INNER} x {COLUMNS} on {} matches the CPU",
        gpu.properties().name
    );
    Ok(())
}
