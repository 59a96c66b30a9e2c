//! Bins particles into cells: it sorts them by cell, and finds where each cell starts.

use anyhow::{Result, ensure};
use redwave_examples::particles::{Particle, cell};

const SIDE: u32 = 32;

fn main() -> Result<()> {
    let random = |_| Particle {
        position: [fastrand::f32(), fastrand::f32()],
        mass: fastrand::f32(),
    };
    let mut expected = Vec::from_iter((0..30_011).map(random));

    let gpu = redwave::Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let (mut particles, mut cells) = (stream.upload(&expected)?, stream.zeros(expected.len())?);
    let all_cells = stream.upload(&Vec::from_iter(0..=SIDE * SIDE))?;
    let mut starts = stream.zeros(all_cells.len())?;
    kernels.sort_by_cell(&stream, &mut particles, SIDE)?;
    kernels.cells_of(&stream, &particles, &mut cells, SIDE)?;
    kernels.starts_of(&stream, &cells, &all_cells, &mut starts)?;

    expected.sort_by_key(|&p| cell(p, SIDE));
    ensure!(stream.download(&particles)? == expected, "wrong order");
    for (start, number) in stream.download(&starts)?.into_iter().zip(0..) {
        let before = expected.partition_point(|&p| cell(p, SIDE) < number);
        ensure!(start as usize == before, "cell {number} starts elsewhere");
    }
    println!("binning on {} matches the CPU", gpu.properties().name);
    Ok(())
}
