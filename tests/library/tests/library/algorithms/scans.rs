//! Scans, and the reductions by key that are made of them.

use redwave_device::operator::Operator;
use redwave_harness::Result;
use redwave_library::{Affine, Compose};

use super::{
    case::{Case, Property, properties, segments},
    reductions::composition,
};

pub(super) const PROPERTIES: &[Property] = properties![
    a_scan_keeps_the_order: 6656,
    an_exclusive_scan_maps_only_real_elements: 16_384,
    a_scan_starts_again_at_each_key: 4096,
    a_scan_starts_again_at_each_segment: 8192,
    runs_are_reduced_in_order: 4096,
    runs_are_measured: 5120,
];

fn compositions(affines: &[Affine]) -> impl Iterator<Item = Affine> {
    affines.iter().scan(Compose::IDENTITY, |so_far, &next| {
        *so_far = Compose::combine(*so_far, next);
        Some(*so_far)
    })
}

/// The offsets of the runs of keys that are `equal`.
fn offsets_of<T>(keys: &[T], equal: impl FnMut(&T, &T) -> bool) -> Vec<u32> {
    keys.chunk_by(equal).fold(vec![0], |mut offsets, run| {
        offsets.push(offsets[offsets.len() - 1] + run.len() as u32);
        offsets
    })
}

fn a_scan_keeps_the_order(case: &Case<'_>) -> Result {
    let affines = case.affines();
    let (input, mut totals) = (case.input(&affines)?, case.output(case.len)?);
    case.run(|own, stream| own.compose_so_far(stream, input.view(), totals.view_mut()))?;
    case.expect(&totals, compositions(&affines))
}

fn an_exclusive_scan_maps_only_real_elements(case: &Case<'_>) -> Result {
    let x = case.data(|rng| rng.u8(1..));
    let (input, mut totals) = (case.input(&x)?, case.output(case.len)?);
    case.run(|own, stream| own.sum_of_inverses(stream, input.view(), totals.view_mut()))?;
    let before = |sum: &mut u8, x: &u8| Some(std::mem::replace(sum, sum.wrapping_add(255 / x)));
    case.expect(&totals, x.iter().scan(0, before))
}

fn a_scan_starts_again_at_each_key(case: &Case<'_>) -> Result {
    let (runs, affines) = (case.runs(|rng| rng.u16(..8)), case.affines());
    let (keys, values, mut totals) = (
        case.input(&runs)?,
        case.input(&affines)?,
        case.output(case.len)?,
    );
    case.run(|own, stream| {
        own.compose_in_runs(stream, keys.view(), values.view(), totals.view_mut())
    })?;
    let ends = offsets_of(&runs, |a, b| a / 2 == b / 2);
    case.expect(&totals, segments(&affines, &ends).flat_map(compositions))
}

fn a_scan_starts_again_at_each_segment(case: &Case<'_>) -> Result {
    // Small whole numbers add exactly in any order.
    let (x, ends) = (case.data(|rng| f32::from(rng.i8(-3..=3))), case.offsets());
    let (input, offsets, mut totals) =
        (case.input(&x)?, case.input(&ends)?, case.output(case.len)?);
    case.run(|own, stream| {
        own.sums_in_segments(stream, input.view(), offsets.view(), totals.view_mut())
    })?;
    let before = |sum: &mut f32, x: &f32| Some(std::mem::replace(sum, *sum + x));
    case.expect(
        &totals,
        segments(&x, &ends).flat_map(|x| x.iter().scan(0.0, before)),
    )
}

fn runs_are_reduced_in_order(case: &Case<'_>) -> Result {
    // No NaN equals another, so each is a run.
    let (runs, affines) = (
        case.runs(|rng| [1.0, 2.0, 3.0, f32::NAN][rng.usize(..4)]),
        case.affines(),
    );
    let (keys, values) = (case.input(&runs)?, case.input(&affines)?);
    let (mut unique, mut totals, mut count) = (
        case.output(case.len)?,
        case.output(case.len)?,
        case.output(1)?,
    );
    case.run(|own, stream| {
        own.compose_runs(
            stream,
            keys.view(),
            values.view(),
            unique.view_mut(),
            totals.view_mut(),
            count.view_mut(),
        )
    })?;
    let ends = offsets_of(&runs, f32::eq);
    case.expect(&count, [ends.len() as u32 - 1])?;
    case.expect(&unique, segments(&runs, &ends).map(|run| run[0]))?;
    case.expect(&totals, segments(&affines, &ends).map(composition))
}

fn runs_are_measured(case: &Case<'_>) -> Result {
    let runs = case.runs(|rng| rng.u8(..));
    let keys = case.input(&runs)?;
    let (mut unique, mut lengths, mut count) = (
        case.output(case.len)?,
        case.output(case.len)?,
        case.output(1)?,
    );
    case.run(|own, stream| {
        own.encode(
            stream,
            keys.view(),
            unique.view_mut(),
            lengths.view_mut(),
            count.view_mut(),
        )
    })?;
    let expected = || runs.chunk_by(u8::eq);
    case.expect(&count, [expected().count() as u32])?;
    case.expect(&unique, expected().map(|run| run[0]))?;
    case.expect(&lengths, expected().map(|run| run.len() as u32))
}
