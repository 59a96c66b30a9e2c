//! The histogram of bytes.

use redwave_harness::{Result, Test, ensure, tests};
use redwave_kernels::Error;

use crate::support::{Gpu, LENGTHS, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![histogram_matches_the_cpu, a_histogram_has_256_bins]
}

fn histogram_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    let short = LENGTHS.into_iter().flat_map(|len| [(len, 0), (len, 5)]);
    // The last is long enough for the simulator's blocks to take several tiles.
    let varied = short.chain([(65_536, 0), (1_200_007, 15)]);
    let cases = varied.map(|(len, offset)| (random(len, 1, |rng| rng.u8(..)), offset));
    for (bytes, offset) in cases.chain([(vec![200; 70_001], 1)]) {
        let mut expected = [0; 256];
        bytes
            .iter()
            .for_each(|&byte| expected[usize::from(byte)] += 1);
        let mut counts = gpu.place(&poison(256), 1)?;
        gpu.histogram(
            &gpu.stream,
            gpu.place(&bytes, offset)?.view(),
            counts.view_mut(),
        )?;
        ensure!(
            gpu.fetch(&counts)? == expected,
            "{} bytes at {offset}",
            bytes.len()
        );
    }
    Ok(())
}

fn a_histogram_has_256_bins() -> Result {
    let gpu = Gpu::open()?;
    let (bytes, mut counts) = (gpu.stream.zeros(5)?, gpu.stream.zeros(255)?);
    let refusal = gpu.histogram(&gpu.stream, &bytes, &mut counts);
    ensure!(matches!(
        refusal,
        Err(Error::Length {
            given: 255,
            expected: 256,
            ..
        })
    ));
    Ok(())
}
