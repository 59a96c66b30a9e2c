//! The partition of a 2-D output into tiles.

use core::{array, marker::PhantomData};

use bytemuck::Pod;

use super::{Output2d, Run, plane::Stride2d, runs::check_run_length};
use crate::{block, grid, sys, thread, unroll, view::Pitched, wide};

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
    block_origin: (u32, u32),
    right: PhantomData<&'a mut [T]>,
}

impl<T: Pod, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// The `(x, y)` at which the tiles of the whole block start.
    pub fn block_origin(&self) -> (usize, usize) {
        (self.block_origin.0 as usize, self.block_origin.1 as usize)
    }

    /// The `(x, y)` at which this tile starts.
    pub fn origin(&self) -> (usize, usize) {
        let (thread, (x, y)) = (thread::position(), self.block_origin);
        let (across, down) = (thread.x * W, (thread.z * block::shape().y + thread.y) * H);
        // The block starts below 2^31 and spans at most 2^20, so 32 bits are enough.
        ((x + across as u32) as usize, (y + down as u32) as usize)
    }

    /// The tile's values by row, with `fill` for elements that do not exist.
    pub fn load_or(&mut self, fill: T) -> [[T; W]; H] {
        array::from_fn(|row| self.row(row).load_or(fill))
    }

    /// Writes the values, given by row, for the elements that exist.
    pub fn store(&mut self, values: [[T; W]; H]) {
        let (x, y) = self.origin();
        let Pitched {
            width,
            height,
            pitch_bytes,
            ..
        } = self.rows;
        let aligned = self.rows.is_aligned::<W>(0);
        if aligned & (x as u32 + W as u32 <= width) & (y as u32 + H as u32 <= height) {
            unroll::<H>(|row| {
                // SAFETY: the whole tile exists and is this thread's. The rows are aligned, and
                // `x` is a multiple of `W`.
                unsafe {
                    wide::write(
                        self.rows.at(x, y).byte_add(row * pitch_bytes as usize),
                        values[row],
                    )
                };
            });
        } else if W * H > 1 || !aligned {
            let rarely = |start: usize| sys::opaque_word(start as u32) as usize;
            let rest = self.rows.from(rarely(x), rarely(y));
            unroll::<H>(|y| {
                unroll::<W>(|x| {
                    if (x < rest.width as usize) & (y < rest.height as usize) {
                        // SAFETY: the element exists, and is in this tile.
                        unsafe { rest.at(x, y).write(values[y][x]) };
                    }
                })
            });
        }
    }

    /// The tile's part of a row, for a `row` below `H`.
    fn row(&mut self, row: usize) -> Run<'_, T, W> {
        let (x, y) = self.origin();
        // SAFETY: a row that exists has `width` elements, and those from `x` to `x + W` are in this tile.
        unsafe {
            if y + row < self.rows.height as usize {
                Run::new(self.rows.at(0, y + row), self.rows.width as usize, x)
            } else {
                Run::new(self.rows.first, 0, x)
            }
        }
    }
}

/// A thread's tiles of a [`Tiles`] output.
#[derive(Debug)]
pub struct TileIter<'a, T, const W: usize, const H: usize> {
    output: Output2d<'a, T, Tiles<W, H>>,
    blocks: Stride2d,
}

/// The width and height that a block's tiles cover.
fn block_extent<const W: usize, const H: usize>() -> (u32, u32) {
    let threads = block::shape();
    ((threads.x * W) as u32, (threads.y * threads.z * H) as u32)
}

impl<'a, T: Pod, const W: usize, const H: usize> IntoIterator for Output2d<'a, T, Tiles<W, H>> {
    type Item = Tile<'a, T, W, H>;
    type IntoIter = TileIter<'a, T, W, H>;

    fn into_iter(self) -> Self::IntoIter {
        const { check_run_length(W) };
        const { check_run_length(H) };
        let (width, height) = block_extent::<W, H>();
        // Without the maximum, each division would have a check for zero.
        let whole = |extent: u32, side: u32| (extent + side - 1) / side.max(1);
        let end = (
            whole(self.rows.width, width),
            whole(self.rows.height, height),
        );
        TileIter {
            blocks: Stride2d::new(block::position(), grid::shape(), end),
            output: self,
        }
    }
}

impl<'a, T: Pod, const W: usize, const H: usize> Iterator for TileIter<'a, T, W, H> {
    type Item = Tile<'a, T, W, H>;

    fn next(&mut self) -> Option<Self::Item> {
        let ((x, y), (width, height)) = (self.blocks.next()?, block_extent::<W, H>());
        Some(Tile {
            rows: self.output.rows,
            block_origin: (x * width, y * height),
            right: PhantomData,
        })
    }
}
