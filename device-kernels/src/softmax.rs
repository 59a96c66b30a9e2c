//! The softmax of each row of a matrix.
//!
//! A block takes a row and holds it in registers, so that memory is read once and written once.
//! Only what lies beyond the largest block's 16,384 elements is read again.

use redwave_device::{
    output::{BlockStripes, EachRow},
    prelude::*,
};

/// The elements in a run, and the runs that a thread holds.
const RUN: usize = 4;
const HELD: usize = 4;
/// What lies beyond a row's end changes neither its maximum nor its sum.
const PADDING: f32 = f32::NEG_INFINITY;

/// The first tile of each row is what a block holds.
type Held = EachRow<BlockStripes<RUN, HELD>>;

#[kernel(block = 64)]
fn softmax_short(x: View2d<f32>, y: Output2d<f32, Held>) {
    softmax_rows::<false>(x, y);
}

#[kernel(block = 256)]
fn softmax_medium(x: View2d<f32>, y: Output2d<f32, Held>) {
    softmax_rows::<false>(x, y);
}

#[kernel(block = 1024)]
fn softmax_long(x: View2d<f32>, y: Output2d<f32, Held>) {
    softmax_rows::<true>(x, y);
}

/// Unless `ANY_WIDTH`, a row must fit the block's registers.
fn softmax_rows<const ANY_WIDTH: bool>(x: View2d<f32>, y: Output2d<f32, Held>) {
    // The host has checked the shapes. Testing them here too removes the later bounds checks, and
    // with no panic left in the kernel, its barriers need not look for one.
    let width = y.width();
    if x.width() != width {
        return;
    }
    let not_held = HELD..if ANY_WIDTH {
        width.div_ceil(block::size() * RUN)
    } else {
        HELD
    };

    for (row, mut shares) in y {
        if row >= x.height() {
            return;
        }
        let (row, Some(mut share)) = (&x.row(row)[..width], shares.next()) else {
            return;
        };
        let held = share.load_from(row, PADDING);
        let rest = || {
            not_held
                .clone()
                .map(|stripe| row.load_tile::<Runs<RUN>>(stripe, PADDING))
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

        let scaled = |run: [f32; RUN]| run.map(|value| value * scale);
        share.store(held.map(scaled));
        if ANY_WIDTH {
            for share in shares {
                for mut run in share {
                    run.store(scaled(exp(run.load_from(row, PADDING))));
                }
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
        Grid, Stream,
        arg::{Read2d, Write2d},
    };

    use super::{HELD, RUN};
    use crate::{Kernels, Result, error::check_shape};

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
            let grid = Grid::auto();
            Ok(match x.width().div_ceil(HELD * RUN) {
                0..=64 => self.softmax_short(stream, grid, x, y),
                65..=256 => self.softmax_medium(stream, grid, x, y),
                _ => self.softmax_long(stream, grid, x, y),
            }?)
        }
    }
}
