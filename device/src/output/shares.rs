//! A block's way through the tiles of an output.

use core::{iter, marker::PhantomData};

use super::{Output, Output2d};
use crate::{
    block,
    grid::{self, Stride, Stride2d},
    layout::{Arrays, BlockShape, BlockStripes, Layout, Region, Runs, Share},
};

/// A thread's share of each of its block's tiles.
///
/// All of a block's threads iterate together, so the loop may use barriers. In the last tile a
/// share may be cut short, or empty.
#[derive(Debug)]
pub struct Shares<'a, T, L> {
    region: Region<T, 1>,
    /// Where each tile starts. This thread's elements of those tiles are the iterator's alone.
    /// Counting elements spares a division by the tile's length, which need not be a constant.
    starts: Stride,
    tile: usize,
    blocks: usize,
    borrow: PhantomData<Share<'a, T, L>>,
}

impl<'a, T, L: Layout> Shares<'a, T, L> {
    /// The shares in the tiles that fall to this block, of all the grid's.
    pub(super) fn over_grid(output: Output<'a, T, L>) -> Self {
        Self::new(
            output,
            (block::index(), grid::blocks()),
            Stride::over_output,
        )
    }

    /// The shares in every tile. No other block may have `output`.
    pub(super) fn over_block(output: Output<'a, T, L>) -> Self {
        Self::new(output, (0, 1), Stride::new)
    }

    fn new(
        output: Output<'a, T, L>,
        (block, blocks): (usize, usize),
        stride: impl Fn(usize, usize, usize) -> Stride,
    ) -> Self {
        let [tile_len] = L::tile(BlockShape::current());
        // No array is this long, and adding it to an index in one cannot wrap.
        let elements_in = |tiles: usize| tiles.saturating_mul(tile_len).min(1 << 63);
        Self {
            starts: stride(elements_in(block), elements_in(blocks), output.len()),
            region: output.region,
            tile: block,
            blocks,
            borrow: PhantomData,
        }
    }
}

impl<T, L> Shares<'_, T, L> {
    /// Borrows the shares that are still to come, to go over them more than once.
    pub fn reborrow(&mut self) -> Shares<'_, T, L> {
        Shares {
            starts: self.starts.clone(),
            ..*self
        }
    }
}

impl<T, const N: usize> Shares<'_, T, Runs<N>> {
    /// This thread's elements of the shares that are still to come, each with its index. It can be
    /// called again, as to normalise a row in place.
    ///
    /// Threads may have different numbers of elements, so the loop cannot hold a barrier.
    pub fn elements(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let [origin] = Runs::<N>::origin();
        let (first, [len]) = (self.region.first, self.region.extent);
        let mut runs = self.starts.shifted(origin);
        // The place in its run of the next element, and where that run starts.
        let (mut place, mut start) = (0, 0);
        iter::from_fn(move || {
            if place == 0 {
                start = runs.next()?;
            }
            let index = Some(start + place).filter(|&index| N == 1 || index < len)?;
            place = (place + 1) % N;
            // SAFETY: the element exists and is in this thread's run of a tile that is still to come.
            // It is given once, while `self` is borrowed.
            Some((index, unsafe { &mut *first.add(index) }))
        })
    }
}

impl<'a, T, L: Layout<Shape: Arrays>> IntoIterator for Output<'a, T, L> {
    type Item = Share<'a, T, L>;
    type IntoIter = Shares<'a, T, L>;

    fn into_iter(self) -> Shares<'a, T, L> {
        Shares::over_grid(self)
    }
}

/// Goes through the stripes that exist, one at a time. Each is a tile of [`Runs`].
impl<'a, T, const N: usize, const K: usize> IntoIterator for Share<'a, T, BlockStripes<N, K>> {
    type Item = Share<'a, T, Runs<N>>;
    type IntoIter = Shares<'a, T, Runs<N>>;

    fn into_iter(self) -> Self::IntoIter {
        let (tile, [stripe_len]) = (self.tile(), Runs::<N>::tile(BlockShape::current()));
        let (region, start) = self.into_parts();
        Shares {
            starts: Stride::new(
                start,
                stripe_len,
                region.extent[0].min(start + K * stripe_len),
            ),
            region,
            tile: tile * K,
            blocks: 1,
            borrow: PhantomData,
        }
    }
}

impl<'a, T, L: Layout> Iterator for Shares<'a, T, L> {
    type Item = Share<'a, T, L>;

    fn next(&mut self) -> Option<Share<'a, T, L>> {
        let (start, tile) = (self.starts.next()?, self.tile);
        self.tile += self.blocks;
        // SAFETY: the tile starts within the output, and only this block visits it, once. All its
        // threads have the same layout, which gives each element to one of them.
        Some(unsafe { Share::new(self.region, [tile], [start]) })
    }
}

/// As [`Shares`], in two dimensions. The grid's x axis strides along the rows of tiles, and its y
/// and z axes down them.
#[derive(Debug)]
pub struct Shares2d<'a, T, L> {
    output: Output2d<'a, T, L>,
    tiles: Stride2d,
}

impl<'a, T, L: Layout<2>> Shares2d<'a, T, L> {
    pub(super) fn new(output: Output2d<'a, T, L>) -> Self {
        let (extent, tile) = (output.region.extent, L::tile(BlockShape::current()));
        // Without the maximum, each division would have a check for zero.
        let tiles_along = |axis: usize| {
            (extent[axis] as u32 + tile[axis] as u32 - 1) / (tile[axis] as u32).max(1)
        };
        let end = (tiles_along(0), tiles_along(1));
        Self {
            tiles: Stride2d::new(block::position(), grid::shape(), end),
            output,
        }
    }
}

impl<'a, T, L: Layout<2, Shape: Arrays>> IntoIterator for Output2d<'a, T, L> {
    type Item = Share<'a, T, L, 2>;
    type IntoIter = Shares2d<'a, T, L>;

    fn into_iter(self) -> Shares2d<'a, T, L> {
        Shares2d::new(self)
    }
}

impl<'a, T, L: Layout<2>> Iterator for Shares2d<'a, T, L> {
    type Item = Share<'a, T, L, 2>;

    fn next(&mut self) -> Option<Self::Item> {
        let ((x, y), [width, height]) = (self.tiles.next()?, L::tile(BlockShape::current()));
        let [tile, start] = [[x, y], [x * width as u32, y * height as u32]]
            .map(|point| point.map(|coordinate| coordinate as usize));
        // SAFETY: the tile starts within the output, and only this block visits it, once. All its
        // threads have the same layout, which gives each element to one of them.
        Some(unsafe { Share::new(self.output.region, tile, start) })
    }
}
