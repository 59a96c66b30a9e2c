//! What a kernel writes.
//!
//! An output's type says how its elements are divided among the threads, and gives each thread
//! only its own. No two threads can therefore write one element, whatever the launch's shape.
//! Except for [`PerThread`], a grid that is too small for the output strides over it.
//!
//! | Parameter | A thread owns |
//! |---|---|
//! | `Output<T>` | every n-th element, for a grid of n threads |
//! | `Output<T, PerThread>` | one element |
//! | `Output<T, Runs<N>>` | runs of `N` elements, with wide accesses |
//! | `Output<T, Packed>` | runs of 16 bytes, whatever `T` is |
//! | `Output<T, Stripes<N, K>>` | `K` runs of `N` elements in each tile of its block, in the order of a scan |
//! | `Output<T, PerBlock>`, `Output<T, PerWave>` | the elements of its block or wave, if it is the first there |
//! | `Output<T, Scatter>` | whatever its `unsafe` code says |
//! | `Output2d<T>` | elements, striding along both axes |
//! | `Output2d<T, Tiles<W, H>>` | tiles of `W` by `H` elements |
//! | `Output2d<T, Rows<N>>` | runs of `N` elements in the rows of its block |
//! | `Output2d<T, WaveTiles<W, H>>` | its part of the [`matrix`](crate::matrix) fragments of its wave |

mod elements;
mod groups;
mod map;
mod plane;
mod rows;
mod runs;
mod scatter;
mod stripes;
mod tiles;
mod wave_tiles;

use core::marker::PhantomData;

pub use elements::{Elements, PerThread, Strided};
pub use groups::{PerBlock, PerWave, Slot, Slots};
pub use map::{Inputs, Packed};
pub use plane::{Elements2d, Output2d};
pub use rows::{RowIter, Rows};
pub use runs::{Run, RunIter, Runs};
pub use scatter::Scatter;
pub use stripes::{Share, Shares, Stripes};
pub use tiles::{Tile, TileIter, Tiles};
pub use wave_tiles::{WaveTile, WaveTileIter, WaveTiles};

/// A way to divide an [`Output`] among threads.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a partition of an `Output`")]
pub trait Partition: sealed::Partition {}

pub(crate) mod sealed {
    pub trait Partition {
        /// Whether the launcher must see to it that the grid has a thread for every element.
        const PER_THREAD: bool = false;
    }

    impl<P: Partition> super::Partition for P {}

    impl Partition for super::Strided {}
    impl Partition for super::Packed {}
    impl Partition for super::PerBlock {}
    impl Partition for super::PerWave {}
    impl Partition for super::Scatter {}
    impl<const N: usize> Partition for super::Runs<N> {
        // `#[kernel]` evaluates this, so a bad length is an error at the kernel.
        const PER_THREAD: bool = {
            super::runs::check_run_length(N);
            false
        };
    }
    impl<const N: usize, const K: usize> Partition for super::Stripes<N, K> {
        const PER_THREAD: bool = {
            super::stripes::check_shape(N, K);
            false
        };
    }
    impl Partition for super::PerThread {
        const PER_THREAD: bool = true;
    }
}

/// A kernel parameter: a slice to write, divided among the threads by the partition `P`.
///
/// It holds what the buffer held before the launch, so a kernel may also update it in place.
#[derive(Debug)]
pub struct Output<'a, T, P = Strided> {
    first: *mut T,
    len: usize,
    right: PhantomData<(&'a mut [T], P)>,
}

impl<T, P> Output<'_, T, P> {
    /// # Safety
    /// The elements must be valid and exclusive to the launch, and every thread must make this
    /// call once, with the same arguments and the same `P`.
    pub(crate) unsafe fn new(first: *mut T, len: usize) -> Self {
        Self {
            first,
            len,
            right: PhantomData,
        }
    }

    /// How many elements the whole output has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the output has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows the output, to go over it more than once or lend it to a function.
    pub fn reborrow(&mut self) -> Output<'_, T, P> {
        Output {
            first: self.first,
            len: self.len,
            right: PhantomData,
        }
    }
}

/// Lets host tests call a kernel, or a function that takes an output, as a grid of one thread.
#[cfg(not(gpu))]
impl<'a, T, P> From<&'a mut [T]> for Output<'a, T, P> {
    fn from(elements: &'a mut [T]) -> Self {
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::new(elements.as_mut_ptr(), elements.len()) }
    }
}

/// How many threads a grid must have for this output.
#[cfg(not(gpu))]
#[doc(hidden)]
pub fn least_threads<T, P: Partition>(output: &Output<'_, T, P>) -> usize {
    if P::PER_THREAD { output.len } else { 0 }
}
