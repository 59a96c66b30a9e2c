//! Handing running totals from block to block within one launch: decoupled look-back.
//!
//! The work is cut into numbered tiles. The block that has a tile [publishes](Relay::publish) its
//! total, and then [looks back](Relay::look_back) over the earlier tiles until it meets one that
//! already knows the total of all before it.
//!
//! No block depends on another. One that has waited about a thousand reads for a tile works out
//! that tile's total itself, with the `total_of` that it was given. So a launch ends, whatever the
//! grid's shape, whichever blocks the GPU starts first, and even if some of them panic.
//!
//! Nor does the result depend on them. It has the bits that a loop over the tiles' totals gives,
//! from the first to the last, so floats round the same way on every run.
//!
//! ```
//! # use redwave_device::{prelude::*, relay::Relay};
//! # redwave_device::kernels!(@unbuilt);
//! /// Finds where each row would start if the rows' non-zero elements were packed together.
//! #[kernel]
//! pub fn row_starts(matrix: View2d<f32>, starts: Output<u32, PerWave>, cells: Atomics<u64>) {
//!     let count = |y: usize| matrix[y].iter().filter(|&&x| x != 0.0).count() as u32;
//!     for (y, start) in starts {
//!         let (relay, total) = (Relay::new(cells, y, Sum), count(y));
//!         relay.publish(total);
//!         start.set(relay.look_back_as_wave(total, count));
//!     }
//! }
//! # fn main() {}
//! ```

mod entry;

use core::{array, marker::PhantomData};

use bytemuck::Pod;

use self::entry::Entry;
pub use self::entry::cells_per_tile;
use crate::{
    atomic::{Atomic, Atomics},
    operator::Operator,
    report, unroll, wave,
};

/// How many fruitless reads a look-back makes before it stops waiting. On a GPU they take hundreds
/// of microseconds, where a block that is running publishes within a few.
const MAX_POLLS: u32 = 1024;

/// How many cells a lone thread has in flight.
const BATCH: u32 = 4;

/// How many windows a wave keeps in registers on its way back, to combine them on its way forward.
/// It reads any others again.
const KEPT: usize = 4;

/// How many lanes' values a wave has in flight while it combines them in order.
const BROADCASTS: usize = 16;

/// The entries of consecutive tiles, one in each lane of a wave.
#[derive(Clone, Copy)]
struct Window<T> {
    value: T,
    /// The lanes whose value is a running total, as a ballot.
    running: u64,
}

impl<T: Pod> Window<T> {
    fn new(entry: Entry<T>) -> Self {
        Self {
            value: entry.value,
            running: wave::ballot(entry.is_running()),
        }
    }

    /// Whether this lane's value counts. A running total covers the tiles of the lanes before it.
    fn matters(self) -> bool {
        self.running >> wave::lane() <= 1
    }

    /// Carries a running total through the window, one tile after another. That is the window's
    /// own last one, or else `before`.
    fn fold<O: Operator<T>>(self, before: T) -> T {
        let (mut total, mut next) = match self.running.checked_ilog2() {
            Some(lane) => (
                wave::broadcast(self.value, lane as usize),
                lane as usize + 1,
            ),
            None => (before, 0),
        };
        let last = wave::last_lane();
        while next <= last {
            unroll::<BROADCASTS>(|_| {
                let value = wave::broadcast(self.value, next.min(last));
                if next <= last {
                    total = O::combine(total, value);
                }
                next += 1;
            });
        }
        total
    }
}

/// One tile's place in a chain of totals of the type `T`, which `O` combines.
///
/// The cells must be zero at the launch, and serve nothing else. Other contents give wrong totals,
/// but neither a hang nor an access out of bounds.
#[derive(Debug)]
pub struct Relay<'a, T, O> {
    /// It has the cells of place `tile * columns`.
    cells: &'a [Atomic<u64>],
    tile: u32,
    columns: usize,
    operator: O,
    totals: PhantomData<T>,
}

impl<'a, T: Pod, O: Operator<T>> Relay<'a, T, O> {
    /// The place of `tile` in a chain with [`cells_per_tile`] cells for each tile. It panics if there
    /// are too few.
    #[track_caller]
    pub fn new(cells: Atomics<'a, u64>, tile: usize, operator: O) -> Self {
        Self::in_column(cells, tile, 0, 1, operator)
    }

    /// The same in one of several chains, where each tile has a row of `columns` places. It panics
    /// if there is no such row or column.
    #[track_caller]
    pub fn in_column(
        cells: Atomics<'a, u64>,
        tile: usize,
        column: usize,
        columns: usize,
        operator: O,
    ) -> Self {
        const { assert!(size_of::<T>() > 0, "a relay cannot carry a zero-sized type") };
        report::check_index(column, columns);
        report::check_index(tile, cells.len() / cells_per_tile::<T>() / columns);
        report::check_index(tile, u32::MAX as usize);
        Self {
            // SAFETY: there is a whole row, which has this column.
            cells: unsafe { cells.0.get_unchecked(column * cells_per_tile::<T>()..) },
            tile: tile as u32,
            columns,
            operator,
            totals: PhantomData,
        }
    }

    /// Makes this tile's own total known. The sooner it is, the less later tiles wait.
    pub fn publish(&self, total: T) {
        Entry::tile(total).write(self.cells_of(self.tile), Atomic::store);
    }

