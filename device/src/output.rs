//! What a kernel writes.
//!
//! An output is cut into tiles, over which the grid's blocks stride. Its type names the
//! [layout](crate::layout) that divides a tile among a block's threads, and it gives each thread
//! only its own share. No two threads can therefore write one element, whatever the launch's shape.
//!
//! | Parameter | A thread owns | Iterating gives |
//! |---|---|---|
//! | `Output<T>` | every n-th element, for a grid of n threads | each index and element |
//! | `Output<T, PerThread>` | one [`element`](Output::element) | |
//! | `Output<T, PerBlock>`, `Output<T, PerWave>` | the elements of its block or wave, if it is the first there | each index and [`Slot`] |
//! | `Output<T, Packed>` | runs of 16 bytes, whatever `T` is | |
//! | `Output<T, L>`, for [`Runs`], [`Stripes`], [`BlockStripes`] or a layout of your own | its runs in each of its block's tiles | each [`Share`] |
//! | `Output<T, Scatter>`, `Output2d<T, Scatter>`, `OutputNd<T, N, Scatter>` | nothing: it reaches any element as a [cell](crate::cell) | |
//! | `Output2d<T>` | elements, striding along both axes | each `(x, y)` and element |
//! | `Output2d<T, L>`, for [`Tiles`] or a layout of your own | its runs in each of its block's tiles | each [`Share`] |
//! | `Output2d<T, Rows<N>>`, `Output2d<T, EachRow<L>>` | its runs in the rows of its block | each `y` and its [`Shares`] |
//! | `Output2d<T, WaveTiles<W, H>>` | its part of the [`matrix`](crate::matrix) fragments of its wave | each [`WaveTile`] |
//! | `Output2d<T, BlockTiles<W, H>>` | nothing: it reaches any element of its block's tiles as a cell | each tile's origin and cells |
//! | `OutputNd<T, N>` | every n-th element, in row-major order | each index and element |
//! | `OutputNd<T, N, Tiled>` | one element of each of its block's tiles | each [`Point`] |

pub(crate) mod any_rank;
mod block_tiles;
mod element_wise;
mod elements;
mod partition;
mod rows;
mod scatter;
mod shares;
mod wave_tiles;

use core::marker::PhantomData;

pub use any_rank::{ElementsNd, OutputNd, Point, Points, Tiled};
pub use block_tiles::{BlockTileIter, BlockTiles};
pub use element_wise::{ElementWise, Inputs, Packed};
pub use elements::{Elements, Elements2d, Slot, Slots};
pub use partition::Partition;
#[cfg(not(gpu))]
pub(crate) use partition::host;
pub use rows::{EachRow, RowIter, Rows};
pub use scatter::Scatter;
pub use shares::{Shares, Shares2d};
pub use wave_tiles::{WaveTile, WaveTileIter, WaveTiles};

use crate::layout::Region;
pub use crate::layout::{
    BlockStripes, PerBlock, PerThread, PerWave, Runs, Share, Strided, Stripes, Tiles,
};

/// A kernel parameter: an array to write, divided among the threads by the layout or other
/// [`Partition`] `P`.
///
/// It holds what the buffer held before the launch, so a kernel may also update it in place.
#[derive(Debug)]
pub struct Output<'a, T, P = Strided, const RANK: usize = 1> {
    region: Region<T, RANK>,
    borrow: PhantomData<&'a mut [T]>,
    /// Invariant, since a subtype of `P` could be another layout.
    partition: PhantomData<fn(P) -> P>,
}

/// A kernel parameter: a matrix or image to write. Its width comes from the host, so threads cannot
/// disagree about it.
pub type Output2d<'a, T, P = Strided> = Output<'a, T, P, 2>;

impl<T, P, const RANK: usize> Output<'_, T, P, RANK> {
    /// # Safety
    /// The elements must be valid, distinct and exclusive to the launch, and every thread must make
    /// this call once, with the same region and the same `P`.
    pub(crate) unsafe fn new(region: impl Into<Region<T, RANK>>) -> Self {
        Self {
            region: region.into(),
            borrow: PhantomData,
            partition: PhantomData,
        }
    }

    /// Borrows the output, to go over it more than once or lend it to a function.
    pub fn reborrow(&mut self) -> Output<'_, T, P, RANK> {
        Output { ..*self }
    }
}

impl<T, P> Output<'_, T, P> {
    /// How many elements the whole output has.
    pub fn len(&self) -> usize {
        self.region.extent[0]
    }

    /// Whether the output has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T, P> Output2d<'_, T, P> {
    /// How many elements a row has.
    pub fn width(&self) -> usize {
        self.region.extent[0]
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.region.extent[1]
    }
}

/// Lets host tests call a kernel, or a function that takes an output, as a grid of one thread.
#[cfg(not(gpu))]
impl<'a, T, P> From<&'a mut [T]> for Output<'a, T, P> {
    fn from(elements: &'a mut [T]) -> Self {
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::new(core::ptr::from_mut(elements)) }
    }
}

/// The same for a matrix.
#[cfg(not(gpu))]
impl<'a, T, P, const WIDTH: usize> From<&'a mut [[T; WIDTH]]> for Output2d<'a, T, P> {
    fn from(rows: &'a mut [[T; WIDTH]]) -> Self {
        let rows = crate::view::Pitched::packed(rows.as_mut_ptr().cast(), WIDTH, rows.len());
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::new(rows) }
    }
}
