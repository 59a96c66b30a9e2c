//! Maps, gather and scatter.

use redwave_harness::Result;
use redwave_library::Record;

use super::case::{Case, Property, properties};

pub(super) const PROPERTIES: &[Property] = properties![
    a_map_widens: 1024,
    a_map_takes_bytes_at_any_offsets: 4096,
    a_map_takes_three_types: 256,
    gather_reads_any_index: 1024,
    scatter_leaves_the_rest: 1024,
];

fn a_map_widens(case: &Case<'_>) -> Result {
    let levels = case.data(|rng| rng.u8(..));
    let (input, mut output) = (case.input(&levels)?, case.output(case.len)?);
    case.run(|own, stream| own.brighten(stream, input.view(), output.view_mut(), 1.5))?;
    case.expect(&output, levels.iter().map(|&level| f32::from(level) * 1.5))
}

fn a_map_takes_bytes_at_any_offsets(case: &Case<'_>) -> Result {
    let [a, b] = [(); 2].map(|()| case.data(|rng| rng.u8(..)));
    let (x, y, mut output) = (case.input(&a)?, case.input(&b)?, case.output(case.len)?);
    case.run(|own, stream| own.mix(stream, x.view(), y.view(), output.view_mut()))?;
    case.expect(&output, a.iter().zip(b).map(|(a, b)| a ^ b.rotate_left(3)))
}

fn a_map_takes_three_types(case: &Case<'_>) -> Result {
    let (keys, weights, serials) = (
        case.data(|rng| rng.i32(..)),
        case.data(|rng| rng.f64()),
        case.data(|rng| rng.u16(..)),
    );
    let (a, b, c) = (
        case.input(&keys)?,
        case.input(&weights)?,
        case.input(&serials)?,
    );
    let mut output = case.output(case.len)?;
    case.run(|own, stream| own.assemble(stream, a.view(), b.view(), c.view(), output.view_mut()))?;
    let record = |i: usize| Record {
        key: keys[i],
        weight: weights[i] as f32,
        serial: serials[i].into(),
    };
    case.expect(&output, (0..case.len).map(record))
}

fn gather_reads_any_index(case: &Case<'_>) -> Result {
    let records = &case.records()[..case.scale(case.len).min(case.len)];
    let picks = case.data(|rng| rng.u32(..records.len().max(1) as u32));
    let (input, indices, mut output) = (
        case.input(records)?,
        case.input(&picks)?,
        case.output(case.len)?,
    );
    case.run(|own, stream| {
        own.gather_records(stream, input.view(), indices.view(), output.view_mut())
    })?;
    case.expect(&output, picks.iter().map(|&index| records[index as usize]))
}

fn scatter_leaves_the_rest(case: &Case<'_>) -> Result {
    let (bytes, mut expected) = (case.data(|rng| rng.u8(..)), vec![0; 2 * case.len]);
    let mut places = Vec::from_iter(0..expected.len() as u32);
    case.draw(|rng| rng.shuffle(&mut places));
    let (input, indices, mut output) = (
        case.input(&bytes)?,
        case.input(&places[..case.len])?,
        case.input(&expected)?,
    );
    case.run(|own, stream| {
        own.scatter_widened(stream, input.view(), indices.view(), output.view_mut())
    })?;
    for (byte, place) in bytes.into_iter().zip(places) {
        expected[place as usize] = u16::from(byte) + 1;
    }
    case.expect(&output, expected)
}
