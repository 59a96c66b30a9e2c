//! Counts how often each byte occurs.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

fn main() -> Result<()> {
    let bytes: Vec<u8> = (0..1_000_003)
        .map(|_| fastrand::u8(..) & fastrand::u8(..))
        .collect();

    let gpu = Device::open(0)?;
    let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
    let mut counts = stream.zeros(256)?;
    kernels.histogram(
        &stream,
        Grid::blocks(64),
        &stream.upload(&bytes)?,
        &mut counts,
    )?;

    let mut expected = [0; 256];
    bytes
        .iter()
        .for_each(|&byte| expected[usize::from(byte)] += 1);
    ensure!(
        stream.download(&counts)? == expected,
        "the counts differ from the CPU's"
    );
    println!(
        "histogram of {} bytes on {} matches the CPU",
        bytes.len(),
        gpu.properties().name
    );
    Ok(())
}
