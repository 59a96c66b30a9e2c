//! Fill and the element-wise maps.

use redwave_harness::{Result, Test, ensure, tests};

use crate::support::{Gpu, LENGTHS, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        add_matches_the_cpu,
        square_matches_the_cpu,
        fill_sets_only_its_view,
        unequal_lengths_are_refused
    ]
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

fn square_matches_the_cpu() -> Result {
    let gpu = Gpu::open()?;
    for len in LENGTHS {
        let x = random(len, 3, |rng| rng.f32() - 0.5);
        let expected: Vec<_> = x.iter().map(|x| x * x).collect();
        for offsets in [[0, 0], [1, 0], [2, 3]] {
            let x = gpu.place(&x, offsets[0])?;
            let mut squares = gpu.place(&poison(len), offsets[1])?;
            gpu.square(&gpu.stream, x.view(), squares.view_mut())?;
            ensure!(
                gpu.fetch(&squares)? == expected,
                "{len} elements at {offsets:?}"
            );
        }
    }
    Ok(())
}

fn fill_sets_only_its_view() -> Result {
    let gpu = Gpu::open()?;
    for len in LENGTHS {
        for offset in [0, 3] {
            let mut bytes = gpu.place(&poison(len), offset)?;
            let mut floats = gpu.place(&poison(len), offset)?;
            gpu.fill(&gpu.stream, bytes.view_mut(), 7_u8)?;
            gpu.fill(&gpu.stream, floats.view_mut(), 1.5_f32)?;
            ensure!(
                gpu.fetch(&bytes)? == vec![7; len],
                "{len} bytes at {offset}"
            );
            ensure!(
                gpu.fetch(&floats)? == vec![1.5; len],
                "{len} floats at {offset}"
            );
        }
    }
    Ok(())
}

fn unequal_lengths_are_refused() -> Result {
    let gpu = Gpu::open()?;
    let stream = &gpu.stream;
    let (three, mut four) = (stream.zeros::<f32>(3)?, stream.zeros::<f32>(4)?);
    let refusals = [
        (
            gpu.add(stream, &three, three.slice(1..)?, four.slice_mut(1..)?),
            "`b` has 2",
        ),
        (gpu.add(stream, &three, &three, &mut four), "`sum` has 4"),
        (gpu.square(stream, &three, &mut four), "`squares` has 4"),
    ];
    for (result, start) in refusals {
        assert_eq!(
            result.unwrap_err().to_string(),
            format!("{start} elements, but must have 3")
        );
    }
    Ok(())
}
