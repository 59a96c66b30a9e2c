//! The partition of a 2-D output into tiles.

use core::{array, marker::PhantomData};

use bytemuck::Pod;

use super::{Output2d, Run, plane::Stride2d, runs::check_run_length};
use crate::{block, grid, thread, view::Pitched, wide};

/// The partition in which each thread owns tiles `W` elements wide and `H` high.
///
/// A block's tiles lie side by side, as its threads do, and the grid's blocks stride over the
/// output. All of a block's threads iterate together, so the loop may use barriers. At the right
/// and bottom edges a tile may be cut short, or lie wholly outside.
#[derive(Debug)]
pub enum Tiles<const W: usize, const H: usize> {}

/// Up to `W` by `H` elements that one thread owns.
#[derive(Debug)]
pub struct Tile<'a, T, const W: usize, const H: usize> {
    rows: Pitched<T>,
    block_origin: (usize, usize),
    right: PhantomData<&'a mut [T]>,
}

impl<T: Pod, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// The `(x, y)` at which the tiles of the whole block start.
    pub fn block_origin(&self) -> (usize, usize) {
        self.block_origin
    }

    /// The `(x, y)` at which this tile starts.
    pub fn origin(&self) -> (usize, usize) {
        let (thread, (x, y)) = (thread::position(), self.block_origin);
        (
            x + thread.x * W,
            y + (thread.z * block::shape().y + thread.y) * H,
        )
    }

    /// The tile's values by row, with `fill` for elements that do not exist.
    pub fn load_or(&mut self, fill: T) -> [[T; W]; H] {
        array::from_fn(|row| self.row(row).load_or(fill))
    }

    /// Writes the values, given by row, for the elements that exist.
    pub fn store(&mut self, values: [[T; W]; H]) {
        let (x, y) = self.origin();
        let aligned =
            wide::is_aligned::<T, W>(self.rows.first.wrapping_byte_add(self.rows.pitch_bytes));
        let whole = y < self.rows.height.saturating_sub(H - 1)
            && wide::fits::<T, W>(self.rows.first, x, self.rows.width);
        if whole && aligned {
            for (row, &values) in values.iter().enumerate() {
                // SAFETY: the whole tile exists and is this thread's. Two rows in a row are
                // aligned, so all are, and `x` is a multiple of `W`.
                unsafe { wide::write(self.rows.at(x, y + row), values) };
            }
        } else {
            for (row, &values) in values.iter().enumerate() {
                self.row(row).store(values);
            }
        }
    }

    /// The tile's part of a row, for a `row` below `H`.
    fn row(&mut self, row: usize) -> Run<'_, T, W> {
        let (x, y) = self.origin();
        let (first, len) = if y + row < self.rows.height {
            (self.rows.at(0, y + row), self.rows.width)
        } else {
            (self.rows.first, 0)
        };
        // SAFETY: the row has `len` elements, and those from `x` to `x + W` are in this tile.
        unsafe { Run::new(first, len, x) }
    }
}

/// A thread's tiles of a [`Tiles`] output.
#[derive(Debug)]
pub struct TileIter<'a, T, const W: usize, const H: usize> {
    output: Output2d<'a, T, Tiles<W, H>>,
    block_origins: Stride2d,
}

impl<'a, T: Pod, const W: usize, const H: usize> IntoIterator for Output2d<'a, T, Tiles<W, H>> {
    type Item = Tile<'a, T, W, H>;
    type IntoIter = TileIter<'a, T, W, H>;

    fn into_iter(self) -> Self::IntoIter {
        const { check_run_length(W) };
        const { check_run_length(H) };
        let (threads, block, blocks) = (block::shape(), block::position(), grid::shape());
        let (width, height) = (threads.x * W, threads.y * threads.z * H);
        let first = (block.x * width, (block.z * blocks.y + block.y) * height);
        let step = (blocks.x * width, blocks.y * blocks.z * height);
        TileIter {
            block_origins: Stride2d::new(first, step, (self.width(), self.height())),
            output: self,
        }
    }
}

impl<'a, T: Pod, const W: usize, const H: usize> Iterator for TileIter<'a, T, W, H> {
    type Item = Tile<'a, T, W, H>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Tile {
            rows: self.output.rows,
            block_origin: self.block_origins.next()?,
            right: PhantomData,
        })
    }
}
