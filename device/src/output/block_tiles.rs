//! The partition in which a block owns a tile, and its threads share that as cells.

use core::marker::PhantomData;

use super::Output2d;
use crate::{
    View2d, block,
    cell::Cell,
    grid::{self, Stride2d},
    view::Pitched,
};

/// The partition in which the grid's blocks stride over tiles that are `W` wide and `H` high, and any of a
/// block's threads may reach any element of its tile as a [`Cell`]. A block's [products](crate::matrix::Product)
/// are stored so. All of its threads iterate together.
#[derive(Debug)]
pub enum BlockTiles<const W: usize, const H: usize> {}

/// A block's tiles of a [`BlockTiles`] output, each with the `(x, y)` at which it starts. The edge may cut one short.
#[derive(Debug)]
pub struct BlockTileIter<'a, T, const W: usize, const H: usize> {
    rows: Pitched<T>,
    tiles: Stride2d,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T, const W: usize, const H: usize> IntoIterator for Output2d<'a, T, BlockTiles<W, H>> {
    type Item = ((usize, usize), View2d<'a, Cell<T>>);
    type IntoIter = BlockTileIter<'a, T, W, H>;

    fn into_iter(self) -> Self::IntoIter {
        let (width, height) = (self.width() as u32, self.height() as u32);
        let rows = Pitched {
            first: self.region.first,
            width,
            height,
            pitch_bytes: self.region.stride_bytes[1] as u32,
        };
        let end = (width.div_ceil(W as u32), height.div_ceil(H as u32));
        BlockTileIter {
            rows,
            tiles: Stride2d::new(block::position(), grid::shape(), end),
            borrow: PhantomData,
        }
    }
}

impl<'a, T, const W: usize, const H: usize> Iterator for BlockTileIter<'a, T, W, H> {
    type Item = ((usize, usize), View2d<'a, Cell<T>>);

    fn next(&mut self) -> Option<Self::Item> {
        let (column, row) = self.tiles.next()?;
        let (x, y) = ((column * W as u32) as usize, (row * H as u32) as usize);
        // SAFETY: this partition lends no reference to an element, and a cell has its element's layout.
        let cells = unsafe { View2d::from_rows(self.rows.cast()) };
        Some(((x, y), cells.part(x..x + W, y..y + H)))
    }
}
