//! Reductions of a slice and of its segments, arg-min and arg-max.

use redwave_device::{bytemuck::Zeroable, operator::Operator};
use redwave_harness::Result;
use redwave_library::{Affine, Compose, Record};

use super::case::{Case, Property, properties, segments};

pub(super) const PROPERTIES: &[Property] = properties![
    a_sum_of_f64_is_exact_on_integers: 4096,
    a_reduction_keeps_the_order: 4096,
    a_reduction_maps_a_struct: 4096,
    a_reduction_takes_two_inputs: 16_384,
    arg_min_finds_the_first: 8192,
    arg_max_finds_the_first: 4096,
    segments_are_reduced_in_order: 4096,
    segments_are_mapped_and_summed: 4096,
];

pub(super) fn composition(affines: &[Affine]) -> Affine {
    affines
        .iter()
        .copied()
        .fold(Compose::IDENTITY, Compose::combine)
}

fn a_sum_of_f64_is_exact_on_integers(case: &Case<'_>) -> Result {
    let x = case.data(|rng| f64::from(rng.i32(..) >> 4));
    let (input, mut result) = (case.input(&x)?, case.output(1)?);
    case.run(|own, stream| own.sum(stream, input.view(), result.view_mut()))?;
    case.expect(&result, [x.iter().sum()])
}

fn a_reduction_keeps_the_order(case: &Case<'_>) -> Result {
    let affines = case.affines();
    let (input, mut result) = (case.input(&affines)?, case.output(1)?);
    case.run(|own, stream| own.compose(stream, input.view(), result.view_mut()))?;
    case.expect(&result, [composition(&affines)])
}

fn a_reduction_maps_a_struct(case: &Case<'_>) -> Result {
    let records = case.records();
    let (input, mut result) = (case.input(&records)?, case.output(1)?);
    case.run(|own, stream| own.greatest_key(stream, input.view(), result.view_mut()))?;
    case.expect(
        &result,
        [records.iter().map(|it| it.key).max().unwrap_or(i32::MIN)],
    )
}

fn a_reduction_takes_two_inputs(case: &Case<'_>) -> Result {
    let (x, y) = (case.data(|rng| rng.i16(..)), case.data(|rng| rng.i32(..)));
    let (a, b, mut result) = (case.input(&x)?, case.input(&y)?, case.output(1)?);
    case.run(|own, stream| own.dot(stream, a.view(), b.view(), result.view_mut()))?;
    let products = x
        .into_iter()
        .zip(y)
        .map(|(x, y)| i64::from(x) * i64::from(y));
    case.expect(&result, [products.fold(0, i64::wrapping_add)])
}

fn arg_min_finds_the_first(case: &Case<'_>) -> Result {
    let x = case.floats();
    let (input, mut least, mut index) = (case.input(&x)?, case.output(1)?, case.output(1)?);
    case.run(|own, stream| {
        own.first_least(stream, input.view(), least.view_mut(), index.view_mut())
    })?;
    let first = x
        .into_iter()
        .zip(0..)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap_or((0.0, u32::MAX));
    case.expect(&least, [first.0])?;
    case.expect(&index, [first.1])
}

fn arg_max_finds_the_first(case: &Case<'_>) -> Result {
    let records = case.records();
    let (input, mut greatest, mut index) =
        (case.input(&records)?, case.output(1)?, case.output(1)?);
    case.run(|own, stream| {
        own.first_greatest(stream, input.view(), greatest.view_mut(), index.view_mut())
    })?;
    let first = records.into_iter().rev().max_by_key(|it| it.key);
    case.expect(&greatest, [first.unwrap_or(Record::zeroed())])?;
    case.expect(&index, [first.map_or(u32::MAX, |it| it.serial)])
}

fn segments_are_reduced_in_order(case: &Case<'_>) -> Result {
    let (affines, ends) = (case.affines(), case.offsets());
    let (input, offsets, mut totals) = (
        case.input(&affines)?,
        case.input(&ends)?,
        case.output(ends.len() - 1)?,
    );
    case.run(|own, stream| {
        own.compose_segments(stream, input.view(), offsets.view(), totals.view_mut())
    })?;
    case.expect(&totals, segments(&affines, &ends).map(composition))
}

fn segments_are_mapped_and_summed(case: &Case<'_>) -> Result {
    let (x, ends) = (case.data(|rng| rng.u16(..)), case.offsets());
    let (input, offsets, mut totals) = (
        case.input(&x)?,
        case.input(&ends)?,
        case.output(ends.len() - 1)?,
    );
    case.run(|own, stream| own.count_odd(stream, input.view(), offsets.view(), totals.view_mut()))?;
    case.expect(
        &totals,
        segments(&x, &ends).map(|x| x.iter().filter(|&x| x % 2 == 1).count() as u32),
    )
}
