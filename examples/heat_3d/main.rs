//! Diffuses heat through a box with a seven-point stencil, from and to an `ndarray`.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use ndarray::Array3;
use redwave::{Device, Grid};
use redwave_examples::heat_3d::step;

/// No side is a multiple of the tile's.
const SHAPE: [usize; 3] = [13, 21, 45];
const STEPS: usize = 10;

fn main() -> Result<()> {
    let mut heat = Array3::from_shape_simple_fn(SHAPE, fastrand::f32);

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (mut now, mut next) = (stream.upload_array(&heat)?, stream.zeros_nd(SHAPE)?);
    for _ in 0..STEPS {
        kernels.diffuse_3d(&stream, Grid::auto(), &now, &mut next)?;
        (now, next) = (next, now);
    }

    for _ in 0..STEPS {
        heat = Array3::from_shape_fn(SHAPE, |(z, y, x)| {
            let [front, up, left] = [z, y, x].map(|index| index.wrapping_sub(1));
            let around = [
                [front, y, x],
                [z + 1, y, x],
                [z, up, x],
                [z, y + 1, x],
                [z, y, left],
                [z, y, x + 1],
            ];
            step(
                heat[[z, y, x]],
                around.map(|index| heat.get(index).copied().unwrap_or(0.0)),
            )
        });
    }
    ensure!(
        stream.download_array(&now)? == heat,
        "the result differs from the CPU's"
    );
    println!(
        "{STEPS} steps in a box of {SHAPE:?} on {} match the CPU",
        gpu.properties().name
    );
    Ok(())
}
