//! Fill and the element-wise maps.

use redwave_harness::{Result, Test, ensure, tests};

use crate::{Gpu, LENGTHS, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![add_matches_the_cpu]
}

fn add_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    for len in LENGTHS {
        let [a, b] = [1, 2].map(|seed| random(len, seed, |rng| rng.i32(..)));
        let expected: Vec<_> = a.iter().zip(&b).map(|(a, b)| a.wrapping_add(*b)).collect();
        for offsets in [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]] {
            let (a, b) = (gpu.place(&a, offsets[0])?, gpu.place(&b, offsets[1])?);
            let mut sum = gpu.place(&poison(len), offsets[2])?;
            gpu.add(&gpu.stream, a.view(), b.view(), sum.view_mut())?;
            ensure!(
                gpu.fetch(&sum)? == expected,
                "{len} elements at {offsets:?}"
            );
        }
    }
    Ok(())
}
