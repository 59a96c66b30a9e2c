//! How AMD's processors keep staged fragments.
//!
//! A lane needs elements that are neighbours along the summed axis, four or more at a time. So a
//! fragment holds such quads: first every line's quad 0, then every line's quad 1, and so on, where
//! a line is a row of `A` or a column of `B`. Sixteen lanes then read 128 adjacent bytes, which no
//! bank serves twice. LLVM pairs each read with the nearest other, which is then the one for the
//! next register. A copy goes through registers, where `B` is transposed.

use core::{array, mem::MaybeUninit};

use bytemuck::cast;

use super::{SIZE, Side, Staged, lanes};
use crate::{f16, sys, view::Pitched};

/// Two elements, or nothing in a piece that was not started.
pub(super) type Word = MaybeUninit<u32>;
type Quad = [Word; 2];

/// What a thread copies at once: 8 elements of a row of `A`, or 4 of each of 4 rows of `B`.
pub(super) type Piece = [Quad; 4];

pub(super) const NOT_STARTED: Piece = [[Word::uninit(); 2]; 4];
/// Whether a piece reaches the array with no help from [`Panel::finish`].
pub(super) const IS_ASYNC_COPY: bool = false;

/// An array in shared memory. Its pieces are disjoint, and cover it.
pub(super) struct Panel<S: Side, const W: usize, const H: usize>(
    pub(super) *mut [[Staged<S>; W]; H],
);

/// Wide accesses work at any address.
pub(super) fn can_start(_view: Pitched<f16>, _x: usize) -> bool {
    true
}

/// The compiler waits for a load where its register is first used. This keeps it from moving that
/// use up, ahead of the work that the load is meant to overlap.
pub(super) fn wait() {
    lanes::keep_order();
}

/// Does `work`, and then as [`wait`].
pub(super) fn wait_after<R>(work: impl FnOnce() -> R) -> R {
    let result = work();
    wait();
    result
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

    /// The quad of a fragment's `line` that holds step `k`, in a `column` and `row` of fragments.
    fn quad(&self, (column, row): (usize, usize), line: usize, k: usize) -> *mut Quad {
        // Neighbouring threads write pieces of one row of `A`. This moves them to different banks.
        let swizzle = if S::IS_LEFT {
            (column * 2 + k / 8) % 4 * 4
        } else {
            0
        };
        // Added in separate steps, a constant `column` or `row` becomes the instruction's immediate offset.
        let in_first = self
            .0
            .cast::<Quad>()
            .wrapping_add(k / 4 * SIZE + (line ^ swizzle));
        let in_row = in_first.cast::<[Staged<S>; W]>().wrapping_add(row);
        in_row.cast::<Staged<S>>().wrapping_add(column).cast()
    }

    /// The quad that holds the element in column `x` of row `y`, and its place there.
    fn locate(&self, x: usize, y: usize) -> (*mut Quad, usize) {
        let (line, k) = if S::IS_LEFT { (y, x) } else { (x, y) };
        (
            self.quad((x / SIZE, y / SIZE), line % SIZE, k % SIZE),
            k % 4,
        )
    }

    /// # Safety
    /// Row `y` of the piece must be at `row(y)`, and readable.
    pub(super) unsafe fn start(&self, _piece: usize, row: impl Fn(u32) -> *const f16) -> Piece {
        // SAFETY: by the caller's promise.
        unsafe {
            if S::IS_LEFT {
                let [low, high] = row(0).cast::<[Quad; 2]>().read_unaligned();
                [low, high, NOT_STARTED[2], NOT_STARTED[3]]
            } else {
                array::from_fn(|index| row(index as u32).cast::<Quad>().read_unaligned())
            }
        }
    }

    /// # Safety
    /// The piece must exist, and be this thread's to write. If it was not started, it must be
    /// written again before the array is read.
    pub(super) unsafe fn finish(&self, piece: usize, quads: Piece) {
        let (x, y) = Self::origin(piece);
        let first = self.locate(x, y).0;
        // SAFETY: these quads are the piece.
        unsafe {
            if S::IS_LEFT {
                first.write(quads[0]);
                first.add(SIZE).write(quads[1]);
            } else {
                first.cast::<Piece>().write(array::from_fn(|column| {
                    let word = |row: usize| quads[row][column / 2];
                    [0, 2].map(|row| lanes::pair_halves(word(row), word(row + 1), column % 2 == 1))
                }));
            }
        }
    }

    /// Writes `element(x, y)` to each element of a piece.
    ///
    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn fill(&self, piece: usize, element: impl Fn(usize, usize) -> f16) {
        let ((x, y), (width, height)) = (Self::origin(piece), Self::PIECE);
        // Only pieces that an edge cuts come here, so this stays a loop and takes few registers.
        for index in sys::opaque_word(0)..(width * height) as u32 {
            let (x, y) = (x + index as usize % width, y + index as usize / width);
            let (quad, place) = self.locate(x, y);
            // SAFETY: the element is part of the piece.
            unsafe { quad.cast::<f16>().add(place).write(element(x, y)) };
        }
    }

    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn clear(&self, piece: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.finish(piece, [[Word::new(0); 2]; 4]) };
    }

    /// # Safety
    /// The fragment must exist, and the array must be readable.
    pub(super) unsafe fn read(&self, column: usize, row: usize) -> [u32; lanes::MOST_WORDS] {
        // LLVM merges two reads into one instruction, whose immediate offsets reach only 2 KiB. With
        // the row in a register, it need not compute a new address for each pair beyond that.
        let row = if S::IS_LEFT || lanes::words() == 2 {
            row
        } else {
            lanes::in_register(row as u32) as usize
        };
        let mut quads = [[0; 2]; lanes::MOST_WORDS / 2];
        for (index, quad) in quads.iter_mut().enumerate().take(lanes::words() / 2) {
            let (line, k) = lanes::word_position::<S>(index / 2 * 4);
            let place = self
                .quad((column, row), line, k)
                .wrapping_add(index % 2 * SIZE);
            // SAFETY: the quad is part of the fragment.
            *quad = unsafe { place.cast::<[u32; 2]>().read() };
        }
        cast(quads)
    }
}
