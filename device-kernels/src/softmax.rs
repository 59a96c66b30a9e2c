//! The softmax of each row of a matrix.
//!
//! A block takes a row and holds it in registers, so that memory is read once and written once.
//! Only what lies beyond the largest block's 16,384 elements is read again.

use redwave_device::prelude::*;

/// The elements in a run, and the runs that a thread holds.
const RUN: usize = 4;
const HELD: usize = 4;
/// What lies beyond a row's end changes neither its maximum nor its sum.
const PADDING: f32 = f32::NEG_INFINITY;

#[kernel(block = 64)]
fn softmax_short(x: View2d<f32>, y: Output2d<f32, Rows<RUN>>) {
    softmax_rows::<false>(x, y);
}

#[kernel(block = 256)]
fn softmax_medium(x: View2d<f32>, y: Output2d<f32, Rows<RUN>>) {
    softmax_rows::<false>(x, y);
}

#[kernel(block = 1024)]
fn softmax_long(x: View2d<f32>, y: Output2d<f32, Rows<RUN>>) {
    softmax_rows::<true>(x, y);
}

/// Unless `ANY_WIDTH`, a row must fit the block's registers.
fn softmax_rows<const ANY_WIDTH: bool>(x: View2d<f32>, y: Output2d<f32, Rows<RUN>>) {
    // The host has seen to it that the shapes agree. Checking so here, and with no panic, spares
    // later checks and keeps the barriers cheap.
    if x.width() != y.width() {
        return;
    }
    let (start, step) = (thread::index() * RUN, block::size() * RUN);
    let not_held = HELD..if ANY_WIDTH {
        x.width().div_ceil(step)
    } else {
        HELD
    };

    for (row, mut runs) in y {
        if row >= x.height() {
            return;
        }
        let row = x.row(row);
        let held: [_; HELD] = row.load_runs_or(start, step, PADDING);
        let rest = || {
            not_held
                .clone()
                .map(|run| row.load_or(start + run * step, PADDING))
        };

        let greatest = |run: [f32; RUN]| pairwise(run, f32::max);
        let max = block::reduce(
            rest()
                .map(greatest)
                .fold(pairwise(held.map(greatest), f32::max), f32::max),
            Max,
        );

        let exp = |run: [f32; RUN]| run.map(|x| (x - max).fast_exp());
        let total = |run: [f32; RUN]| pairwise(run, |a, b| a + b);
        let held = held.map(exp);
        let sum = rest().fold(total(held.map(total)), |sum, run| sum + total(exp(run)));
        let scale = block::reduce(sum, Sum).fast_recip();

        runs.store_next(held.map(|run| run.map(|value| value * scale)));
        if ANY_WIDTH {
            for mut run in runs {
                run.store(exp(row.load_or(run.start(), PADDING)).map(|value| value * scale));
            }
        }
    }
}

fn pairwise([a, b, c, d]: [f32; 4], combine: impl Fn(f32, f32) -> f32) -> f32 {
    combine(combine(a, b), combine(c, d))
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Stream,
        arg::{Read2d, Write2d},
    };

    use super::{HELD, RUN};
    use crate::{Kernels, Result, error::check_shape, shape};

    impl Kernels {
        /// Sets each row of `y` to the exponentials of that row of `x`, scaled to add up to 1.
        ///
        /// Large inputs do not overflow, and negative infinity gives 0. A row becomes all NaN if it
        /// has a NaN or positive infinity, or has nothing but negative infinity.
        pub fn softmax(
            &self,
            stream: &Stream,
            x: impl Read2d<f32>,
            y: impl Write2d<f32>,
        ) -> Result {
            check_shape("y", (y.width(), y.height()), (x.width(), x.height()))?;
            let grid = shape::blocks_over(x.height(), 1);
            Ok(match x.width().div_ceil(HELD * RUN) {
                0 => Ok(()),
                1..=64 => self.softmax_short(stream, grid, x, y),
                65..=256 => self.softmax_medium(stream, grid, x, y),
                _ => self.softmax_long(stream, grid, x, y),
            }?)
        }
    }
}
