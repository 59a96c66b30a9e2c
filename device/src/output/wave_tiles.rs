//! The layout of a 2-D output in matrix fragments, which belong to waves.

use bytemuck::{Pod, Zeroable};

use self::shape::Fragments;
use super::{Output2d, Shares2d};
use crate::{
    layout::{
        BlockShape, EdgeTest, Layout, Share,
        shape::{Unrolled, checked_side},
    },
    matrix::{
        self, Accumulator, SIZE,
        lanes::{self, MOST_RUNS, RUN},
    },
    sys, thread, unroll, wave,
};

/// The layout for [`matrix`] products. A block's tile is `W` elements wide and `H` high, both
/// multiples of 16, and each wave owns a rectangle of its fragments.
///
/// The tile is halved, down and across alternately, until each wave has a part or no side has an
/// even number of fragments. Waves that are left over own nothing. All of a block's threads iterate
/// together, so the loop may use barriers.
#[derive(Debug)]
pub enum WaveTiles<const W: usize, const H: usize> {}

impl<const W: usize, const H: usize> WaveTiles<W, H> {
    /// Into how many parts the tile is cut, across and down.
    fn parts(waves: usize) -> (usize, usize) {
        let halvings = waves.max(1).ilog2();
        let (most_across, most_down) = ((W / SIZE).trailing_zeros(), (H / SIZE).trailing_zeros());
        let down = halvings.div_ceil(2).min(most_down);
        let across = (halvings - down).min(most_across);
        (1 << across, 1 << (halvings - across).min(most_down))
    }

    /// How many columns and rows of fragments a part has.
    fn part_size() -> (usize, usize) {
        let (across, down) = Self::parts(wave::count());
        (W / SIZE / across, H / SIZE / down)
    }

    /// The column and row of fragments at which this wave's part starts.
    fn part_start() -> (usize, usize) {
        let (wave, (across, down)) = (thread::index() / wave::size(), Self::parts(wave::count()));
        let (columns, rows) = Self::part_size();
        (wave % across * columns, wave / across % down * rows)
    }

    /// How many columns and rows of fragments this wave owns.
    fn owned() -> (usize, usize) {
        let waves = wave::count();
        let (across, down) = Self::parts(waves);
        let is_left_over = waves > across * down && wave::index() >= across * down;
        (
            W / SIZE / across,
            if is_left_over { 0 } else { H / SIZE / down },
        )
    }
}

// SAFETY: the waves' parts divide the tile into whole fragments. `lanes` divides a fragment among
// the lanes of a whole wave, in runs that start at multiples of their length, and `origin` panics
// unless the waves are whole.
unsafe impl<const W: usize, const H: usize> Layout<2> for WaveTiles<W, H> {
    type Shape = Fragments<W, H, SIZE>;
    const EDGE_TEST: EdgeTest = EdgeTest::Tile;

    fn tile(_: BlockShape) -> [usize; 2] {
        [W, H]
    }

    fn origin() -> [usize; 2] {
        matrix::check_whole_waves();
        let ((column, row), (x, y)) = (Self::part_start(), lanes::first_run());
        [column * SIZE + x, row * SIZE + y]
    }

    fn offset(run: usize) -> [usize; 2] {
        let (column, row, run) = Self::Shape::locate(run);
        let (across, down) = lanes::run_offset(run);
        [column * SIZE + across, row * SIZE + down]
    }

    fn has(run: usize) -> bool {
        let (column, row, run) = Self::Shape::locate(run);
        let (columns, rows) = Self::owned();
        (column < columns) & (row < rows) & (run < matrix::runs())
    }
}

mod shape {
    /// The shape of a lane's runs in `W / UNIT` by `H / UNIT` fragments. It has the most runs that
    /// any wave size needs.
    #[derive(Debug)]
    pub enum Fragments<const W: usize, const H: usize, const UNIT: usize = 1> {}
}

impl<const W: usize, const H: usize, const UNIT: usize> Fragments<W, H, UNIT> {
    /// The number of the fragment's `run`.
    fn number((column, row, run): (usize, usize, usize)) -> usize {
        (row * (W / UNIT) + column) * MOST_RUNS + run
    }

    /// The fragment's column and row, and the run within it, that have this number.
    fn locate(number: usize) -> (usize, usize, usize) {
        let fragment = number / MOST_RUNS;
        let columns = W / UNIT;
        (fragment % columns, fragment / columns, number % MOST_RUNS)
    }
}

impl<const W: usize, const H: usize, const UNIT: usize> Unrolled for Fragments<W, H, UNIT> {
    const RUN: usize = RUN;
    const RUNS: usize = {
        assert!(
            checked_side(W).is_multiple_of(UNIT) && checked_side(H).is_multiple_of(UNIT),
            "the sides of `WaveTiles` are multiples of 16"
        );
        W / UNIT * (H / UNIT) * MOST_RUNS
    };
    type Run<T: Pod> = [T; RUN];

    fn each_run(mut body: impl FnMut(usize)) {
        const { assert!(UNIT == 1) };
        unroll::<H>(|row| {
            unroll::<W>(|column| unroll::<MOST_RUNS>(|run| body(Self::number((column, row, run)))));
        });
    }

    fn each_in_run(body: impl FnMut(usize)) {
        unroll::<RUN>(body);
    }
}

/// One wave's part of its block's tile. Its columns and rows count fragments from the
/// start of that part.
#[derive(Debug)]
pub struct WaveTile<'a, T, const W: usize, const H: usize> {
    share: Share<'a, T, WaveTiles<W, H>, 2>,
    offset: (usize, usize),
}

