//! Attention's forward pass, without the matrix of scores.
//!
//! A block takes 128 queries through the keys, and keeps each row's greatest score and sum of exponentials
//! as it goes (FlashAttention, Dao et al.). A few queries go to [`decode`].

pub mod decode;
#[cfg(not(gpu))]
mod host;

use redwave_device::{
    cell::Cell,
    matrix::{Half, LeftTile, Panels, PerRow, Pipeline, Sums},
    prelude::*,
};

#[cfg(not(gpu))]
pub use self::host::{Attention, run};
use crate::Real;

const QUERIES: usize = 128;
/// How many keys a round takes.
const KEYS: usize = 64;

/// Sets `output` to `softmax(scale · queries · keysᵀ) · values`, for each head of each sequence.
///
/// | Declaration | Method |
/// |---|---|
/// | `attention!(name = T, 64)`, for `f16`, `bf16` or `f32`, and heads of 64 or 128 | `name(stream, queries, keys, values, output, options)` |
///
/// Each array's axes are the sequence, the head, the position and the head's elements, and only the last
/// must be contiguous. Keys and values may have fewer heads, each of which then serves as many neighbouring
/// heads of queries. The options are an [`Attention`](crate::Attention). A query that sees no key gives zeros.
///
/// `f32` takes the queries one by one, without the matrix cores, which is slow for many.
#[macro_export]
macro_rules! attention {
    (@ $head:tt [$T:ty] -> $Same:ty; $size:expr) => {
        $crate::__method! { $head
            attention::run(
                queries: impl $crate::__private::ReadNd<$T, 4>,
                keys: impl $crate::__private::ReadNd<$T, 4>,
                values: impl $crate::__private::ReadNd<$T, 4>,
                output: impl $crate::__private::WriteNd<$T, 4>,
                options: $crate::Attention<'_>
            )
            {
                tiles: __file::AttendTiles<$T, { $size }>,
                decode: __file::decode::AttendOne<$T, { $size }>,
                parts: __file::decode::JoinParts<$T, { $size }>,
            }
        }
    };
    ($(#[$doc:meta])* $vis:vis $name:ident = $T:ty, $size:expr $(,)?) => {
        $crate::__declare!(attention $(#[$doc])* $vis $name = $T, $size);
    };
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The scale, for exponentials to base 2.
    scale: f32,
    is_causal: u32,
    /// How many heads of queries share one of keys.
    group: u32,
}

/// What a block works on. The grid's y counts the heads, and its z the sequences.
pub struct Head<'a, T> {
    queries: View2d<'a, T>,
    /// As many of these as the sequence has.
    keys: View2d<'a, T>,
    values: View2d<'a, T>,
    is_causal: bool,
}

impl<'a, T> Head<'a, T> {
    fn of_block(
        [queries, keys, values]: [ViewNd<'a, T, 4>; 3],
        lengths: Option<&[u32]>,
        rules: Rules,
    ) -> Self {
        let (head, most) = (block::position().y, keys.shape()[2]);
        let len = lengths.map_or(most, |lengths| lengths[block::position().z] as usize);
        assert!(
            len <= most,
            "`lengths` has {len}, but there are {most} keys"
        );
        let shared =
            |all| rows_of(all, (head as u32 / rules.group.max(1)) as usize).part(.., ..len);
        Self {
            queries: rows_of(queries, head),
            keys: shared(keys),
            values: shared(values),
            is_causal: rules.is_causal != 0,
        }
    }

    /// How many keys a query sees. In causal attention the last query sees all, and each before it one fewer.
    fn seen_by(&self, query: u32) -> u32 {
        let later = if self.is_causal {
            (self.queries.height() as u32).saturating_sub(query + 1)
        } else {
            0
        };
        (self.keys.height() as u32).saturating_sub(later)
    }
}

/// One head of this block's sequence, which the host has checked.
fn rows_of<T>(all: ViewNd<'_, T, 4>, head: usize) -> View2d<'_, T> {
    all.at(0, block::position().z)
        .at(0, head)
        .rows()
        .expect("the rows are contiguous")
}

/// What is subtracted from a row's scores: the greatest, unless all are masked.
fn offset(greatest: f32) -> f32 {
    if greatest == f32::NEG_INFINITY {
        0.0
    } else {
        greatest
    }
}

/// What a row is multiplied by in the end.
fn inverse(total: f32) -> f32 {
    if total == 0.0 {
        0.0
    } else {
        total.fast_recip()
    }
}

/// What attention works on.
pub trait Element: Real {
    /// Takes a block's queries through the keys, if the matrix cores have this type.
    fn attend<const D: usize>(_head: Head<'_, Self>, _scale: f32, _output: View2d<'_, Cell<Self>>) {
        unreachable!("the host takes these queries one by one")
    }
}

impl Element for f32 {}

impl Element for f16 {
    fn attend<const D: usize>(head: Head<'_, Self>, scale: f32, output: View2d<'_, Cell<Self>>) {
        attend::<_, D>(head, scale, output);
    }
}

impl Element for bf16 {
    fn attend<const D: usize>(head: Head<'_, Self>, scale: f32, output: View2d<'_, Cell<Self>>) {
        attend::<_, D>(head, scale, output);
    }
}

#[kernel(block = (2 * QUERIES, 1, 1), min_blocks = 128 / D, template)]
pub fn attend_tiles<T: Element, const D: usize>(
    queries: ViewNd<T, 4>,
    keys: ViewNd<T, 4>,
    values: ViewNd<T, 4>,
    lengths: Option<&[u32]>,
    rules: Rules,
    output: OutputNd<T, 4, Scatter>,
) {
    let head = Head::of_block([queries, keys, values], lengths, rules);
    T::attend::<D>(
        head,
        rules.scale,
        rows_of(output.cells(), block::position().y),
    );
}

fn attend<T: Half + Real, const D: usize>(
    head: Head<'_, T>,
    scale: f32,
    output: View2d<'_, Cell<T>>,
) {
    // The last queries see the most keys, so they start first.
    let top = (grid::shape().x - 1 - block::position().x) * QUERIES;
    let (seen_by_all, seen) = (
        head.seen_by(top as u32) as usize,
        head.seen_by((top + QUERIES - 1) as u32) as usize,
    );
    let queries = LeftTile::<T, D, QUERIES>::load(head.queries.part(.., top..));
    let keys = Panels::<T, KEYS, D, _>::across(head.keys.part(.., ..seen).transposed());
    let values = Panels::<T, D, KEYS, _>::down(head.values.part(.., ..seen));

    let mut sums = Sums::<D, QUERIES>::zero();
    let (mut greatest, mut total) = (PerRow::splat(f32::NEG_INFINITY), PerRow::splat(0.0));
    Pipeline(keys, values).for_each(|round, keys, values| {
        let mut scores = Sums::<KEYS, QUERIES>::zero();
        scores.add_product(&queries, keys);
        if (round + 1) * KEYS > seen_by_all {
            let is_seen = |key: usize, query: usize| {
                (key as u32)
                    < head
                        .seen_by((top + query) as u32)
                        .saturating_sub((round * KEYS) as u32)
            };
            scores.apply(|key, query, score| {
                if is_seen(key, query) {
                    score
                } else {
                    f32::NEG_INFINITY
                }
            });
        }

        let before = greatest;
        greatest = before.zip(scores.reduce_rows(Max), |before, score| {
            before.max(score * scale)
        });
        let offsets = greatest.map(offset);
        let decay = before.zip(offsets, |before, offset| (before - offset).fast_exp2());
        scores.apply_by_row(offsets, |score, offset| {
            score.mul_add(scale, -offset).fast_exp2()
        });
        total = total
            .zip(decay, |total, decay| total * decay)
            .zip(scores.reduce_rows(Sum), |total, more| total + more);

        sums.apply_by_row(decay, |sum, decay| sum * decay);
        sums.add_product(&scores.rounded(), values);
    });
    sums.apply_by_row(total.map(inverse), |sum, inverse| sum * inverse);
    sums.store(output.part(.., top..), |_, _, sum| T::nearest(sum));
}
