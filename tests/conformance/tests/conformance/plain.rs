//! What the builder does to plain kernels must not show in their results. `tests/differential` has random ones.

use redwave::Grid;
use redwave_harness::{Result, ensure};

use crate::support::{open, panic_of, same, suite, written};

suite![
    wide_accesses_keep_to_their_slices,
    a_short_input_panics_at_its_index,
    a_division_by_an_argument_is_exact,
    an_index_converts_to_a_half,
    only_a_kernel_that_asks_is_contracted,
];

fn wide_accesses_keep_to_their_slices() -> Result {
    let (kernels, stream) = open()?;
    let numbers = Vec::from_iter((0..1100_u16).map(f32::from));
    let x = stream.upload(&numbers)?;
    for len in [1, 3, 4, 1023, 1024, 1029] {
        for offsets in 0..64 {
            let [a, b, c] = [offsets % 4, offsets / 4 % 4, offsets / 16];
            let inputs = (x.slice(a..a + len)?, x.slice(b..b + len)?);
            let sums = written(&stream, len + 8, |out| {
                let mut out = out.slice_mut(c..c + len)?;
                kernels.plain_add(&stream, Grid::covering(len), inputs.0, inputs.1, &mut out)
            })?;
            let expected = (0..len + 8).map(|i| match i.checked_sub(c) {
                Some(i) if i < len => numbers[a + i] + numbers[b + i],
                _ => 0.0,
            });
            same(&sums, expected, (len, a, b, c))?;
        }
    }
    Ok(())
}

fn a_short_input_panics_at_its_index() -> Result {
    let (kernels, stream) = open()?;
    let (a, b, mut c) = (stream.zeros(600)?, stream.zeros(599)?, stream.zeros(600)?);
    kernels.plain_add(&stream, Grid::covering(600), &a, &b, &mut c)?;
    let message = panic_of(&stream)?.to_string();
    ensure!(
        message.contains("in block 2, thread 87")
            && message.ends_with("the len is 599 but the index is 599"),
        "{message}"
    );
    Ok(())
}

fn an_index_converts_to_a_half() -> Result {
    let (kernels, stream) = open()?;
    let mut halves = stream.zeros(300)?;
    kernels.indices_as_halves(&stream, Grid::auto(), &mut halves)?;
    let values = stream.download(&halves)?.into_iter().map(f32::from);
    ensure!(values.eq((0..300_u16).map(|i| f32::from(i % 128))));
    Ok(())
}

fn a_division_by_an_argument_is_exact() -> Result {
    let (kernels, stream) = open()?;
    let half = 1 << 31;
    for divisor in [1, 2, 3, 7, 641, 65537, half - 1, half, half + 1, u32::MAX] {
        for first in [0, divisor.wrapping_sub(100), half - 100, u32::MAX - 199] {
            let results = written(&stream, 200, |out| {
                kernels.plain_quotients(&stream, Grid::auto(), divisor, first, out)
            })?;
            let dividends = (0..200).map(|i| first.wrapping_add(i));
            let expected = dividends.map(|it| [it / divisor, it % divisor]);
            same(&results, expected, (divisor, first))?;
        }
    }
    Ok(())
}

fn only_a_kernel_that_asks_is_contracted() -> Result {
    let (kernels, stream) = open()?;
    let near_one = 1.0 + 2_f32.powi(-13);
    let x = stream.upload(&[near_one])?;
    let (twice, once) = (near_one * near_one - 1.0, near_one.mul_add(near_one, -1.0));
    ensure!(twice != once, "the input does not tell them apart");
    let plain = written(&stream, 1, |y| {
        kernels.square_less_one(&stream, Grid::auto(), &x, y)
    })?;
    let contracted = written(&stream, 1, |y| {
        kernels.square_less_one_contracted(&stream, Grid::auto(), &x, y)
    })?;
    same(&[plain[0], contracted[0]], [twice, once], near_one)
}
