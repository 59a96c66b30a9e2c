//! How NVIDIA's processors keep a panel.
//!
//! It has the rows of its source, in pieces of 16 bytes, and is cut into columns of up to eight pieces.
//! A column's pieces change places in their rows, so that eight rows' lie in different banks. `cp.async`
//! copies them without registers, and `ldmatrix` and `wgmma` transpose as they read.

use core::array;

use super::{Raw, Source, patched};
use crate::{
    block,
    matrix::{SIZE, Side, each, fragment::Words},
    thread,
    view::Pitched,
    wave, wide,
};

/// Whether a copy reaches shared memory with no help from [`Raw::finish`].
pub(in crate::matrix) const IS_ASYNC_COPY: bool = true;
const PIECE_WIDTH: usize = 8;
/// How many pieces a thread loads at once, where it must go by elements.
const IN_FLIGHT: usize = 4;

type Piece = [u16; PIECE_WIDTH];

unsafe extern "C" {
    #[link_name = redwave_abi::symbol!(primitive matrix_is_global)]
    safe fn is_global(pointer: *const u16) -> bool;
    #[link_name = redwave_abi::symbol!(primitive matrix_start_copy)]
    fn start_copy(shared: *mut Piece, global: *const u16);
    /// Reads only so many `bytes`, and writes zeros for the rest.
    #[link_name = redwave_abi::symbol!(primitive matrix_start_short_copy)]
    fn start_short_copy(shared: *mut Piece, global: *const u16, bytes: u32);
    /// Makes a group of the copies that this thread has started since the last group.
    #[link_name = redwave_abi::symbol!(primitive matrix_group_copies)]
    pub(in crate::matrix) safe fn group_copies();
    /// Waits for all of this thread's groups but the latest `unfinished`, which is a constant.
    #[link_name = redwave_abi::symbol!(primitive matrix_wait_for_groups)]
    pub(in crate::matrix) safe fn wait_for_groups(unfinished: usize);
    #[link_name = redwave_abi::symbol!(primitive matrix_read)]
    fn read(words: &mut Words, shared: *const Piece, transpose: bool);
}

/// Whether `cp.async` can read its pieces.
fn is_aligned(matrix: Pitched<u16>) -> bool {
    is_global(matrix.first) & matrix.is_aligned::<PIECE_WIDTH>(0)
}

/// A copy that is under way needs no registers.
#[derive(Debug)]
pub(in crate::matrix) struct Started;

impl<S: Side, const IS_TRANSPOSED: bool> Raw<S, IS_TRANSPOSED> {
    fn pieces(self) -> usize {
        self.lines * self.depth / PIECE_WIDTH
    }

    /// The `(x, y)` at which a piece starts in the source. Pieces are numbered as they lie in the panel, but for their order in a row.
    fn origin(self, piece: usize) -> (usize, usize) {
        let (width, height) = self.stored();
        let (column, y) = patched(piece, width / PIECE_WIDTH, (8, height));
        (column * PIECE_WIDTH, y)
    }

    /// How many pieces wide a column is.
    fn period(self) -> usize {
        1 << ((self.stored().0 / PIECE_WIDTH) | 8).trailing_zeros()
    }

    /// Where a piece lies, given the `near` part of its number, which has the bits that the swizzle depends on.
    fn place(self, near: usize, far: usize) -> *mut Piece {
        // Added in separate steps, a thread's pieces share one address register, and differ only in their immediate offsets.
        let swizzled = near ^ (near / 8 % self.period());
        self.first
            .cast::<Piece>()
            .wrapping_add(swizzled)
            .wrapping_add(far)
    }

    /// The first of a matrix's panels of this shape.
    pub(in crate::matrix) fn source(self, matrix: Pitched<u16>, goes_down: bool) -> Source<u16> {
        Source::new(matrix, self.stored(), goes_down, is_aligned(matrix))
    }

