//! Matrix transposition.
//!
//! A block reads a tile by rows into shared memory, and writes it by columns. The tile has the
//! matrix's own proportions where that is narrow or flat, so its threads stay busy.
//!
//! Large matrices of 4-byte elements have a faster way, if their rows allow 16-byte accesses: each
//! thread transposes a square of 4 by 4 in its registers, with no barrier.

use core::array;

use redwave_device::{prelude::*, unroll};

use crate::{
    exchange::{self, Exchange},
    tile::{Wide, checked_size, clamp},
};

const THREADS: usize = 256;
const BANKS: usize = 32;

/// Sets the rows of `transposed` to the columns of `matrix`.
///
/// | Declaration | Method |
/// |---|---|
/// | `transpose!(name = T)` | `name(stream, matrix, transposed)` |
#[macro_export]
macro_rules! transpose {
    (@ $head:tt [$T:ty] -> $Same:ty;) => {
        $crate::__method! { $head
            transpose::run(matrix: impl $crate::__private::Read2d<$T>, transposed: impl $crate::__private::Write2d<$T>)
            {
                tiles: __file::TransposeTiles<$T, { __file::items::<$T>() }, { __file::wides::<$T>() }>,
                squares: __file::TransposeSquares<$T>,
            }
        }
    };
    ($(#[$doc:meta])* $vis:vis $name:ident = $T:ty) => { $crate::__declare!(transpose $(#[$doc])* $vis $name = $T); };
}

/// How many elements a thread has, which is a power of two.
pub const fn items<T>() -> usize {
    1 << clamp(128 / checked_size::<T>(), 1, 16).ilog2()
}

/// A tile, and its padding.
pub const fn wides<T>() -> usize {
    let tile = THREADS * items::<T>();
    exchange::wides::<T>(tile + tile / BANKS + BANKS)
}

/// A tile is `1 << width_bits` wide, and the grid has `across` of them in each row of tiles.
#[kernel(block = THREADS, template)]
pub fn transpose_tiles<T: Pod, const N: usize, const WIDES: usize>(
    matrix: View2d<T>,
    transposed: Output2d<T, Scatter>,
    width_bits: u32,
    across: u32,
    staging: Shared<[Wide; WIDES]>,
) {
    let height_bits = (THREADS * N).ilog2() - width_bits;
    let (tile, across) = (block::index() as u32, across.max(1));
    let (left, top) = (
        (tile % across) << width_bits,
        (tile / across) << height_bits,
    );
    let (last_x, last_y) = (matrix.width() as u32 - 1, matrix.height() as u32 - 1);
    let own = |k: usize| (k * THREADS + thread::index()) as u32;
    // A position along the rows of a tile that is `1 << bits` wide, as its column and its row.
    let split = |position: u32, bits: u32| (position & ((1 << bits) - 1), position >> bits);

    let mut items = [T::zeroed(); N];
    unroll::<N>(|k| {
        let (x, y) = split(own(k), width_bits);
        let (x, y) = ((left + x).min(last_x), (top + y).min(last_y));
        items[k] = matrix
            .get(x as usize, y as usize)
            .copied()
            .unwrap_or(T::zeroed());
    });

    // The padding puts the elements that a wave reads from several rows in different banks.
    let (bank_bits, exchange) = (BANKS.ilog2(), Exchange::new(staging));
    let staged = exchange.array(0, WIDES * size_of::<Wide>() / size_of::<T>());
    let at = |position: u32| {
        staged.at(position
            + (position >> width_bits.max(bank_bits) << bank_bits.saturating_sub(height_bits)))
    };
    unroll::<N>(|k| at(own(k)).set(items[k]));
    exchange.sync();

    unroll::<N>(|k| {
        let (y, x) = split(own(k), height_bits);
        let element = at((y << width_bits) + x).get();
        if let Some(cell) = transposed
            .row((left + x) as usize)
            .and_then(|row| row.get((top + y) as usize))
        {
            cell.set(element);
        }
    });
}

/// Neighbouring blocks write neighbouring columns, so their writes join up into long rows, but their
/// reads do not. A block's tile of the output is therefore tall and narrow, which gives it long rows
/// of the input.
#[kernel(block = (4, 32), template)]
pub fn transpose_squares<T: Pod>(matrix: View2d<T>, transposed: Output2d<T, Tiles<4, 4>>) {
    if const { size_of::<T>() == 4 } {
        for mut tile in transposed {
            let (x, y) = tile.origin();
            let square: [[T; 4]; 4] = matrix.window_or(y, x, T::zeroed());
            tile.store(array::from_fn(|column| square.map(|row| row[column])));
        }
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read2d, Write2d},
    };

    use super::*;
    use crate::{Result, error::check_shape, launch};

    /// The shortest side with which most squares are whole.
    const LEAST_FOR_SQUARES: usize = 128;

    pub fn run<T: Pod, F, const N: usize, const WIDES: usize>(
        (tiles, squares): &(TransposeTiles<T, N, WIDES>, TransposeSquares<T>),
        stream: &Stream,
        _: F,
        matrix: impl Read2d<T>,
        transposed: impl Write2d<T>,
    ) -> Result {
        let (width, height) = (matrix.width(), matrix.height());
        check_shape(
            "transposed",
            (transposed.width(), transposed.height()),
            (height, width),
        )?;
        let is_wide = |view: redwave::View2d<'_, T>| {
            !launch::is_nvidia(stream) || (view.as_ptr().addr() | view.pitch()).is_multiple_of(16)
        };
        if size_of::<T>() == 4
            && width.min(height) >= LEAST_FOR_SQUARES
            && is_wide(matrix.view())
            && is_wide(transposed.view())
        {
            return Ok(squares.launch(stream, Grid::auto(), matrix, transposed)?);
        }
        let (bits, bits_of) = ((THREADS * N).ilog2(), |side: usize| {
            side.next_power_of_two().ilog2()
        });
        let width_bits = (bits / 2)
            .max(bits.saturating_sub(bits_of(height)))
            .min(bits_of(width));
        let (across, down) = (
            width.div_ceil(1 << width_bits),
            height.div_ceil(1 << (bits - width_bits)),
        );
        Ok(tiles.launch(
            stream,
            Grid::blocks(across * down),
            matrix,
            transposed,
            width_bits,
            across as u32,
        )?)
    }
}
