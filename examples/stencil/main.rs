//! Diffuses heat over a plate with a five-point stencil.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

const WIDTH: usize = 250;
const HEIGHT: usize = 190;
const STEPS: usize = 20;

fn main() -> Result<()> {
    let mut plate: Vec<f32> = (0..WIDTH * HEIGHT).map(|_| fastrand::f32()).collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (mut now, mut next) = (
        stream.upload_2d(&plate, WIDTH)?,
        stream.upload_2d(&plate, WIDTH)?,
    );
    for _ in 0..STEPS {
        kernels.diffuse(&stream, Grid::auto(), &now, &mut next)?;
        (now, next) = (next, now);
    }

    for _ in 0..STEPS {
        let old = plate.clone();
        for i in (1..HEIGHT - 1).flat_map(|y| (1..WIDTH - 1).map(move |x| y * WIDTH + x)) {
            plate[i] = 0.2 * (old[i - WIDTH] + old[i - 1] + old[i] + old[i + 1] + old[i + WIDTH]);
        }
    }
    ensure!(
        stream.download(&now)? == plate,
        "the result differs from the CPU's"
    );
    println!("{STEPS} steps on {} match the CPU", gpu.properties().name);
    Ok(())
}
