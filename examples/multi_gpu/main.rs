//! Divides a histogram among all the GPUs.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use redwave::{Device, Grid};

fn main() -> Result<()> {
    let bytes: Vec<u8> = (0..2_000_003).map(|_| fastrand::u8(..)).collect();
    let gpus = Device::count()?;

    // A launch returns at once, so the GPUs work side by side.
    let mut parts = Vec::new();
    for (ordinal, share) in bytes.chunks(bytes.len().div_ceil(gpus)).enumerate() {
        let gpu = Device::open(ordinal)?;
        let (kernels, stream) = (redwave_examples::load(&gpu)?, gpu.stream()?);
        let (share, mut counts) = (stream.upload(share)?, stream.zeros(256)?);
        kernels.histogram(&stream, Grid::blocks(64), &share, &mut counts)?;
        // Dropping any of these would wait for the kernel.
        parts.push((stream, counts, share, kernels));
    }

    let mut totals = [0; 256];
    for (stream, counts, ..) in &parts {
        totals
            .iter_mut()
            .zip(stream.download(counts)?)
            .for_each(|(total, count)| *total += count);
    }

    let mut expected = [0; 256];
    bytes
        .iter()
        .for_each(|&byte| expected[usize::from(byte)] += 1);
    ensure!(totals == expected, "the counts differ from the CPU's");
    println!(
        "histogram on {gpus} x {} matches the CPU",
        Device::open(0)?.properties().name
    );
    Ok(())
}
