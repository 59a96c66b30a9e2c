//! The partition of a 2-D output into matrix fragments, which belong to waves.

use core::{array, marker::PhantomData};

use bytemuck::Pod;

use super::{Output2d, plane::Stride2d, runs::check_run_length};
use crate::{
    block, grid,
    matrix::{
        self, Accumulator, SIZE,
        lanes::{self, MOST_RUNS, RUN},
    },
    sys, thread,
    view::Pitched,
    wave, wide,
};

/// The partition for [`matrix`] products. The grid's blocks stride over tiles `W` elements wide
/// and `H` high, both multiples of 16, and each wave owns a rectangle of a tile's fragments.
///
/// The tile is halved, across and down in turn, until each wave has a part or no side has an even
/// number of fragments. Waves that are left over own nothing. All of a block's threads iterate
/// together, so the loop may use barriers.
#[derive(Debug)]
pub enum WaveTiles<const W: usize, const H: usize> {}

/// One wave's part of its block's tile. Its columns and rows count fragments from the
/// start of that part.
#[derive(Debug)]
pub struct WaveTile<'a, T, const W: usize, const H: usize> {
    /// The output from the block's origin on.
    rest: Pitched<T>,
    block_origin: (usize, usize),
    wave: usize,
    right: PhantomData<&'a mut [T]>,
}

impl<T: Pod, const W: usize, const H: usize> WaveTile<'_, T, W, H> {
    /// The `(x, y)` of the first element of the block's tile.
    pub fn block_origin(&self) -> (usize, usize) {
        self.block_origin
    }

    /// The `(x, y)` of the first element of this wave's part.
    pub fn origin(&self) -> (usize, usize) {
        let ((x, y), (column, row)) = (self.block_origin, self.offset());
        (x + column * SIZE, y + row * SIZE)
    }

    /// The column and row of the block's tile, in fragments, at which this wave's part starts.
    pub fn offset(&self) -> (usize, usize) {
        let (across, down) = Self::parts();
        (
            self.wave % across * (W / SIZE / across),
            self.wave / across % down * (H / SIZE / down),
        )
    }

    /// How many columns of fragments this wave owns.
    pub fn columns(&self) -> usize {
        W / SIZE / Self::parts().0
    }

    /// How many rows of fragments this wave owns.
    pub fn rows(&self) -> usize {
        let (across, down) = Self::parts();
        let is_left_over = wave::count() > across * down && self.wave >= across * down;
        if is_left_over { 0 } else { H / SIZE / down }
    }

    /// Into how many parts the tile is cut, across and down.
    fn parts() -> (usize, usize) {
        let halvings = wave::count().max(1).ilog2();
        let (most_across, most_down) = ((W / SIZE).trailing_zeros(), (H / SIZE).trailing_zeros());
        let down = halvings.div_ceil(2).min(most_down);
        let across = (halvings - down).min(most_across);
        (1 << across, 1 << (halvings - across).min(most_down))
    }

    /// Sets each element of a fragment that exists to `new(element, sum)`. It panics if the
    /// fragment is not this wave's.
    ///
    /// ```
    /// # use redwave_device::{matrix::Accumulator, output::WaveTile, prelude::*};
    /// fn store_rounded(tile: &mut WaveTile<f16, 16, 16>, sums: Accumulator) {
    ///     tile.update(0, 0, sums, |_, sum| f16::from_f32(sum));
    /// }
    /// ```
    #[track_caller]
    pub fn update(
        &mut self,
        column: usize,
        row: usize,
        sums: Accumulator,
        mut new: impl FnMut(T, f32) -> T,
    ) {
        assert!(
            (column < self.columns()) & (row < self.rows()),
            "this wave does not own the fragment"
        );
        let (column, row) = (self.offset().0 + column, self.offset().1 + row);
        let rest = self.rest;
        let (width, height) = (rest.width as usize, rest.height as usize);
        let second_row = rest.first.wrapping_byte_add(rest.pitch_bytes as usize);
        let is_whole = (width >= W)
            & (height >= H)
            & wide::is_aligned::<T, RUN>(rest.first)
            & wide::is_aligned::<T, RUN>(second_row);
        let position = |run: usize| {
            let (x, y) = lanes::run_position(run);
            (column * SIZE + x, row * SIZE + y)
        };
        if is_whole {
            for (run, sums) in sums.runs.iter().enumerate().take(matrix::runs()) {
                let (x, y) = position(run);
                // SAFETY: the run exists, and is this lane's part of this wave's fragment. Two
                // rows in a row are aligned, so all are, and `x` is a multiple of the run's length.
                unsafe {
                    let old = wide::read::<T, RUN>(rest.at(x, y));
                    let values = array::from_fn(|index| new(old[index], sums[index]));
                    wide::write::<T, RUN>(rest.at(x, y), values);
                }
            }
        } else {
            // A kernel has a copy of this for each fragment, so it stays a loop. Moving the sums
            // along keeps every index constant, and them in registers.
            let mut sums: [f32; RUN * MOST_RUNS] = bytemuck::cast(sums.runs);
            for index in wide::rarely(0) as u32..(matrix::runs() * RUN) as u32 {
                let (x, y) = position(index as usize / RUN);
                let x = x + index as usize % RUN;
                if (x < width) & (y < height) {
                    // SAFETY: the element exists, and is in this lane's run.
                    unsafe { *rest.at(x, y) = new(*rest.at(x, y), sums[0]) };
                }
                sums = array::from_fn(|index| sums[(index + 1) % sums.len()]);
            }
        }
    }
}

impl<const W: usize, const H: usize> WaveTile<'_, f32, W, H> {
    /// Writes the elements of a fragment that exist. It panics if the fragment is not this wave's.
    #[doc(alias = "store_matrix_sync")]
    #[track_caller]
    pub fn store(&mut self, column: usize, row: usize, sums: Accumulator) {
        self.update(column, row, sums, |_, sum| sum);
    }
}

/// A wave's parts of a [`WaveTiles`] output.
#[derive(Debug)]
pub struct WaveTileIter<'a, T, const W: usize, const H: usize> {
    output: Output2d<'a, T, WaveTiles<W, H>>,
    blocks: Stride2d,
}

impl<'a, T: Pod, const W: usize, const H: usize> IntoIterator for Output2d<'a, T, WaveTiles<W, H>> {
    type Item = WaveTile<'a, T, W, H>;
    type IntoIter = WaveTileIter<'a, T, W, H>;

    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        const {
            check_run_length(W);
            check_run_length(H);
            assert!(
                W.is_multiple_of(SIZE) && H.is_multiple_of(SIZE),
                "the sides of `WaveTiles` are multiples of 16"
            );
        };
        matrix::check_whole_waves();
        let Pitched { width, height, .. } = self.rows;
        let end = (width.div_ceil(W as u32), height.div_ceil(H as u32));
        WaveTileIter {
            blocks: Stride2d::new(block::position(), grid::shape(), end),
            output: self,
        }
    }
}

impl<'a, T: Pod, const W: usize, const H: usize> Iterator for WaveTileIter<'a, T, W, H> {
    type Item = WaveTile<'a, T, W, H>;

    fn next(&mut self) -> Option<Self::Item> {
        let (x, y) = self.blocks.next()?;
        let (x, y) = ((x * W as u32) as usize, (y * H as u32) as usize);
        Some(WaveTile {
            rest: self.output.rows.from(x, y),
            block_origin: (x, y),
            // `wave::index` promises a bound. LLVM would drop the masks above for it, and forget it.
            wave: sys::uniform((thread::index() / wave::size()) as u32) as usize,
            right: PhantomData,
        })
    }
}
