//! One query against a cache, whose time is that of reading the cache.
//!
//! A few lanes share each key. Where there are too few queries to fill the device, the keys are cut into
//! parts, which a second launch joins.

use core::array;

use redwave_device::{prelude::*, unroll};

use super::{Head, Rules, inverse, offset, rows_of};
use crate::{Real, real::Loaded};

pub(super) const THREADS: usize = 256;
/// How many elements of a key a lane takes, and of how many keys at a time.
const RUN: usize = 8;
const IN_FLIGHT: usize = 4;

/// The grid's x counts the parts of each query. With several, each gets a row of `partial`: its sums, and
/// then its greatest score and its total.
#[kernel(block = (THREADS, 1, 1), min_blocks = 3, template)]
pub fn attend_one<T: Real, const D: usize>(
    queries: ViewNd<T, 4>,
    keys: ViewNd<T, 4>,
    values: ViewNd<T, 4>,
    lengths: Option<&[u32]>,
    rules: Rules,
    output: OutputNd<T, 4, Scatter>,
    parts: u32,
    partial: Output<f32, Scatter>,
    shared: Shared<[f32; THREADS * RUN]>,
) {
    let (head, parts) = (
        Head::of_block([queries, keys, values], lengths, rules),
        parts.max(1),
    );
    let (query, part) = (
        block::position().x as u32 / parts,
        block::position().x as u32 % parts,
    );
    let (seen, groups) = (head.seen_by(query), (THREADS * RUN / D) as u32);
    let (start, end) = (
        part * seen.div_ceil(parts),
        seen.min((part + 1) * seen.div_ceil(parts)),
    );
    let (group, column) = (
        (thread::index() * RUN / D) as u32,
        thread::index() * RUN % D,
    );
    let run = |rows: View2d<T>, row: u32| {
        Loaded::new(rows.window_or::<RUN, 1>(column, row as usize, T::zeroed())[0])
    };
    let query_run = run(head.queries, query);

    let (mut sums, mut greatest, mut total) = ([0.0; RUN], f32::NEG_INFINITY, 0.0);
    for first in (start..end).step_by(IN_FLIGHT * groups as usize) {
        let key = |index: usize| first + index as u32 * groups + group;
        let [mut keys, mut values] = [[Loaded::ZERO; IN_FLIGHT]; 2];
        // Rows beyond the end repeat the last, so that no branch comes between the loads.
        unroll::<IN_FLIGHT>(|index| keys[index] = run(head.keys, key(index).min(end - 1)));
        unroll::<IN_FLIGHT>(|index| values[index] = run(head.values, key(index).min(end - 1)));

        let mut scores = keys
            .map(|key| (0..RUN).fold(0.0, |score, i| key.get(i).mul_add(query_run.get(i), score)));
        for bit in 0..(D / RUN).ilog2() {
            let others = wave::shuffle(scores, wave::lane() ^ (1 << bit));
            scores = array::from_fn(|index| scores[index] + others[index]);
        }
        let scores: [f32; IN_FLIGHT] = array::from_fn(|index| {
            if key(index) < end {
                scores[index] * rules.scale
            } else {
                f32::NEG_INFINITY
            }
        });
        let before = greatest;
        greatest = scores.into_iter().fold(before, f32::max);
        let weight = |score: f32| (score - offset(greatest)).fast_exp2();
        (total, sums) = (total * weight(before), sums.map(|sum| sum * weight(before)));
        unroll::<IN_FLIGHT>(|index| {
            total += weight(scores[index]);
            sums = array::from_fn(|i| values[index].get(i).mul_add(weight(scores[index]), sums[i]));
        });
    }

    let of_block = block::reduce(greatest, Max);
    let decay = (greatest - offset(of_block)).fast_exp2();
    let total = block::reduce(if column == 0 { total * decay } else { 0.0 }, Sum);
    let shared = block::sync(shared.store::<Runs<RUN>>(sums.map(|sum| sum * decay)));
    let own = thread::index();
    let sum = || {
        (0..groups as usize)
            .map(|group| shared[group * D + own])
            .sum::<f32>()
    };
    if parts == 1 && own < D {
        rows_of(output.cells(), block::position().y)[query as usize][own]
            .set(T::nearest(sum() * inverse(total)));
    } else if parts > 1 && own < D + 2 {
        partial.cells()[block::index() * (D + 2) + own].set(if own < D {
            sum()
        } else if own == D {
            of_block
        } else {
            total
        });
    }
}

/// A block for each query, with the grid of [`attend_one`] but for the parts.
#[kernel(block = (D, 1, 1), template)]
pub fn join_parts<T: Real, const D: usize>(
    partial: &[f32],
    parts: u32,
    output: OutputNd<T, 4, Scatter>,
) {
    let rows = partial[block::index() * parts as usize * (D + 2)..]
        .chunks_exact(D + 2)
        .take(parts as usize);
    let offset = offset(
        rows.clone()
            .map(|row| row[D])
            .fold(f32::NEG_INFINITY, f32::max),
    );
    let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), row| {
        let weight = (row[D] - offset).fast_exp2();
        (
            row[thread::index()].mul_add(weight, sum),
            row[D + 1].mul_add(weight, total),
        )
    });
    rows_of(output.cells(), block::position().y)[block::position().x][thread::index()]
        .set(T::nearest(sum * inverse(total)));
}
