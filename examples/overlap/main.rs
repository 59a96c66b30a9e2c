//! Overlaps copies with computing: each chunk has a stream of its own and pinned host memory.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

const CHUNKS: usize = 4;
const LEN: usize = 1 << 18;

fn main() -> Result<()> {
    let gpu = Device::open(0)?;
    let kernels = redwave_examples::load(&gpu)?;

    let mut chunks = Vec::new();
    for _ in 0..CHUNKS {
        let stream = gpu.stream()?;
        let x: Vec<f32> = (0..LEN).map(|_| fastrand::f32()).collect();
        chunks.push((
            gpu.pinned_from(&x)?,
            stream.zeros(LEN)?,
            stream.zeros(LEN)?,
            gpu.pinned(LEN)?,
            stream,
        ));
    }

    // None of these calls waits, so one chunk is copied while another is computed.
    for (x, gpu_x, gpu_y, y, stream) in &mut chunks {
        stream.copy(&*x, &mut *gpu_x)?;
        kernels.saxpy(stream, Grid::auto(), 3.0, &*gpu_x, &mut *gpu_y)?;
        stream.copy(&*gpu_y, y)?;
    }

    // Reading pinned memory waits for just the work that writes it.
    for (x, _, _, y, _) in &chunks {
        ensure!(
            x.read()?
                .iter()
                .zip(y.read()?.iter())
                .all(|(x, y)| 3.0 * x == *y),
            "a chunk differs from the CPU's"
        );
    }
    println!(
        "{CHUNKS} overlapping chunks on {} match the CPU",
        gpu.properties().name
    );
    Ok(())
}
