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
    sys, thread, unroll,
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
    output: Pitched<T>,
    block_origin: (usize, usize),
    wave: usize,
    offset: (usize, usize),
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
        self.offset
    }

    fn offset_of(wave: usize) -> (usize, usize) {
        let along = |part: usize, parts: usize, fragments: usize| {
            // With its low bits unknown, a constant added to it ends up in an access's instruction.
            // The minimum changes nothing, but lets the checks of such sums fold.
            let offset = sys::uniform(sys::opaque_word(
                (part % parts * (fragments / parts)) as u32,
            ));
            offset.min((fragments - fragments / parts) as u32) as usize
        };
        let (across, down) = Self::parts();
        (
            along(wave, across, W / SIZE),
            along(wave / across, down, H / SIZE),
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
        if self.is_whole() {
            // SAFETY: both have just been checked.
            unsafe { self.update_whole((column, row), sums, &mut new) };
        } else {
            // SAFETY: the fragment is this wave's.
            unsafe { self.update_at_edge((column, row), sums, &mut new) };
        }
    }

    /// Does an [`update`](Self::update) of each of this wave's fragments, with `sums[row][column]`.
    /// That takes fewer instructions than separate calls. Further sums are ignored, so that one
    /// array serves every wave size, but it panics if there are too few.
    #[track_caller]
    pub fn update_all<const COLUMNS: usize, const ROWS: usize>(
        &mut self,
        sums: &[[Accumulator; COLUMNS]; ROWS],
        mut new: impl FnMut(T, f32) -> T,
    ) {
        let (columns, rows) = (self.columns(), self.rows());
        assert!(
            (columns <= COLUMNS) & (rows <= ROWS),
            "this wave owns more fragments than there are sums"
        );
        if self.is_whole() {
            // SAFETY: just checked, and the fragment is this wave's.
            each(sums, (columns, rows), |at, sums| unsafe {
                self.update_whole(at, sums, &mut new)
            });
        } else {
            // SAFETY: the fragment is this wave's.
            each(sums, (columns, rows), |at, sums| unsafe {
                self.update_at_edge(at, sums, &mut new)
            });
        }
    }

    /// Whether all of the block's tile exists, and its runs are aligned.
    fn is_whole(&self) -> bool {
        self.output.holds(self.block_origin, (W, H)) & self.output.is_aligned::<RUN>(0)
    }

    /// # Safety
    /// The fragment must be this wave's, and the tile [whole](Self::is_whole).
    unsafe fn update_whole(
        &mut self,
        (column, row): (usize, usize),
        sums: Accumulator,
        new: &mut impl FnMut(T, f32) -> T,
    ) {
        let ((left, top), (x, y)) = (self.origin(), lanes::first_run());
        for (run, sums) in sums.runs.iter().enumerate().take(matrix::runs()) {
            let (across, down) = lanes::run_offset(run);
            // SAFETY: the run exists, and is this lane's part of this wave's fragment. The rows
            // are aligned, and it starts at a multiple of its length.
            unsafe {
                // All fragments share the first address, and those of a row differ by constants.
                let first = self.output.at(left + x, top + y);
                let first = first.byte_add((row * SIZE + down) * self.output.pitch_bytes as usize);
                let first = first.add(column * SIZE + across);
                let old = wide::read::<T, RUN>(first);
                wide::write::<T, RUN>(first, array::from_fn(|index| new(old[index], sums[index])));
            }
        }
    }

    /// # Safety
    /// The fragment must be this wave's.
    unsafe fn update_at_edge(
        &mut self,
        (column, row): (usize, usize),
        sums: Accumulator,
        new: &mut impl FnMut(T, f32) -> T,
    ) {
        let (left, top) = self.origin();
        // A kernel has a copy of this for each fragment, so it stays a loop. Moving the sums
        // along keeps every index constant, and them in registers.
        let mut sums: [f32; RUN * MOST_RUNS] = bytemuck::cast(sums.runs);
        for index in sys::opaque_word(0)..(matrix::runs() * RUN) as u32 {
            let (x, y) = matrix::run_position(index as usize / RUN);
            let (x, y) = (
                left + column * SIZE + x + index as usize % RUN,
                top + row * SIZE + y,
            );
            if ((x as u32) < self.output.width) & ((y as u32) < self.output.height) {
                // SAFETY: the element exists, since a tile ends below 2^32, and is this lane's.
                unsafe { *self.output.at(x, y) = new(*self.output.at(x, y), sums[0]) };
            }
            sums = array::from_fn(|index| sums[(index + 1) % sums.len()]);
        }
    }
}

/// Calls `visit` with the first `columns` by `rows` of `sums`, at constant indices.
fn each<const COLUMNS: usize, const ROWS: usize>(
    sums: &[[Accumulator; COLUMNS]; ROWS],
    (columns, rows): (usize, usize),
    mut visit: impl FnMut((usize, usize), Accumulator),
) {
    unroll::<ROWS>(|row| {
        unroll::<COLUMNS>(|column| {
            if (column < columns) & (row < rows) {
                visit((column, row), sums[row][column]);
            }
        });
    });
}

impl<const W: usize, const H: usize> WaveTile<'_, f32, W, H> {
    /// Writes the elements of a fragment that exist. It panics if the fragment is not this wave's.
    #[doc(alias = "store_matrix_sync")]
    #[track_caller]
    pub fn store(&mut self, column: usize, row: usize, sums: Accumulator) {
        self.update(column, row, sums, |_, sum| sum);
    }

    /// Writes each of this wave's fragments, as [`update_all`](Self::update_all) would.
    #[track_caller]
    pub fn store_all<const COLUMNS: usize, const ROWS: usize>(
        &mut self,
        sums: &[[Accumulator; COLUMNS]; ROWS],
    ) {
        self.update_all(sums, |_, sum| sum);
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
            output: self.output.rows,
            block_origin: (x, y),
            wave: wave::index(),
            offset: WaveTile::<T, W, H>::offset_of(thread::index() / wave::size()),
            right: PhantomData,
        })
    }
}
