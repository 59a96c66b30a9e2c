//! Radix sort.

use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{Gpu, LENGTHS, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![sort_takes_every_length, sort_takes_skewed_keys]
}

const TILE: usize = 256 * 22;

fn check_sort(gpu: &Gpu, mut keys: Vec<u32>, offset: usize, case: &str) -> Result {
    let mut placed = gpu.place(&keys, offset)?;
    gpu.sort(&gpu.stream, placed.view_mut())?;
    keys.sort_unstable();
    ensure!(
        gpu.fetch(&placed)? == keys,
        "{} {case} keys at {offset}",
        keys.len()
    );
    Ok(())
}

fn sort_takes_every_length() -> Result {
    let gpu = Gpu::open()?;
    for (case, len) in LENGTHS
        .into_iter()
        .chain([TILE - 1, TILE, TILE + 1, 7 * TILE])
        .enumerate()
    {
        check_sort(&gpu, random(len, 1, |rng| rng.u32(..)), case % 4, "random")?;
    }
    Ok(())
}

fn sort_takes_skewed_keys() -> Result {
    let (gpu, len) = (Gpu::open()?, 2 * TILE + 77);
    check_sort(&gpu, vec![0x0102_0304; len], 0, "equal")?;
    // A short tile is made up with the greatest key.
    check_sort(
        &gpu,
        random(len, 2, |rng| u32::MAX - rng.u32(..2)),
        0,
        "greatest",
    )?;
    check_sort(
        &gpu,
        random(len, 3, |rng| rng.u32(..) & 0x8101_0180),
        0,
        "sparse",
    )?;
    check_sort(&gpu, (0..len as u32).rev().collect(), 0, "falling")
}
