//! Sorts, the keys that they go by, and searches of what is sorted.

use std::cmp::{Ordering, Reverse};

use fastrand::Rng;
use redwave::Grid;
use redwave_algorithms::Key;
use redwave_device::{bf16, f16};
use redwave_harness::{Result, ensure};

use super::case::{Case, Property, properties};

pub(super) const LOOKING_BACK: &[Property] = properties![a_struct_is_sorted_by_its_key: 1792];

/// With the number of tiles, for each multiprocessor, beyond which a kernel of its own does the searching.
pub(super) const MERGING: [(Property, usize); 2] = [
    (
        Property("a long merge sort", 1792, a_merge_sort_is_stable),
        8,
    ),
    (
        Property("a long sort by segment", 2640, each_segment_is_sorted),
        32,
    ),
];

pub(super) const PROPERTIES: &[Property] = properties![
    floats_are_sorted_by_total_cmp: 5632,
    pairs_are_sorted_into_falling_order: 2048,
    a_struct_is_sorted_by_its_key: 1792,
    a_merge_sort_is_stable: 1792,
    each_segment_is_sorted: 2640,
    a_kernel_can_sort_its_block: 288,
    lower_bounds_are_partition_points: 256,
    upper_bounds_follow_a_comparison: 256,
    the_bits_of_every_key_have_its_order: 256,
];

fn floats_are_sorted_by_total_cmp(case: &Case<'_>) -> Result {
    let mut x = case.floats();
    let mut keys = case.input(&x)?;
    case.run(|own, stream| own.sort_floats(stream, keys.view_mut()))?;
    x.sort_by(f32::total_cmp);
    case.expect(&keys, x)
}

fn pairs_are_sorted_into_falling_order(case: &Case<'_>) -> Result {
    let (x, serials) = (
        case.data(|rng| rng.i64(..)),
        Vec::from_iter((0..case.len).map(|i| i as u16)),
    );
    let (mut keys, mut values) = (case.input(&x)?, case.input(&serials)?);
    case.run(|own, stream| own.sort_falling(stream, keys.view_mut(), values.view_mut()))?;
    let mut pairs = Vec::from_iter(x.into_iter().zip(serials));
    pairs.sort_by_key(|pair| Reverse(pair.0));
    case.expect(&keys, pairs.iter().map(|pair| pair.0))?;
    case.expect(&values, pairs.iter().map(|pair| pair.1))
}

fn a_struct_is_sorted_by_its_key(case: &Case<'_>) -> Result {
    let mut records = case.records();
    let mut keys = case.input(&records)?;
    case.run(|own, stream| own.sort_by_byte(stream, keys.view_mut()))?;
    records.sort_by_key(|it| it.key as i8);
    case.expect(&keys, records)
}

fn a_merge_sort_is_stable(case: &Case<'_>) -> Result {
    let mut records = case.records();
    let mut keys = case.input(&records)?;
    case.run(|own, stream| own.sort_by_weight(stream, keys.view_mut()))?;
    records.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    case.expect(&keys, records)
}

fn each_segment_is_sorted(case: &Case<'_>) -> Result {
    let (x, serials, ends) = (
        case.floats(),
        Vec::from_iter(0..case.len as u32),
        case.offsets(),
    );
    let (mut keys, mut values, offsets) =
        (case.input(&x)?, case.input(&serials)?, case.input(&ends)?);
    case.run(|own, stream| {
        own.sort_segments(stream, keys.view_mut(), values.view_mut(), offsets.view())
    })?;
    let mut pairs = Vec::from_iter(x.into_iter().zip(serials));
    for ends in ends.windows(2) {
        pairs[ends[0] as usize..ends[1] as usize].sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    case.expect(&keys, pairs.iter().map(|pair| pair.0))?;
    case.expect(&values, pairs.iter().map(|pair| pair.1))
}

fn a_kernel_can_sort_its_block(case: &Case<'_>) -> Result {
    let mut x = case.data(|rng| rng.i32(..));
    let (input, mut sorted) = (case.input(&x)?, case.output(case.len)?);
    case.run(|own, stream| {
        Ok(own.sort_groups(stream, Grid::auto(), input.view(), sorted.view_mut())?)
    })?;
    x.chunks_mut(288).for_each(<[i32]>::sort);
    case.expect(&sorted, x)
}

fn lower_bounds_are_partition_points(case: &Case<'_>) -> Result {
    let x = case.floats();
    let mut haystack = x[..case.draw(|rng| rng.usize(..=case.len))].to_vec();
    haystack.sort_by(f32::total_cmp);
    let (sorted, needles, mut indices) = (
        case.input(&haystack)?,
        case.input(&x)?,
        case.output(case.len)?,
    );
    case.run(|own, stream| {
        own.first_places(stream, sorted.view(), needles.view(), indices.view_mut())
    })?;
    case.expect(
        &indices,
        x.iter()
            .map(|x| haystack.partition_point(|it| it.total_cmp(x).is_lt()) as u32),
    )
}

fn upper_bounds_follow_a_comparison(case: &Case<'_>) -> Result {
    let [mut haystack, x] = [(); 2].map(|()| case.data(|rng| rng.i16(-50..50)));
    haystack.sort_by_key(|&x| Reverse(x));
    let (sorted, needles, mut indices) = (
        case.input(&haystack)?,
        case.input(&x)?,
        case.output(case.len)?,
    );
    case.run(|own, stream| {
        own.last_places(stream, sorted.view(), needles.view(), indices.view_mut())
    })?;
    case.expect(
        &indices,
        x.iter()
            .map(|x| haystack.partition_point(|it| it >= x) as u32),
    )
}

fn the_bits_of_every_key_have_its_order(case: &Case<'_>) -> Result {
    fn check<K: Key>(
        case: &Case<'_>,
        key: impl Fn(&mut Rng) -> K,
        compare: impl Fn(&K, &K) -> Ordering,
    ) -> Result {
        let agrees =
            |pair: &[K]| pair[0].bits().cmp(&pair[1].bits()) == compare(&pair[0], &pair[1]);
        ensure!(
            case.data(key).windows(2).all(agrees),
            "{}",
            std::any::type_name::<K>()
        );
        Ok(())
    }
    macro_rules! integers {
        ($($type:ident)*) => { $(check(case, |rng| rng.$type(..), Ord::cmp)?;)* };
    }
    integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize char);
    check(case, Rng::bool, Ord::cmp)?;
    check(case, |rng| f64::from_bits(rng.u64(..)), f64::total_cmp)?;
    // Converting a NaN may change its bits.
    let finite = |rng: &mut Rng| rng.u16(..) & !0x0400;
    check(
        case,
        |rng| f16::from_bits(finite(rng)),
        |a, b| a.to_f32().total_cmp(&b.to_f32()),
    )?;
    check(
        case,
        |rng| bf16::from_bits(rng.u16(..)),
        |a, b| a.to_f32().total_cmp(&b.to_f32()),
    )
}
