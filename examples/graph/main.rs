//! Captures ten launches as a graph, and replays them with one call each time.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

const LEN: usize = 10_000;
const LAUNCHES: usize = 10;
const REPLAYS: usize = 20;

fn main() -> Result<()> {
    let x: Vec<f32> = (0..LEN).map(|i| i as f32).collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (gpu_x, mut y) = (stream.upload(&x)?, stream.zeros(LEN)?);
    let graph = stream.capture(|stream| {
        (0..LAUNCHES).try_for_each(|_| kernels.saxpy(stream, Grid::auto(), 1.0, &gpu_x, &mut y))
    })?;
    for _ in 0..REPLAYS {
        graph.replay()?;
    }

    let expected: Vec<f32> = x.iter().map(|x| x * (LAUNCHES * REPLAYS) as f32).collect();
    ensure!(
        stream.download(&y)? == expected,
        "the result differs from the CPU's"
    );
    println!(
        "{REPLAYS} replays on {} match the CPU",
        gpu.properties().name
    );
    Ok(())
}
