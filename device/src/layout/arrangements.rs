//! The layouts whose items are loaded and stored as arrays.

use super::{BlockShape, EdgeTest, Layout};
use crate::{block, thread, wave};

/// The blocked layout: a thread has one run of `N` elements, and the block's runs follow each other.
///
/// For element-wise work, an output has [`assign`](crate::output::Output::assign) and
/// [`update`](crate::output::Output::update). Iterating gives the runs themselves.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn swap_pairs(x: &[u32], y: Output<u32, Runs<4>>) {
///     for mut run in y {
///         let [a, b, c, d] = run.load_from(x, 0);
///         run.store([b, a, d, c]);
///     }
/// }
/// # let mut y = [9; 5];
/// # swap_pairs(&[1, 2, 3, 4, 5], (&mut y[..]).into());
/// # assert_eq!(y, [2, 1, 4, 3, 0]);
/// ```
#[derive(Debug)]
#[doc(alias = "blocked")]
pub enum Runs<const N: usize> {}

// SAFETY: thread `t` has run `t` of a tile that has a run for each thread.
unsafe impl<const N: usize> Layout for Runs<N> {
    type Shape = [(); N];

    fn tile(block: BlockShape) -> [usize; 1] {
        [block.size() * N]
    }

    fn origin() -> [usize; 1] {
        [thread::index() * N]
    }
}

/// The striped layout: a tile is `K` stripes, and a stripe is a run of `N` elements for each of the
/// block's threads.
///
/// A wave's accesses are to consecutive memory, however many items a thread has. An array shorter
/// than the tile is still spread over all the threads, and moved in whole runs.
#[derive(Debug)]
#[doc(alias = "striped")]
pub enum BlockStripes<const N: usize, const K: usize> {}

// SAFETY: thread `t` has run `t` of each stripe, and a stripe has a run for each thread.
unsafe impl<const N: usize, const K: usize> Layout for BlockStripes<N, K> {
    type Shape = [[(); N]; K];
    const EDGE_TEST: EdgeTest = EdgeTest::Run;

    fn tile(block: BlockShape) -> [usize; 1] {
        [block.size() * N * K]
    }

    fn origin() -> [usize; 1] {
        [thread::index() * N]
    }

    fn offset(run: usize) -> [usize; 1] {
        [run * block::size() * N]
    }
}

/// The wave-striped layout, for work that goes through the elements in order, such as a scan.
///
/// Each wave has one consecutive part of the tile. That part is `K` stripes, and a stripe is a run
/// of `N` elements for each lane. So a wave's accesses are to consecutive memory, and it can work
/// through its part without a barrier.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn double(x: &[u32], y: Output<u32, Stripes<4, 2>>) {
///     for mut share in y {
///         share.store(share.load_from(x, 0).map(|run| run.map(|x| 2 * x)));
///     }
/// }
/// # let mut y = [0; 9];
/// # double(&[1, 2, 3, 4, 5, 6, 7, 8, 9], (&mut y[..]).into());
/// # assert_eq!(y, [2, 4, 6, 8, 10, 12, 14, 16, 18]);
/// ```
#[derive(Debug)]
#[doc(alias = "warp_striped")]
pub enum Stripes<const N: usize, const K: usize> {}

// SAFETY: a wave's part starts after `K` runs for each thread of the waves before it. A lane has its
// own run of each stripe, and a stripe has a run for each lane, so a short wave has short stripes.
unsafe impl<const N: usize, const K: usize> Layout for Stripes<N, K> {
    type Shape = [[(); N]; K];
    const EDGE_TEST: EdgeTest = EdgeTest::Tile;

    fn tile(block: BlockShape) -> [usize; 1] {
        [block.size() * N * K]
    }

    fn origin() -> [usize; 1] {
        let [lanes, index] = [wave::size(), thread::index()].map(|number| number as u32);
        [(index / lanes * lanes * (N * K) as u32 + index % lanes * N as u32) as usize]
    }

    fn offset(run: usize) -> [usize; 1] {
        [run * (wave::last_lane() + 1) * N]
    }
}

/// The blocked layout in two dimensions: a thread has `H` rows of `W` elements.
///
/// The rectangles of a block lie side by side as its threads do, with the z axis continuing the y
/// axis.
#[derive(Debug)]
pub enum Tiles<const W: usize, const H: usize> {}

// SAFETY: the tile has a rectangle for each position in the block, and a run is one row of one.
unsafe impl<const W: usize, const H: usize> Layout<2> for Tiles<W, H> {
    type Shape = [[(); W]; H];

    fn tile(block: BlockShape) -> [usize; 2] {
        let threads = block.threads();
        [threads.x * W, threads.y * threads.z * H]
    }

    fn origin() -> [usize; 2] {
        let thread = thread::position();
        [thread.x * W, (thread.z * block::shape().y + thread.y) * H]
    }

    fn offset(row: usize) -> [usize; 2] {
        [0, row]
    }
}
