//! A part of an operand in shared memory, in the order that the processor reads fastest.
//!
//! A *line* is a row of `A` or a column of `B`, and its elements are *steps* of the sum. The block
//! copies a panel in *pieces*, which are disjoint and cover it. Each is one thread's.

#[cfg_attr(not(target_arch = "nvptx64"), path = "panel/amd.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "panel/nvidia.rs")]
mod vendor;

use core::marker::PhantomData;

pub(super) use self::vendor::{IS_ASYNC_COPY, Started, group_copies, wait_for_groups};
use super::Side;

/// A panel of side `S`, whose source is stored as it is or transposed. Both sizes are multiples of 16,
/// and constants in the compiled kernel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Raw<S, const IS_TRANSPOSED: bool> {
    pub(super) first: *mut u8,
    pub(super) lines: usize,
    pub(super) depth: usize,
    side: PhantomData<S>,
}

impl<S: Side, const IS_TRANSPOSED: bool> Raw<S, IS_TRANSPOSED> {
    /// Whether the rows of the source are lines.
    pub(super) const ROWS_ARE_LINES: bool = S::IS_LEFT != IS_TRANSPOSED;

    pub(super) fn new(first: *mut u8, lines: usize, depth: usize) -> Self {
        Self {
            first,
            lines,
            depth,
            side: PhantomData,
        }
    }

    /// Its width and height in the source.
    pub(super) fn stored(self) -> (usize, usize) {
        match Self::ROWS_ARE_LINES {
            true => (self.depth, self.lines),
            false => (self.lines, self.depth),
        }
    }
}

/// The column and row of a piece, where a row has `across`. Consecutive numbers fill a patch of at
/// most `wide` by `high` pieces, both powers of two, whose writes then meet in no bank.
pub(super) fn patched(piece: usize, across: usize, (wide, high): (usize, usize)) -> (usize, usize) {
    let wide = 1 << (across | wide).trailing_zeros();
    let (patch, patches) = (piece / (wide * high), across / wide);
    (
        patch % patches * wide + piece % wide,
        patch / patches * high + piece / wide % high,
    )
}
