//! Histograms over even and over given bins.

use redwave_harness::Result;

use super::case::{Case, Property, properties};

pub(super) const PROPERTIES: &[Property] = properties![
    integer_bins_are_exact: 32_768,
    bins_of_64_bits_are_exact_at_their_edges: 2048,
    float_bins_pass_over_nan: 2048,
    given_bins_are_half_open: 2048,
];

/// Bins are counted in shared memory at once, or there in several windows, or in global memory.
fn bins(case: &Case<'_>) -> usize {
    match case.draw(|rng| rng.u8(..5)) {
        0 => case.draw(|rng| rng.usize(8192..=32_768)),
        1 => case.draw(|rng| rng.usize(32_769..40_000)),
        _ => case.scale(8192),
    }
}

fn tally(bins: usize, of_samples: impl IntoIterator<Item = Option<usize>>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    of_samples
        .into_iter()
        .flatten()
        .for_each(|bin| counts[bin] += 1);
    counts
}

fn integer_bins_are_exact(case: &Case<'_>) -> Result {
    let (reach, bins) = (case.scale(i32::MAX as usize) as i32, bins(case));
    let (x, range) = (case.data(|rng| rng.i32(-reach..=reach)), -reach / 2..reach);
    let (input, mut counts) = (case.input(&x)?, case.output(bins)?);
    case.run(|own, stream| own.count_i32(stream, input.view(), range.clone(), counts.view_mut()))?;
    let offset = |x: i32| x.abs_diff(range.start) as usize;
    let bin = |x: i32| {
        range
            .contains(&x)
            .then(|| offset(x) * bins / offset(range.end))
    };
    case.expect(&counts, tally(bins, x.into_iter().map(bin)))
}

fn bins_of_64_bits_are_exact_at_their_edges(case: &Case<'_>) -> Result {
    let last = case.draw(|rng| {
        if rng.bool() {
            u64::MAX
        } else {
            rng.u64(..) >> rng.u32(..64)
        }
    });
    let (values, bins) = (u128::from(last) + 1, bins(case) as u128);
    let x = case.data(|rng| {
        ((rng.u128(..=bins) * values / bins) as u64).wrapping_add_signed(rng.i64(-2..=2))
    });
    let (input, mut counts) = (case.input(&x)?, case.output(bins as usize)?);
    case.run(|own, stream| own.count_u64(stream, input.view(), ..=last, counts.view_mut()))?;
    let bin = |x: u64| (x <= last).then(|| (u128::from(x) * bins / values) as usize);
    case.expect(&counts, tally(bins as usize, x.into_iter().map(bin)))
}

fn float_bins_pass_over_nan(case: &Case<'_>) -> Result {
    let (mut records, bins, range) = (case.records(), bins(case), -3.0..0.0);
    let edges = [
        f32::NAN,
        range.start,
        range.end,
        -0.0,
        range.end.next_down(),
        range.start.next_down(),
    ];
    for (record, weight) in records.iter_mut().rev().zip(edges) {
        record.weight = weight;
    }
    let (input, mut counts) = (case.input(&records)?, case.output(bins)?);
    case.run(|own, stream| {
        own.count_weights(stream, input.view(), range.clone(), counts.view_mut())
    })?;
    let bin = |x: f32| {
        range
            .contains(&x)
            .then(|| (((x + 3.0) * (bins as f32 / 3.0)) as usize).min(bins - 1))
    };
    case.expect(
        &counts,
        tally(bins, records.iter().map(|it| bin(it.weight))),
    )
}

fn given_bins_are_half_open(case: &Case<'_>) -> Result {
    let bins = bins(case);
    let value = |rng: &mut fastrand::Rng| f64::from(rng.i32(-(bins as i32)..=bins as i32));
    let mut limits = Vec::from_iter((0..=bins).map(|_| case.draw(value)));
    limits.sort_by(f64::total_cmp);
    let x = case.data(|rng| {
        if rng.u8(..40) == 0 {
            f64::NAN
        } else {
            value(rng)
        }
    });
    let (input, edges, mut counts) = (case.input(&x)?, case.input(&limits)?, case.output(bins)?);
    case.run(|own, stream| {
        own.count_between(stream, input.view(), edges.view(), counts.view_mut())
    })?;
    let mut sorted = x;
    sorted.sort_by(f64::total_cmp);
    let below = |limit: f64| sorted.partition_point(|&x| x < limit) as u32;
    case.expect(
        &counts,
        limits
            .windows(2)
            .map(|ends| below(ends[1]) - below(ends[0])),
    )
}
