//! Finds the gravitational pull on each of a cloud of bodies.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};
use redwave_examples::nbody::Body;

const BODIES: usize = 1500;

fn main() -> Result<()> {
    let random = |_| Body {
        position: [(); 3].map(|()| fastrand::f32()),
        mass: fastrand::f32() / BODIES as f32,
    };
    let bodies: Vec<Body> = (0..BODIES).map(random).collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut accelerations = stream.zeros(BODIES)?;
    kernels.accelerate(
        &stream,
        Grid::auto(),
        &stream.upload(&bodies)?,
        &mut accelerations,
    )?;

    // The GPU's reciprocal square root is approximate.
    for (body, found) in bodies.iter().zip(stream.download(&accelerations)?) {
        let expected = bodies
            .iter()
            .fold([0.0; 3], |sum, other| body.pulled(sum, other));
        let close = found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-4);
        ensure!(close, "got {found:?}, but the CPU has {expected:?}");
    }
    println!("{BODIES} bodies on {} match the CPU", gpu.properties().name);
    Ok(())
}
