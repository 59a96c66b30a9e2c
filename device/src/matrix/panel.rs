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
use crate::{sys, view::Pitched};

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

/// A matrix as a series of panels, and one of those.
///
/// The whole ones are counted beforehand, so that a round needs one comparison to take the fast way.
#[derive(Debug)]
pub(super) struct Source<T> {
    pub(super) matrix: Pitched<T>,
    /// How far to the right, or else how far down, each panel is from the last.
    step: (u32, u32),
    /// How many panels are whole, and can be copied the fast way.
    pub(super) whole: u32,
    number: u32,
    need: Need,
}

/// What a pipeline knows of the panel that it asks for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Need {
    Whole,
    Wanted,
    /// It is beyond the last round, and so not whole.
    Unwanted,
}

impl<T> Clone for Source<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Source<T> {}

impl<T> Source<T> {
    /// The first panel, of this width and height. Whether they go the fast way, if they are whole, is `is_fit`.
    pub(super) fn new(
        matrix: Pitched<T>,
        (width, height): (usize, usize),
        goes_down: bool,
        is_fit: bool,
    ) -> Self {
        let (step, whole) = match goes_down {
            true => ((0, height as u32), matrix.height / height as u32),
            false => ((width as u32, 0), matrix.width / width as u32),
        };
        // The fast way has offsets of 32 bits.
        let is_fit = is_fit
            & matrix.holds((0, 0), (width, height))
            & (matrix.pitch_bytes <= u32::MAX / height as u32);
        Self {
            matrix,
            step,
            whole: if is_fit { whole } else { 0 },
            number: 0,
            need: Need::Wanted,
        }
    }

    /// Another panel, of which `need` must be true.
    pub(super) fn nth(self, number: u32, need: Need) -> Self {
        Self {
            number,
            need,
            ..self
        }
    }

    pub(super) fn is_wanted(self) -> bool {
        self.need != Need::Unwanted
    }

    pub(super) fn is_whole(self) -> bool {
        self.need == Need::Whole || self.number < self.whole
    }

    /// The address of its first element, if it has one.
    pub(super) fn first(self) -> *mut T {
        let step = self.step.0 as usize * size_of::<T>()
            + self.step.1 as usize * self.matrix.pitch_bytes as usize;
        self.matrix
            .first
            .wrapping_byte_add(self.number as usize * step)
    }

    /// The matrix from this panel on.
    pub(super) fn rest(self) -> Pitched<T> {
        self.matrix.from(
            self.number as usize * self.step.0 as usize,
            self.number as usize * self.step.1 as usize,
        )
    }

    /// The same for a cold branch, whose addresses would otherwise be counted up in every round.
    pub(super) fn unknown_rest(self) -> Pitched<T> {
        self.nth(sys::opaque_word(self.number), self.need).rest()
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
