//! Select, partition, unique and top-k.

use redwave_harness::Result;

use super::case::{Case, Property, properties};

pub(super) const PROPERTIES: &[Property] = properties![
    select_filters: 4096,
    partition_keeps_both_orders: 2560,
    unique_dedups: 8192,
    top_k_is_the_start_of_a_stable_sort: 8192,
];

fn select_filters(case: &Case<'_>) -> Result {
    let (mut x, limit) = (
        case.data(|rng| rng.f64()),
        case.draw(|rng| 1.2 * rng.f64() - 0.1),
    );
    let (input, mut selected, mut count) =
        (case.input(&x)?, case.output(case.len)?, case.output(1)?);
    case.run(|own, stream| {
        own.above(
            stream,
            input.view(),
            selected.view_mut(),
            count.view_mut(),
            limit,
        )
    })?;
    x.retain(|&x| x > limit);
    case.expect(&count, [x.len() as u32])?;
    case.expect(&selected, x)
}

fn partition_keeps_both_orders(case: &Case<'_>) -> Result {
    let records = case.records();
    let input = case.input(&records)?;
    let (mut selected, mut rejected, mut count) = (
        case.output(case.len)?,
        case.output(case.len)?,
        case.output(1)?,
    );
    case.run(|own, stream| {
        own.split_by_sign(
            stream,
            input.view(),
            selected.view_mut(),
            rejected.view_mut(),
            count.view_mut(),
        )
    })?;
    let (negative, others): (Vec<_>, Vec<_>) = records.into_iter().partition(|it| it.key < 0);
    case.expect(&count, [negative.len() as u32])?;
    case.expect(&selected, negative)?;
    case.expect(&rejected, others)
}

fn unique_dedups(case: &Case<'_>) -> Result {
    let mut x = case.runs(|rng| rng.u16(..));
    let (input, mut unique, mut count) = (case.input(&x)?, case.output(case.len)?, case.output(1)?);
    case.run(|own, stream| own.dedup(stream, input.view(), unique.view_mut(), count.view_mut()))?;
    x.dedup();
    case.expect(&count, [x.len() as u32])?;
    case.expect(&unique, x)
}

fn top_k_is_the_start_of_a_stable_sort(case: &Case<'_>) -> Result {
    let (x, k) = (case.floats(), case.scale(2 * case.len).min(case.len));
    let (input, mut greatest, mut indices) = (case.input(&x)?, case.output(k)?, case.output(k)?);
    case.run(|own, stream| {
        own.greatest_floats(
            stream,
            input.view(),
            greatest.view_mut(),
            indices.view_mut(),
        )
    })?;
    let mut sorted = Vec::from_iter(x.into_iter().zip(0_u32..));
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    case.expect(&greatest, sorted[..k].iter().map(|it| it.0))?;
    case.expect(&indices, sorted[..k].iter().map(|it| it.1))
}
