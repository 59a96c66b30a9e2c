//! The layouts that give a thread at most one element of a tile.

use super::{BlockShape, Layout, Runs, Tiles, shape::Single};
use crate::{thread, wave};

/// The default layout: a thread has one element of each tile.
///
/// So with n threads, thread `t` owns elements `t`, `t + n`, `t + 2n` and so on. In two dimensions
/// the grid's x axis strides along the rows, and its y and z axes down them. Iterating over an
/// output gives each element with its position, and a thread leaves the loop when it has no more.
#[derive(Debug)]
pub enum Strided {}

/// The layout in which thread `t` of the grid owns element `t`. The launcher refuses a grid with
/// fewer threads than elements.
#[derive(Debug)]
pub enum PerThread {}

macro_rules! as_layout {
    ($($layout:ident is $same:ty, in $rank:literal $(, $per_thread:item)?)*) => {$(
        // SAFETY: it has the same tile and the same one run as a layout that is sound.
        unsafe impl Layout<$rank> for $layout {
            type Shape = Single;
            $($per_thread)?

            fn tile(block: BlockShape) -> [usize; $rank] {
                <$same>::tile(block)
            }

            fn origin() -> [usize; $rank] {
                <$same>::origin()
            }
        }
    )*};
}

as_layout! {
    Strided is Runs<1>, in 1
    Strided is Tiles<1, 1>, in 2
    PerThread is Runs<1>, in 1, const PER_THREAD: bool = true;
}

/// The layout with one element for each block, which its first thread writes.
///
/// All of a block's threads iterate together, so the loop may use
/// [`block::reduce`](crate::block::reduce).
///
/// ```
/// # use redwave_device::prelude::*;
/// fn row_sums(matrix: View2d<f32>, sums: Output<f32, PerBlock>) {
///     for (y, sum) in sums {
///         let mine = matrix[y].iter().skip(thread::index()).step_by(block::size()).sum::<f32>();
///         sum.set(block::reduce(mine, Sum));
///     }
/// }
/// # let mut sums = [0.0; 2];
/// # row_sums(View2d::new(&[1.0, 2.0, 3.0, 4.0], 2), (&mut sums[..]).into());
/// # assert_eq!(sums, [3.0, 7.0]);
/// ```
#[derive(Debug)]
pub enum PerBlock {}

// SAFETY: a block has one first thread.
unsafe impl Layout for PerBlock {
    type Shape = Single;

    fn tile(_: BlockShape) -> [usize; 1] {
        [1]
    }

    fn origin() -> [usize; 1] {
        [0]
    }

    fn has(_: usize) -> bool {
        thread::index() == 0
    }
}

/// The layout with one element for each wave, which its first lane writes. All of a wave's lanes
/// iterate together.
#[derive(Debug)]
pub enum PerWave {}

// SAFETY: each wave has an index of its own, and one first lane.
unsafe impl Layout for PerWave {
    type Shape = Single;

    fn tile(block: BlockShape) -> [usize; 1] {
        [block.waves()]
    }

    fn origin() -> [usize; 1] {
        [wave::index()]
    }

    fn has(_: usize) -> bool {
        wave::lane() == 0
    }
}
