//! One tile, many layouts.
//!
//! A block works on a *tile* of an array at a time. A [`Layout`] says which *runs* of consecutive
//! elements in that tile belong to each thread. Those are the thread's [`Share`], and their values
//! its *items*. Loading and storing are the same for every layout: a run moves in accesses of up to
//! 16 bytes where it is whole and aligned, and otherwise an element at a time.
//!
//! | Layout | A thread's items | rocPRIM's name |
//! |---|---|---|
//! | [`Runs<N>`] | `N` consecutive elements | blocked |
//! | [`BlockStripes<N, K>`] | `K` runs of `N`, a block's width apart | striped, for `N` = 1 |
//! | [`Stripes<N, K>`] | `K` runs of `N`, a wave's width apart | warp-striped, for `N` = 1 |
//! | [`Tiles<W, H>`] | a rectangle, in two dimensions | |
//!
//! A layout serves to write an [`Output`](crate::output::Output), to
//! [store](crate::shared::Shared::store) to shared memory, and to [load](crate::Load::load_tile)
//! from any slice.

mod access;
mod arrangements;
mod region;
pub(crate) mod shape;
mod share;
mod single;

pub(crate) use access::Tile;
pub use arrangements::{BlockStripes, Runs, Stripes, Tiles};
pub(crate) use region::Region;
pub use shape::{Arrays, Shape};
pub use share::Share;
pub use single::{PerBlock, PerThread, PerWave, Strided};

use crate::{block, grid::Dim3, sys};

/// A thread's items in the layout `L`, as an array of `T`.
pub type Items<T, L, const RANK: usize = 1> = <<L as Layout<RANK>>::Shape as Arrays>::Of<T>;

/// Says which runs of a block's tile belong to each thread, in `RANK` dimensions.
///
/// Positions and sizes count elements, as `[x]` or `[x, y]`. A run lies along `x`. The calling
/// thread's run `k` starts at `origin() + offset(k)` in the tile.
///
/// ```
/// use redwave_device::{layout::{BlockShape, Layout}, prelude::*};
///
/// /// Runs of four, of which the block's first thread has the last.
/// enum Reversed {}
///
/// // SAFETY: the tile has a run for each thread, and each thread's index names another.
/// unsafe impl Layout for Reversed {
///     type Shape = [(); 4];
///
///     fn tile(block: BlockShape) -> [usize; 1] {
///         [4 * block.size()]
///     }
///
///     fn origin() -> [usize; 1] {
///         [4 * (block::size() - 1 - thread::index())]
///     }
/// }
///
/// fn negate(x: &[f32], y: Output<f32, Reversed>) {
///     for mut share in y {
///         share.store(share.load_from(x, 0.0).map(|x| -x));
///     }
/// }
/// # let mut y = [0.0; 5];
/// # negate(&[1.0, 2.0, 3.0, 4.0, 5.0], (&mut y[..]).into());
/// # assert_eq!(y, [-1.0, -2.0, -3.0, -4.0, -5.0]);
/// ```
///
/// # Safety
///
/// For a block of any shape, one of the functions must panic, or else all of this must hold:
///
/// - The runs of the block's threads lie in the tile, and have each of its elements exactly once.
/// - Each run starts at an `x` that is a multiple of its length.
/// - Each side of the tile has from 1 to 2^30 elements.
/// - `tile` depends on its argument alone. The other functions depend only on theirs, the thread's
///   position in its block, the block's shape and the wave size.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a layout in {RANK} dimension(s)")]
pub unsafe trait Layout<const RANK: usize = 1> {
    /// The array of a thread's items, with `()` for each: `[(); N]` for one run of `N` elements, or
    /// `[[(); N]; K]` for `K` such runs.
    type Shape: Shape;

    /// How the edge of an array is tested for. This affects speed alone.
    const EDGE_TEST: EdgeTest = EdgeTest::Thread;

    /// Whether the launcher refuses a grid with fewer threads than the output has elements.
    #[doc(hidden)]
    const PER_THREAD: bool = false;

    /// The size of a block's tile. The host calls this too, to work out a grid.
    fn tile(block: BlockShape) -> [usize; RANK];

    /// Where in the tile the calling thread's runs are counted from.
    fn origin() -> [usize; RANK];

    /// How far from the origin one of the calling thread's runs starts. Constants are fastest,
    /// since they become part of an access's instruction. The default suits a single run.
    fn offset(_run: usize) -> [usize; RANK] {
        [0; RANK]
    }

    /// Whether the calling thread has this run at all. If not, its items are never stored.
    fn has(_run: usize) -> bool {
        true
    }
}

/// How much is moved an element at a time where an array ends within a tile. The finer the test,
/// the less that is, but the more tests a whole tile pays for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeTest {
    /// The whole tile. This takes one scalar branch, and suits arrays of many tiles.
    Tile,
    /// The share of each thread that the edge cuts.
    Thread,
    /// Each run that the edge cuts. This suits arrays of about one tile, such as a matrix's rows.
    Run,
}

/// All that the size of a tile may depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockShape {
    pub(crate) threads: [u32; 3],
    pub(crate) wave_size: u32,
}

impl BlockShape {
    /// That of the calling thread's block.
    pub fn current() -> Self {
        Self {
            // The builder needs each axis as a constant, before any loop is unrolled.
            threads: [
                block::size_along(0),
                block::size_along(1),
                block::size_along(2),
            ],
            wave_size: sys::wave_size(),
        }
    }

    /// How many threads the block has along each axis.
    pub fn threads(self) -> Dim3 {
        Dim3::from_fn(|axis| self.threads[axis as usize])
    }

    /// How many threads the block has.
    pub fn size(self) -> usize {
        let [x, y, z] = self.threads;
        (x * y * z) as usize
    }

    /// How many waves the block has. The last may be short.
    pub fn waves(self) -> usize {
        self.size().div_ceil(self.wave_size as usize)
    }
}