impl<T: Pod, const W: usize, const H: usize> WaveTile<'_, T, W, H> {
    /// The `(x, y)` of the first element of the block's tile.
    pub fn block_origin(&self) -> (usize, usize) {
        self.share.block_origin()
    }

    /// The `(x, y)` of the first element of this wave's part.
    pub fn origin(&self) -> (usize, usize) {
        let ((x, y), (column, row)) = (self.block_origin(), self.offset());
        (x + column * SIZE, y + row * SIZE)
    }

    /// The column and row of the block's tile, in fragments, at which this wave's part starts.
    pub fn offset(&self) -> (usize, usize) {
        self.offset
    }

    /// How many columns of fragments this wave owns.
    pub fn columns(&self) -> usize {
        WaveTiles::<W, H>::owned().0
    }

    /// How many rows of fragments this wave owns.
    pub fn rows(&self) -> usize {
        WaveTiles::<W, H>::owned().1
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
        let number = self.runs_of(column, row);
        let mut old = <[[T; RUN]; MOST_RUNS]>::zeroed();
        self.share.read::<Fragments<1, 1>>(&number, &mut old);
        self.share.write::<Fragments<1, 1>>(&number, |run, index| {
            new(old[run][index], sums.runs[run][index])
        });
    }

    /// Does an [`update`](Self::update) of each of this wave's fragments, with `sums[row][column]`.
    /// Further sums are ignored, so that one array serves every wave size, but it panics if there
    /// are too few.
    #[track_caller]
    pub fn update_all<const COLUMNS: usize, const ROWS: usize>(
        &mut self,
        sums: &[[Accumulator; COLUMNS]; ROWS],
        mut new: impl FnMut(T, f32) -> T,
    ) {
        self.check_enough(COLUMNS, ROWS);
        unroll::<ROWS>(|row| {
            unroll::<COLUMNS>(|column| {
                if self.owns(column, row) {
                    self.update(column, row, sums[row][column], &mut new);
                }
            });
        });
    }

    fn owns(&self, column: usize, row: usize) -> bool {
        (column < self.columns()) & (row < self.rows())
    }

    /// The layout's number for each run of a fragment.
    #[track_caller]
    fn runs_of(&self, column: usize, row: usize) -> impl Fn(usize) -> usize + use<T, W, H> {
        assert!(
            self.owns(column, row),
            "this wave does not own the fragment"
        );
        move |run| Fragments::<W, H, SIZE>::number((column, row, run))
    }

    #[track_caller]
    fn check_enough(&self, columns: usize, rows: usize) {
        assert!(
            (self.columns() <= columns) & (self.rows() <= rows),
            "this wave owns more fragments than there are sums"
        );
    }
}

impl<const W: usize, const H: usize> WaveTile<'_, f32, W, H> {
    /// Writes the elements of a fragment that exist. It panics if the fragment is not this wave's.
    #[doc(alias = "store_matrix_sync")]
    #[track_caller]
    pub fn store(&mut self, column: usize, row: usize, sums: Accumulator) {
        let number = self.runs_of(column, row);
        self.share
            .write::<Fragments<1, 1>>(number, |run, index| sums.runs[run][index]);
    }

    /// Writes each of this wave's fragments, as [`update_all`](Self::update_all) would. It tests
    /// for the output's edge only once.
    #[track_caller]
    pub fn store_all<const COLUMNS: usize, const ROWS: usize>(
        &mut self,
        sums: &[[Accumulator; COLUMNS]; ROWS],
    ) {
        self.check_enough(COLUMNS, ROWS);
        let locate = Fragments::<COLUMNS, ROWS>::locate;
        let number = |k| match locate(k) {
            // A column beyond the tile would be numbered as one of the next row.
            (column, ..) if column >= W / SIZE => usize::MAX,
            place => Fragments::<W, H, SIZE>::number(place),
        };
        self.share
            .write::<Fragments<COLUMNS, ROWS>>(number, |k, index| {
                let (column, row, run) = locate(k);
                sums[row][column].runs[run][index]
            });
    }
}

/// A wave's parts of a [`WaveTiles`] output.
#[derive(Debug)]
pub struct WaveTileIter<'a, T, const W: usize, const H: usize>(Shares2d<'a, T, WaveTiles<W, H>>);

impl<'a, T: Pod, const W: usize, const H: usize> IntoIterator for Output2d<'a, T, WaveTiles<W, H>> {
    type Item = WaveTile<'a, T, W, H>;
    type IntoIter = WaveTileIter<'a, T, W, H>;

    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        const { Fragments::<W, H, SIZE>::RUNS };
        matrix::check_whole_waves();
        WaveTileIter(Shares2d::new(self))
    }
}

impl<'a, T: Pod, const W: usize, const H: usize> Iterator for WaveTileIter<'a, T, W, H> {
    type Item = WaveTile<'a, T, W, H>;

    fn next(&mut self) -> Option<Self::Item> {
        let share = self.0.next()?;
        // Kernels add constants to the offset to index shared memory. If LLVM knew its low bits, it
        // would turn those additions into ORs, which cannot become part of an access's instruction.
        // The minimum changes nothing, but gives back the range that lets bounds checks fold.
        let hidden = |start: usize, most: usize| {
            sys::uniform(sys::opaque_word(start as u32)).min(most as u32) as usize
        };
        let (column, row) = WaveTiles::<W, H>::part_start();
        let (columns, rows) = WaveTiles::<W, H>::part_size();
        Some(WaveTile {
            share,
            offset: (
                hidden(column, W / SIZE - columns),
                hidden(row, H / SIZE - rows),
            ),
        })
    }
}
