//! The softmax of each row of a matrix.
//!
//! A row is held in registers, so that memory is read once and written once: a short one by a few
//! lanes of a wave, and a longer one by a block. A row that no block can hold is cut into parts.
//! One launch measures each part, and a second one reads them again and scales them.

use core::array;

use redwave_device::{cell::Cell, layout::BlockStripes, prelude::*, unroll};

use crate::{
    Real,
    tile::{self, IS_NVIDIA},
};

/// The size of a block of short rows.
const THREADS: usize = 256;
/// How many runs of 16 bytes a thread holds of a longer row.
const HELD: usize = 4;

/// The steps of [`softmax_parts`].
pub const WHOLE: u8 = 0;
pub const MEASURE: u8 = 1;
pub const SCALE: u8 = 2;

/// Sets each row of `y` to the exponentials of that row of `x`, scaled to add up to 1. The
/// arithmetic is in `f32`, with the hardware's exponential.
///
/// Large inputs do not overflow, and negative infinity gives 0. A row becomes all NaN if it has a
/// NaN or positive infinity, or has nothing but negative infinity.
///
/// | Declaration | Method |
/// |---|---|
/// | `softmax!(name = T)`, for `f32`, `f16` or `bf16` | `name(stream, x, y)` |
#[macro_export]
macro_rules! softmax {
    (@ $head:tt [$T:ty] -> $Same:ty;) => {
        $crate::__method! { $head
            softmax::run(x: impl $crate::__private::Read2d<$T>, y: impl $crate::__private::Write2d<$T>)
            {
                shortest: __file::SoftmaxShort<$T, 4, 4>,
                short: __file::SoftmaxShort<$T, 16, 1>,
                whole: __file::SoftmaxParts<$T, { __file::WHOLE }, { $crate::tile::run_len::<$T>() }>,
                measure: __file::SoftmaxParts<$T, { __file::MEASURE }, { $crate::tile::run_len::<$T>() }>,
                scale: __file::SoftmaxParts<$T, { __file::SCALE }, { $crate::tile::run_len::<$T>() }>,
            }
        }
    };
    ($(#[$doc:meta])* $vis:vis $name:ident = $T:ty) => { $crate::__declare!(softmax $(#[$doc])* $vis $name = $T); };
}

/// Each group of `1 << lane_bits` lanes takes `ROWS` rows, and each lane up to `COLUMNS` elements of each.
#[kernel(block = THREADS, template)]
pub fn softmax_short<T: Real, const COLUMNS: usize, const ROWS: usize>(
    x: View2d<T>,
    y: Output2d<T, Scatter>,
    lane_bits: u32,
) {
    let (own, groups) = (thread::index() as u32, THREADS as u32 >> lane_bits);
    let row =
        |r: usize| ((block::index() * ROWS + r) as u32 * groups + (own >> lane_bits)) as usize;
    let column = |c: usize| ((own & ((1 << lane_bits) - 1)) + ((c as u32) << lane_bits)) as usize;
    let across_group = |mut values: [f32; ROWS], combine: fn(f32, f32) -> f32| {
        for bit in 0..lane_bits {
            let others = wave::shuffle(values, wave::lane() ^ (1 << bit));
            values = array::from_fn(|r| combine(values[r], others[r]));
        }
        values
    };

    let mut held = [[0.0; COLUMNS]; ROWS];
    unroll::<ROWS>(|r| {
        unroll::<COLUMNS>(|c| {
            held[r][c] = x
                .get(column(c), row(r))
                .copied()
                .unwrap_or(T::NEG_INFINITY)
                .into()
        })
    });
    let max = across_group(held.map(|values| pairwise(values, f32::max)), f32::max);
    unroll::<ROWS>(|r| held[r] = held[r].map(|value| (value - max[r]).fast_exp()));
    let sum = across_group(held.map(|values| pairwise(values, add)), add);
    unroll::<ROWS>(|r| {
        let (cells, scale) = (y.row(row(r)).unwrap_or_default(), sum[r].fast_recip());
        unroll::<COLUMNS>(|c| {
            if let Some(cell) = cells.get(column(c)) {
                cell.set(T::nearest(held[r][c] * scale));
            }
        });
    });
}

/// A block takes a row, or one of its `parts`, of at most `HELD` runs of `N` for each thread.
/// `measures` has each part's maximum, and the sum of its exponentials when that is subtracted.
#[kernel(template)]
pub fn softmax_parts<T: Real, const STEP: u8, const N: usize>(
    x: View2d<T>,
    y: Output2d<T, Scatter>,
    parts: u32,
    measures: Cells<[f32; 2]>,
) {
    let (number, parts) = (
        block::index() as u32,
        if STEP == WHOLE { 1 } else { parts.max(1) },
    );
    let (row, most) = ((number / parts) as usize, block::size() * HELD * N);
    let start = (number % parts) as usize * most;
    let Some((x, y)) = part_of(x, &y, row, start..x.width().min(start + most)) else {
        return;
    };

    // Runs lie on the output's 16-byte boundaries. A thread each takes the elements around them.
    let head = if IS_NVIDIA {
        (y.as_ptr().addr().wrapping_neg() % 16 / size_of::<T>()).min(x.len())
    } else {
        0
    };
    let (body, in_body) = (y[head..].as_chunks::<N>().0, (x.len() - head) / N * N);
    let edge = if thread::index() < head {
        thread::index()
    } else {
        in_body + thread::index()
    };
    let held = x[head..][..in_body].load_tile::<BlockStripes<N, HELD>>(0, T::NEG_INFINITY);
    let at_edge: f32 = x.get(edge).copied().unwrap_or(T::NEG_INFINITY).into();
    let held = held.map(|run| run.map(Into::<f32>::into));

    let of_row = || {
        block::stride(parts as usize)
            .filter_map(|part| measures.get(row * parts as usize + part))
            .map(Cell::get)
    };
    let max = block::reduce(
        match STEP {
            SCALE => of_row().fold(f32::NEG_INFINITY, |max, [of_part, _]| max.max(of_part)),
            _ => pairwise(held.map(|run| pairwise(run, f32::max)), f32::max).max(at_edge),
        },
        Max,
    );
    // A part of nothing but negative infinity has a sum of 0, and only such a row has NaN.
    let offset = if STEP == MEASURE && max == f32::NEG_INFINITY {
        0.0
    } else {
        max
    };
    let exp = |value: f32| (value - offset).fast_exp();
    let (held, at_edge) = (held.map(|run| run.map(exp)), exp(at_edge));
    let sum = block::reduce(
        match STEP {
            SCALE => of_row().map(|[max, sum]| sum * exp(max)).sum(),
            _ => pairwise(held.map(|run| pairwise(run, add)), add) + at_edge,
        },
        Sum,
    );

    if STEP == MEASURE {
        return tile::put(thread::index() == 0, &measures, number, [max, sum]);
    }
    let scaled = |value: f32| T::nearest(value * sum.fast_recip());
    unroll::<HELD>(|k| {
        if let Some(cells) = body.get(k * block::size() + thread::index()) {
            tile::store_run(cells, held[k].map(scaled));
        }
    });
    if let Some(cell) = y.get(edge) {
        cell.set(scaled(at_edge));
    }
}

/// Some columns of one row of both matrices. With no panic in the kernel, its barriers need not look for one.
fn part_of<'a, T: Pod>(
    x: View2d<'a, T>,
    y: &'a Output2d<T, Scatter>,
    row: usize,
    columns: core::ops::Range<usize>,
) -> Option<(&'a [T], &'a [Cell<T>])> {
    let x = (row < x.height()).then(|| x.row(row))?;
    Some((x.get(columns.clone())?, y.row(row)?.get(columns)?))
}

fn add(a: f32, b: f32) -> f32 {
    a + b
}

/// Combines a power of two of values as a tree, whose steps do not wait for each other.
fn pairwise<const N: usize>(mut values: [f32; N], combine: impl Fn(f32, f32) -> f32) -> f32 {
    unroll::<N>(|i| {
        if i + 1 < N {
            let (first, second) = (2 * i % N, (2 * i + 1) % N);
            values[i % N] = combine(values[first], values[second]);
        }
    });
    values[N.saturating_sub(2)]
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read2d, Write2d},
    };

    use super::*;
    use crate::{Result, error::check_shape, launch};

    /// The most lanes that share a short row, and the most threads that share a longer one or a part.
    const MOST_LANES: usize = 32;
    const MOST_THREADS: usize = 1024;
    const THREADS_OF_PART: usize = 256;

    type Kernels<T, const N: usize> = (
        SoftmaxShort<T, 4, 4>,
        SoftmaxShort<T, 16, 1>,
        SoftmaxParts<T, WHOLE, N>,
        SoftmaxParts<T, MEASURE, N>,
        SoftmaxParts<T, SCALE, N>,
    );

    pub fn run<T: Real, F, const N: usize>(
        (shortest, short, whole, measure, scale): &Kernels<T, N>,
        stream: &Stream,
        _: F,
        x: impl Read2d<T>,
        mut y: impl Write2d<T>,
    ) -> Result {
        let (width, height) = (x.width(), x.height());
        check_shape("y", (y.width(), y.height()), (width, height))?;
        let in_groups = |columns: usize, rows: usize| {
            let lanes = width.div_ceil(columns).next_power_of_two();
            (
                Grid::blocks(height.div_ceil(THREADS / lanes * rows)),
                lanes.ilog2(),
            )
        };
        if width <= 4 * MOST_LANES {
            let (grid, lane_bits) = in_groups(4, 4);
            return Ok(shortest.launch(stream, grid, x, y, lane_bits)?);
        }
        if width <= 16 * MOST_LANES {
            let (grid, lane_bits) = in_groups(16, 1);
            return Ok(short.launch(stream, grid, x, y, lane_bits)?);
        }
        let threads = width
            .div_ceil(HELD * N)
            .next_multiple_of(stream.device().properties().wave_size as usize);
        if threads <= MOST_THREADS {
            return Ok(whole.launch(
                stream,
                Grid::new(height, threads),
                x,
                y,
                1,
                &mut launch::nothing(stream)?,
            )?);
        }
        let parts = width.div_ceil(THREADS_OF_PART * HELD * N);
        let (grid, mut measures) = (
            Grid::new(height * parts, THREADS_OF_PART),
            launch::temporary(stream, height * parts)?,
        );
        measure.launch(stream, grid, &x, &mut y, parts as u32, &mut measures)?;
        Ok(scale.launch(stream, grid, x, y, parts as u32, &mut measures)?)
    }
}
