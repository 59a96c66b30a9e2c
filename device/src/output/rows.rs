//! A layout of one dimension, applied to each row of a 2-D output.

use core::{convert::Infallible, marker::PhantomData};

use super::{Output, Output2d, Shares};
use crate::{
    block, grid,
    layout::{Arrays, Layout, Runs},
    sys,
    view::clamped,
};

/// The partition in which the grid's blocks stride over the rows, and a block goes through all the
/// tiles of its row by the layout `L`. All of a block's threads iterate together.
#[derive(Debug)]
pub struct EachRow<L>(Infallible, PhantomData<L>);

/// A row for each block, in [`Runs`] of `N` elements.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn negate(x: View2d<f32>, y: Output2d<f32, Rows<4>>) {
///     for (row, runs) in y {
///         for mut run in runs {
///             run.store(run.load_from(&x[row], 0.0).map(|x| -x));
///         }
///     }
/// }
/// # let mut y = [[0.0; 2]; 2];
/// # negate(View2d::new(&[1.0, 2.0, 3.0, 4.0], 2), (&mut y[..]).into());
/// # assert_eq!(y, [[-1.0, -2.0], [-3.0, -4.0]]);
/// ```
pub type Rows<const N: usize> = EachRow<Runs<N>>;

/// A block's rows of an [`EachRow`] output, each with its index and the thread's shares of it.
#[derive(Debug)]
pub struct RowIter<'a, T, L> {
    output: Output2d<'a, T, EachRow<L>>,
    /// These fit 32 bits as the height does, which halves the loop's arithmetic.
    next: u32,
    step: u32,
    is_single: bool,
}

impl<'a, T, L: Layout<Shape: Arrays>> IntoIterator for Output2d<'a, T, EachRow<L>> {
    type Item = (usize, Shares<'a, T, L>);
    type IntoIter = RowIter<'a, T, L>;

    fn into_iter(self) -> Self::IntoIter {
        RowIter {
            is_single: sys::proved(grid::blocks() >= self.height()),
            output: self,
            next: clamped(block::index()),
            step: clamped(grid::blocks()),
        }
    }
}

impl<'a, T, L: Layout> Iterator for RowIter<'a, T, L> {
    type Item = (usize, Shares<'a, T, L>);

    fn next(&mut self) -> Option<Self::Item> {
        let (y, height) = (self.next as usize, self.output.height() as u32);
        (self.next < height).then(|| {
            // Without the clamp LLVM would set up running pointers, for a loop that mostly runs once.
            self.next = if self.is_single {
                height
            } else {
                (self.next + self.step).min(height)
            };
            // SAFETY: the row exists, and only this block visits it, once. It goes nowhere but to
            // `over_block`, which leaves the other blocks out.
            let row = unsafe { Output::new(self.output.region.row(y)) };
            (y, Shares::over_block(row))
        })
    }
}