    /// Starts to copy this thread's share of a panel, with zeros beyond the matrix's edges.
    ///
    /// # Safety
    /// `source` must be for this shape. It must be readable, and the panel valid for writing, until the copy has been waited for.
    pub(in crate::matrix) unsafe fn start(self, source: Source<u16>) -> Started {
        let (pieces, threads, pitch) = (self.pieces(), block::size(), source.matrix.pitch_bytes);
        // The address of a piece's source, and how many of its elements exist.
        let cut = |source: Pitched<u16>, near: usize, far: usize| {
            let (x, y) = self.origin(near);
            let (x, y) = (x + self.origin(far).0, y + self.origin(far).1);
            let len = source
                .width
                .saturating_sub(x as u32)
                .min(PIECE_WIDTH as u32);
            let row = source
                .first
                .wrapping_byte_add(y as u32 as usize * pitch as usize);
            (
                row.wrapping_add(x),
                if near + far < pieces && (y as u32) < source.height {
                    len
                } else {
                    0
                },
            )
        };
        // Where all are powers of two, each of a thread's pieces is as far from its first as any other thread's.
        let is_regular = threads >= 64 && (threads * pieces).is_power_of_two();
        if source.is_whole() {
            let offset = |piece: usize| {
                let (x, y) = self.origin(piece);
                (y as u32 * pitch + x as u32 * 2) as usize
            };
            for round in 0..pieces.div_ceil(threads) {
                let (own, earlier) = (thread::index(), round * threads);
                if own + earlier < pieces {
                    let (near, far) = if is_regular {
                        (own, earlier)
                    } else {
                        (own + earlier, 0)
                    };
                    // SAFETY: the piece is part of the panel, and its source is whole and aligned. The offsets have not wrapped.
                    unsafe {
                        start_copy(
                            self.place(near, far),
                            source.first().byte_add(offset(near)).byte_add(offset(far)),
                        )
                    };
                }
            }
        } else if !source.is_wanted() {
        } else if is_aligned(source.matrix) {
            // Only panels at an edge come here, so none of this should be hoisted into registers.
            let (own, rest) = (thread::unknown_index(), source.unknown_rest());
            for round in 0..pieces.div_ceil(threads) {
                let earlier = round * threads;
                if own + earlier < pieces {
                    let (near, far) = if is_regular {
                        (own, earlier)
                    } else {
                        (own + earlier, 0)
                    };
                    let (first, len) = cut(rest, near, far);
                    // SAFETY: the piece is part of the panel, and only elements that exist are read.
                    unsafe { start_short_copy(self.place(near, far), first, 2 * len) };
                }
            }
        } else {
            let (mut next, rest) = (thread::unknown_index() as u32, source.unknown_rest());
            while (next as usize) < pieces {
                let piece = |round: usize| (next + (round * threads) as u32) as usize;
                let mut loaded = [[0; PIECE_WIDTH]; IN_FLIGHT];
                each(IN_FLIGHT, |round| {
                    let (first, len) = cut(rest, piece(round), 0);
                    loaded[round] = array::from_fn(|x| {
                        if (x as u32) < len {
                            // SAFETY: the element exists.
                            unsafe { *first.add(x) }
                        } else {
                            0
                        }
                    });
                });
                each(IN_FLIGHT, |round| {
                    if piece(round) < pieces {
                        // SAFETY: the piece is part of the panel, and aligned.
                        unsafe { wide::write(self.place(piece(round), 0), loaded[round]) };
                    }
                });
                next += (IN_FLIGHT * threads) as u32;
            }
        }
        Started
    }

    /// # Safety
    /// Nothing is left to do here.
    pub(in crate::matrix) unsafe fn finish(self, _: Started) {}

    /// The fragment whose lines start at `16 * (first + index)`, and whose steps at `16 * step`.
    ///
    /// # Safety
    /// The fragment must exist, the panel be valid for reading, and the wave whole.
    pub(in crate::matrix) unsafe fn read(
        self,
        (first, index): (usize, usize),
        step: usize,
    ) -> Words {
        let (column, row) = if Self::ROWS_ARE_LINES {
            (step, first + index)
        } else {
            (first + index, step)
        };
        let (x, period) = (column * 2 + wave::lane() / SIZE, self.period());
        let far = (column * 2 / period * self.stored().1 + row * SIZE) * period;
        let place = self.place(wave::lane() % SIZE * period + x % period, far);
        let mut words = Words::default();
        // SAFETY: each lane names a piece of the fragment.
        unsafe { read(&mut words, place, !Self::ROWS_ARE_LINES) };
        if IS_TRANSPOSED {
            words.swap(1, 2);
        }
        words
    }
}
