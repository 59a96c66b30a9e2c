//! What a tile has published, and how that lies in its cells.
//!
//! A cell has a state above 32 bits of a value. One atomic access moves both, so no fence is needed.
//! A value of up to 32 bits has one cell, in which the running total replaces the tile's own. A
//! longer one cannot be replaced at a stroke, so each of the two has its own cells, and counts once
//! all of them are written.

use bytemuck::Pod;

use crate::atomic::Atomic;

/// How many cells a tile needs in a chain of totals of `T`: one for up to 32 bits, and otherwise
/// two for every 32 bits.
pub const fn cells_per_tile<T>() -> usize {
    match words::<T>() {
        ..=1 => 1,
        words => 2 * words,
    }
}

const fn words<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

const MISSING: u32 = 0;
/// The value is the tile's own total.
const TILE: u32 = 1;
/// The value is the total of the tile and all before it.
const RUNNING: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    state: u32,
    pub(super) value: T,
}

impl<T: Pod> Entry<T> {
    pub(super) fn tile(value: T) -> Self {
        Self { state: TILE, value }
    }

    pub(super) fn running(value: T) -> Self {
        Self {
            state: RUNNING,
            value,
        }
    }

    pub(super) fn is_missing(self) -> bool {
        self.state == MISSING
    }

    pub(super) fn is_running(self) -> bool {
        self.state == RUNNING
    }

    /// Reads a tile's cells.
    pub(super) fn read(cells: &[Atomic<u64>]) -> Self {
        let own = Self::read_words(cells);
        if const { words::<T>() <= 1 } {
            return own;
        }
        let running = Self::read_words(&cells[words::<T>()..]);
        if running.is_running() { running } else { own }
    }

    /// Its state is the least of its words'.
    fn read_words(cells: &[Atomic<u64>]) -> Self {
        let (mut state, mut value) = (u32::MAX, T::zeroed());
        for (word, cell) in cells[..words::<T>()].iter().enumerate() {
            let cell = cell.load();
            state = state.min((cell >> 32) as u32);
            let bytes = &mut bytemuck::bytes_of_mut(&mut value)[4 * word..];
            let len = bytes.len().min(4);
            bytes[..len].copy_from_slice(&cell.to_le_bytes()[..len]);
        }
        Self { state, value }
    }

    /// Has `put` write each of the tile's cells that this entry takes.
    pub(super) fn write(self, cells: &[Atomic<u64>], put: impl Fn(&Atomic<u64>, u64)) {
        let first = if self.is_running() {
            cells_per_tile::<T>() / 2
        } else {
            0
        };
        for word in 0..words::<T>() {
            let bytes = &bytemuck::bytes_of(&self.value)[4 * word..];
            let (len, mut cell) = (
                bytes.len().min(4),
                (u64::from(self.state) << 32).to_le_bytes(),
            );
            cell[..len].copy_from_slice(&bytes[..len]);
            put(&cells[first + word], u64::from_le_bytes(cell));
        }
    }
}