    /// The total of all earlier tiles, which this thread finds alone. It passes that on, combined
    /// with this tile's `total`.
    ///
    /// `total_of(n)` must be what tile `n` publishes, to the bit: for floats, added in the same
    /// order. It is seldom called, and need not be fast. If it panics the launch still ends, but
    /// later tiles may get wrong totals.
    pub fn look_back(self, total: T, total_of: impl Fn(usize) -> T) -> T {
        let (mut before, mut end, mut polls_left) = (O::IDENTITY, self.tile, MAX_POLLS);
        loop {
            let entries: [Entry<T>; BATCH as usize] =
                array::from_fn(|back| self.read(end, back as u32 + 1));
            let (mut is_open, mut is_done) = (true, false);
            for entry in entries {
                is_open &= !is_done & !entry.is_missing();
                if is_open {
                    if O::IS_EXACT {
                        before = O::combine(entry.value, before);
                    }
                    is_done = entry.is_running();
                    end = end.wrapping_sub(1);
                }
            }
            if is_done {
                if !O::IS_EXACT {
                    before = self.fold_from(end.wrapping_add(1));
                }
                return self.pass_on(before, total);
            }
            if !is_open {
                if polls_left == 0 {
                    self.publish_for(end - 1, &total_of);
                }
                polls_left = polls_left.saturating_sub(1);
            }
        }
    }

    /// As [`look_back`](Self::look_back), where all of a wave's lanes have the same place and
    /// `total`, and read a tile each.
    ///
    /// They call `total_of` together and for the same tile, so it may use wave operations.
    pub fn look_back_as_wave(self, total: T, total_of: impl Fn(usize) -> T) -> T {
        let (mut end, mut polls_left) = (self.tile, MAX_POLLS);
        let (mut before, mut kept) = (O::IDENTITY, [O::IDENTITY; KEPT]);
        loop {
            let window = self.await_window(end, &mut polls_left, &total_of);
            if O::IS_EXACT {
                let value = if window.matters() {
                    window.value
                } else {
                    O::IDENTITY
                };
                before = O::combine(wave::reduce(value, self.operator), before);
            }
            if window.running != 0 {
                if !O::IS_EXACT {
                    before = self.fold_windows_from(end, window, kept);
                }
                return self.pass_on(before, total);
            }
            kept = array::from_fn(|index| index.checked_sub(1).map_or(window.value, |it| kept[it]));
            end = end.saturating_sub(lanes());
        }
    }

    /// Combines the tiles from `first` up to this one in order, onto the running total before them.
    /// None of them is missing.
    fn fold_from(&self, first: u32) -> T {
        (first..self.tile).fold(self.read(first, 1).value, |before, tile| {
            match self.read(tile + 1, 1) {
                entry if entry.is_running() => entry.value,
                entry => O::combine(before, entry.value),
            }
        })
    }

    /// The same for a wave, from the `window` before `end`, which has a running total. `kept` has
    /// this lane's values in the windows that follow it.
    fn fold_windows_from(&self, mut end: u32, mut window: Window<T>, mut kept: [T; KEPT]) -> T {
        let (mut before, mut folded) = (O::IDENTITY, 0);
        loop {
            before = window.fold::<O>(before);
            if end >= self.tile {
                return before;
            }
            end += lanes();
            window = if folded < KEPT {
                Window {
                    value: kept[0],
                    running: 0,
                }
            } else {
                Window::new(self.read_lanes_entry(end))
            };
            kept = array::from_fn(|index| kept[(index + 1) % KEPT]);
            folded += 1;
        }
    }

    /// The window of the tiles before `end`, once none that matters is missing.
    fn await_window(
        &self,
        end: u32,
        polls_left: &mut u32,
        total_of: impl Fn(usize) -> T,
    ) -> Window<T> {
        loop {
            let entry = self.read_lanes_entry(end);
            let window = Window::new(entry);
            let awaited = wave::ballot(window.matters() & entry.is_missing());
            let Some(lane) = awaited.checked_ilog2() else {
                return window;
            };
            if *polls_left == 0 {
                self.publish_for(end - (lanes() - lane), &total_of);
            }
            *polls_left = polls_left.saturating_sub(1);
        }
    }

    /// This lane's entry in the window of the tiles before `end`.
    fn read_lanes_entry(&self, end: u32) -> Entry<T> {
        self.read(end, lanes() - wave::lane() as u32)
    }

    /// The cells of a tile that is not after this one.
    fn cells_of(&self, tile: u32) -> &[Atomic<u64>] {
        let first = tile as usize * self.columns * cells_per_tile::<T>();
        // SAFETY: this tile's cells exist, and every caller names this tile or an earlier one.
        unsafe {
            self.cells
                .get_unchecked(first..first + cells_per_tile::<T>())
        }
    }

    /// The entry of the tile `back` before `end`. Before the first tile lies an empty running total.
    fn read(&self, end: u32, back: u32) -> Entry<T> {
        match end.checked_sub(back) {
            Some(tile) => Entry::read(self.cells_of(tile)),
            None => Entry::running(O::IDENTITY),
        }
    }

    /// Publishes for a tile that is late. If it has a running total by now, that stays.
    #[cold]
    fn publish_for(&self, tile: u32, total_of: impl Fn(usize) -> T) {
        Entry::tile(total_of(tile as usize)).write(self.cells_of(tile), |cell, word| {
            cell.fetch_max(word);
        });
    }

    fn pass_on(&self, before: T, total: T) -> T {
        Entry::running(O::combine(before, total)).write(self.cells_of(self.tile), Atomic::store);
        O::canonical(before)
    }
}

/// How many lanes this wave has, and so how many tiles a window.
fn lanes() -> u32 {
    wave::last_lane() as u32 + 1
}
