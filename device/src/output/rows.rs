//! The partition of a 2-D output into rows.

use bytemuck::Pod;

use super::{Output2d, RunIter};
use crate::{block, grid, view::clamped};

/// The partition in which the grid's blocks stride over the rows, and a block's threads over a
/// row's [`Runs`](super::Runs) of `N` elements. All of a block's threads iterate together.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn negate(x: View2d<f32>, y: Output2d<f32, Rows<4>>) {
///     for (row, runs) in y {
///         for mut run in runs {
///             run.store(x[row].load_or(run.start(), 0.0).map(|x| -x));
///         }
///     }
/// }
/// # let mut y = [[0.0; 2]; 2];
/// # negate(View2d::new(&[1.0, 2.0, 3.0, 4.0], 2), (&mut y[..]).into());
/// # assert_eq!(y, [[-1.0, -2.0], [-3.0, -4.0]]);
/// ```
#[derive(Debug)]
pub enum Rows<const N: usize> {}

/// A block's rows of a [`Rows`] output, each with its index and the thread's runs in it.
#[derive(Debug)]
pub struct RowIter<'a, T, const N: usize> {
    output: Output2d<'a, T, Rows<N>>,
    /// These fit 32 bits as the height does, which halves the loop's arithmetic.
    next: u32,
    step: u32,
}

impl<'a, T: Pod, const N: usize> IntoIterator for Output2d<'a, T, Rows<N>> {
    type Item = (usize, RunIter<'a, T, N>);
    type IntoIter = RowIter<'a, T, N>;

    fn into_iter(self) -> Self::IntoIter {
        RowIter {
            output: self,
            next: clamped(block::index()),
            step: clamped(grid::blocks()),
        }
    }
}

impl<'a, T: Pod, const N: usize> Iterator for RowIter<'a, T, N> {
    type Item = (usize, RunIter<'a, T, N>);

    fn next(&mut self) -> Option<Self::Item> {
        let (y, rows) = (self.next as usize, self.output.rows);
        (self.next < rows.height).then(|| {
            // Without the clamp LLVM would set up running pointers, for a loop that mostly runs once.
            self.next = (self.next + self.step).min(rows.height);
            // SAFETY: the row exists, and only this block visits it, once.
            (y, unsafe {
                RunIter::new(rows.at(0, y), rows.width as usize, 0, 1)
            })
        })
    }
}
