//! Sum, minimum and maximum.

use redwave_harness::{Result, Test, ensure, tests};
use redwave_kernels::{Error, Max, Min, Sum};

use crate::support::{Gpu, LENGTHS, poison, random};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        integers_reduce_exactly,
        floats_reduce_and_pass_over_nan,
        a_sum_of_negative_zeros_keeps_its_sign,
        a_float_sum_repeats_exactly,
        a_reduction_has_one_result
    ]
}

/// The reduction of `x`, at `offset`. It is a macro since the library's bounds are private.
macro_rules! reduced {
    ($gpu:ident, $x:expr, $offset:expr, $operator:ident) => {{
        let (x, mut result) = ($gpu.place(&$x, $offset)?, $gpu.place(&poison(1), 0)?);
        $gpu.reduce(&$gpu.stream, x.view(), result.view_mut(), $operator)?;
        $gpu.fetch(&result)?[0]
    }};
}

fn integers_reduce_exactly() -> Result {
    let gpu = Gpu::open()?;
    // The last is long enough for the simulator's blocks to take several tiles.
    let cases = LENGTHS
        .into_iter()
        .flat_map(|len| [(len, 0), (len, 1), (len, 3)]);
    for (len, offset) in cases.chain([(8192, 0), (1_100_003, 2)]) {
        let x = random(len, 1, |rng| rng.i32(..));
        let results = [
            reduced!(gpu, x, offset, Sum),
            reduced!(gpu, x, offset, Min),
            reduced!(gpu, x, offset, Max),
        ];
        let fold =
            |identity, combine: fn(i32, i32) -> i32| x.iter().copied().fold(identity, combine);
        let expected = [
            fold(0, i32::wrapping_add),
            fold(i32::MAX, i32::min),
            fold(i32::MIN, i32::max),
        ];
        ensure!(results == expected, "{len} elements at {offset}");
    }
    Ok(())
}

fn floats_reduce_and_pass_over_nan() -> Result {
    let gpu = Gpu::open()?;
    for len in LENGTHS {
        // Small whole numbers add exactly in any order.
        let mut x = random(len, 2, |rng| f32::from(rng.i8(..)));
        let sum: f32 = x.iter().sum();
        let total = reduced!(gpu, x, 1, Sum);
        x.iter_mut().step_by(7).for_each(|x| *x = f32::NAN);
        let results = [total, reduced!(gpu, x, 1, Min), reduced!(gpu, x, 1, Max)];
        let fold =
            |identity, combine: fn(f32, f32) -> f32| x.iter().copied().fold(identity, combine);
        let expected = [
            sum,
            fold(f32::INFINITY, f32::min),
            fold(f32::NEG_INFINITY, f32::max),
        ];
        ensure!(results == expected, "{len} elements");
    }
    Ok(())
}

fn a_sum_of_negative_zeros_keeps_its_sign() -> Result {
    let gpu = Gpu::open()?;
    for len in [0, 1, 65, 20_011] {
        let mut x = vec![-0.0_f32; len];
        for _ in 0..2 {
            let sum: f32 = x.iter().sum();
            ensure!(
                reduced!(gpu, x, 1, Sum).to_bits() == sum.to_bits(),
                "{} elements",
                x.len()
            );
            x.push(0.0);
        }
    }
    Ok(())
}

fn a_float_sum_repeats_exactly() -> Result {
    let gpu = Gpu::open()?;
    let x = random(300_000, 3, |rng| rng.f32() - 0.5);
    let first = reduced!(gpu, x, 0, Sum);
    for _ in 0..3 {
        ensure!(reduced!(gpu, x, 0, Sum).to_bits() == first.to_bits());
    }
    Ok(())
}

fn a_reduction_has_one_result() -> Result {
    let gpu = Gpu::open()?;
    let (x, mut none) = (gpu.stream.zeros::<i32>(5)?, gpu.stream.zeros(0)?);
    let refusal = gpu.reduce(&gpu.stream, &x, &mut none, Sum);
    ensure!(matches!(
        refusal,
        Err(Error::Length {
            given: 0,
            expected: 1,
            ..
        })
    ));
    Ok(())
}
