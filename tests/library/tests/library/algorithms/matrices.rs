//! Transpose and softmax of any shape.

use redwave::{Pod, Stream, View2d, View2dMut};
use redwave_device::{bf16, f16};
use redwave_harness::{Result, ensure};
use redwave_library::Kernels;

use super::case::{Case, Property, properties};
use crate::support::bytes;

pub(super) const PROPERTIES: &[Property] = properties![
    f16_is_transposed: 4096,
    a_struct_is_transposed: 2048,
    softmax_of_bf16_is_rounded_once: 8192,
    softmax_of_one_row_may_be_mostly_masked: 8192,
];

/// A width and a height, with about the case's number of elements.
fn shape(case: &Case<'_>) -> (usize, usize) {
    let side = case.scale(case.len);
    case.draw(|rng| {
        if rng.bool() {
            (side, case.len / side)
        } else {
            (case.len / side, side)
        }
    })
}

fn padding(case: &Case<'_>) -> usize {
    case.draw(|rng| rng.usize(..2) * rng.usize(..9))
}

fn check_transpose<T: Pod>(
    case: &Case<'_>,
    elements: &[T],
    transpose: impl FnOnce(
        &Kernels,
        &Stream,
        View2d<'_, T>,
        View2dMut<'_, T>,
    ) -> redwave_algorithms::Result,
) -> Result {
    let (width, height) = shape(case);
    let transposed = case.gpu.map_matrix(
        elements,
        ((width, height), (height, width)),
        padding(case),
        |from, to| case.run(|own, stream| transpose(own, stream, from, to)),
    )?;
    let expected =
        Vec::from_iter((0..width * height).map(|i| elements[i % height * width + i / height]));
    ensure!(
        bytes(&transposed) == bytes(&expected),
        "{width} by {height}"
    );
    Ok(())
}

fn f16_is_transposed(case: &Case<'_>) -> Result {
    let elements = Vec::from_iter((0..case.len).map(|i| f16::from_bits(i as u16)));
    check_transpose(case, &elements, |own, stream, from, to| {
        own.transpose_f16(stream, from, to)
    })
}

fn a_struct_is_transposed(case: &Case<'_>) -> Result {
    check_transpose(case, &case.records(), |own, stream, from, to| {
        own.transpose_records(stream, from, to)
    })
}

fn softmax_of_bf16_is_rounded_once(case: &Case<'_>) -> Result {
    // The exponentials of these would overflow.
    check_softmax(
        case,
        &case.data(|rng| bf16::from_f32(100.0 + 8.0 * rng.f32())),
        shape(case),
    )
}

fn softmax_of_one_row_may_be_mostly_masked(case: &Case<'_>) -> Result {
    let mut x = case.data(|rng| bf16::from_f32(rng.f32() - 90.0));
    x[..case.len * 3 / 4].fill(bf16::from_f32(f32::NEG_INFINITY));
    check_softmax(case, &x, (case.len, 1))
}

fn check_softmax(case: &Case<'_>, x: &[bf16], (width, height): (usize, usize)) -> Result {
    let y = case.gpu.map_matrix(
        x,
        ((width, height), (width, height)),
        padding(case),
        |x, y| case.run(|own, stream| own.softmax_bf16(stream, x, y)),
    )?;
    for (x, y) in x.chunks(width.max(1)).zip(y.chunks(width.max(1))) {
        let exponentials = x.iter().map(|x| f64::from(x.to_f32()).exp());
        let sum: f64 = exponentials.clone().sum();
        // Half a unit in the last of 8 bits, and a little for the arithmetic.
        let is_close = |(y, exponential): (&bf16, f64)| {
            (f64::from(y.to_f32()) - exponential / sum).abs() <= exponential / sum / 255.0
        };
        ensure!(
            y.iter().zip(exponentials).all(is_close),
            "{width} by {height}"
        );
    }
    Ok(())
}
