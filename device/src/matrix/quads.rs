//! How AMD's processors keep staged fragments.
//!
//! A lane needs elements that are neighbours along the summed axis, four or more at a time. So the
//! array holds such quads: first every line's quad 0, then every line's quad 1, and so on, where a
//! line is a row of `A` or a column of `B`. Sixteen lanes then read 128 adjacent bytes, which no
//! bank serves twice. A copy goes through registers, where `B` is transposed.

use core::array;

use bytemuck::cast;

use super::{SIZE, Side, Staged, lanes};
use crate::{f16, view::Pitched, wide};

type Quad = [u32; 2];

/// What a thread copies at once: 8 elements of a row of `A`, or 4 of each of 4 rows of `B`.
pub(super) type Piece = [Quad; 4];

/// An array in shared memory. Its pieces are disjoint, and cover it.
pub(super) struct Panel<S: Side, const W: usize, const H: usize>(
    pub(super) *mut [[Staged<S>; W]; H],
);

/// Wide accesses work at any address.
pub(super) fn can_start(_source: Pitched<f16>) -> bool {
    true
}

/// The compiler waits for a register where it is used.
pub(super) fn wait() {}

/// As [`wait`].
pub(super) fn wait_after<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl<S: Side, const W: usize, const H: usize> Panel<S, W, H> {
    pub(super) const PIECES: usize = W * H * SIZE * SIZE / (Self::PIECE.0 * Self::PIECE.1);
    /// A piece's width and height.
    pub(super) const PIECE: (usize, usize) = if S::IS_LEFT { (8, 1) } else { (4, 4) };

    /// The `(x, y)` at which a piece starts.
    pub(super) fn origin(piece: usize) -> (usize, usize) {
        let (width, height) = Self::PIECE;
        let across = W * SIZE / width;
        (piece % across * width, piece / across * height)
    }

    /// The quad of a fragment's `line` that holds step `k` of the sum.
    fn quad(&self, fragment: usize, line: usize, k: usize) -> *mut Quad {
        let (lines, line) = if S::IS_LEFT {
            // Neighbouring threads write pieces of one row. This moves them to different banks.
            (H * SIZE, line ^ (k / 8 % 4 * 4))
        } else {
            (W * SIZE, line)
        };
        let quads = self.0.cast::<Quad>();
        quads.wrapping_add(k / 4 * lines + fragment * SIZE + line)
    }

    /// # Safety
    /// The piece must exist, and all of it must be in `source`, which is readable.
    pub(super) unsafe fn start(&self, piece: usize, source: Pitched<f16>) -> Piece {
        let (x, y) = Self::origin(piece);
        // SAFETY: by the caller's promise.
        unsafe {
            if S::IS_LEFT {
                let [low, high] = source.at(x, y).cast::<[Quad; 2]>().read_unaligned();
                [low, high, [0; 2], [0; 2]]
            } else {
                let (first, pitch) = (source.at(x, y).cast::<Quad>(), source.pitch_bytes as usize);
                array::from_fn(|row| first.byte_add(row * pitch).read_unaligned())
            }
        }
    }

    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn finish(&self, piece: usize, quads: Piece) {
        let (x, y) = Self::origin(piece);
        if S::IS_LEFT {
            for (k, quad) in [(x, quads[0]), (x + 4, quads[1])] {
                // SAFETY: the quad is part of the piece.
                unsafe { self.quad(y / SIZE, y % SIZE, k).write(quad) };
            }
        } else {
            let columns: Piece = array::from_fn(|column| {
                let element = |row: usize| quads[row][column / 2] >> (column % 2 * 16) & 0xffff;
                [element(0) | element(1) << 16, element(2) | element(3) << 16]
            });
            // SAFETY: these four adjacent quads are the piece.
            unsafe { self.quad(0, x, y).cast::<Piece>().write(columns) };
        }
    }

    /// Writes `element(x, y)` to each element of a piece.
    ///
    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn fill(&self, piece: usize, element: impl Fn(usize, usize) -> f16) {
        let ((x, y), (width, height)) = (Self::origin(piece), Self::PIECE);
        // Only pieces that an edge cuts come here, so this stays a loop and takes few registers.
        for index in wide::rarely(0) as u32..(width * height) as u32 {
            let (x, y) = (x + index as usize % width, y + index as usize / width);
            let (line, k) = if S::IS_LEFT { (y, x) } else { (x, y) };
            let quad = self.quad(line / SIZE, line % SIZE, k).cast::<f16>();
            // SAFETY: the element is part of the piece.
            unsafe { quad.add(k % 4).write(element(x, y)) };
        }
    }

    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn clear(&self, piece: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.finish(piece, Piece::default()) };
    }

    /// # Safety
    /// The fragment must exist, and the array must be readable.
    pub(super) unsafe fn read(&self, column: usize, row: usize) -> [u32; lanes::MOST_WORDS] {
        let (fragment, depth) = if S::IS_LEFT {
            (row, column)
        } else {
            (column, row)
        };
        let mut quads = [[0; 2]; lanes::MOST_WORDS / 2];
        for (index, quad) in quads.iter_mut().enumerate().take(lanes::words() / 2) {
            let (line, k) = lanes::word_position::<S>(index * 2);
            // SAFETY: the quad is part of the fragment.
            *quad = unsafe { self.quad(fragment, line, depth * SIZE + k).read() };
        }
        cast(quads)
    }
}
