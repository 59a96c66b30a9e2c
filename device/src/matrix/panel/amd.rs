//! How AMD's processors keep a panel.
//!
//! A lane reads a *unit* of consecutive steps at once: eight in a wave of 32, and four in one of 64. A
//! panel holds every line's unit 0, then every line's unit 1, and so on. Lines change places within
//! a fragment, so that neither reads nor writes meet in a bank. A copy goes through registers, where
//! it is transposed if need be.

use core::mem::MaybeUninit;

use super::{Raw, Source, patched};
use crate::{
    block,
    matrix::{SIZE, Side, each, fragment::Words, lanes, workspace},
    sys, thread,
    view::Pitched,
    wave,
};

/// Whether a copy reaches shared memory with no help from [`Raw::finish`].
pub(in crate::matrix) const IS_ASYNC_COPY: bool = false;
/// How many rows of pieces a thread can have under way.
const IN_FLIGHT: usize = 8;
const PIECE_WIDTH: usize = 8;

/// Two elements, or nothing in a piece that was not loaded.
type Word = MaybeUninit<u32>;
/// One row of a piece.
type Row = [Word; PIECE_WIDTH / 2];

#[cfg(gpu)]
unsafe extern "C" {
    /// The low or the high halves of two words, in one.
    #[link_name = redwave_abi::symbol!(primitive matrix_pair_halves)]
    safe fn pair_halves(first: Word, second: Word, high: bool) -> Word;
}

#[cfg(not(gpu))]
fn pair_halves(_first: Word, _second: Word, _high: bool) -> Word {
    unreachable!("the host has no shared memory")
}

/// A thread's share of a copy that is under way.
#[derive(Debug)]
pub(in crate::matrix) struct Started {
    source: Source<u16>,
    /// It has those of the pieces that are whole, if they [are loaded](Raw::is_loaded).
    rows: [Row; IN_FLIGHT],
}

/// The compiler keeps track of loads into registers by itself.
pub(in crate::matrix) fn group_copies() {}

/// It waits for one where its register is first used. This keeps it from moving that use up, ahead of
/// the work that the load is meant to overlap.
pub(in crate::matrix) fn wait_for_groups(_unfinished: usize) {
    sys::keep_order();
}

fn unit() -> usize {
    if wave::size() == 64 { 4 } else { 8 }
}

impl<S: Side, const IS_TRANSPOSED: bool> Raw<S, IS_TRANSPOSED> {
    const PIECE_HEIGHT: usize = if Self::ROWS_ARE_LINES { 1 } else { 4 };

    fn pieces(self) -> usize {
        self.lines * self.depth / (PIECE_WIDTH * Self::PIECE_HEIGHT)
    }

    /// The `(x, y)` at which a piece starts in the source.
    fn origin(self, piece: usize) -> (usize, usize) {
        let patch = if Self::ROWS_ARE_LINES { (4, 4) } else { (8, 2) };
        let (column, row) = patched(piece, self.stored().0 / PIECE_WIDTH, patch);
        (column * PIECE_WIDTH, row * Self::PIECE_HEIGHT)
    }

    /// Calls `body` with the first of its rows in [`Started`] for each piece of the `thread`, and with its origin.
    /// A constant part of `y` comes apart from that, so that the pieces can share their registers for addresses.
    fn each_piece(self, thread: usize, mut body: impl FnMut(usize, (usize, usize), usize)) {
        let is_regular = block::size().is_multiple_of(self.stored().0 / PIECE_WIDTH * 4);
        each(IN_FLIGHT / Self::PIECE_HEIGHT, |round| {
            let earlier = round * block::size();
            if earlier + thread < self.pieces() {
                let (origin, lower) = match is_regular {
                    true => (self.origin(thread), self.origin(earlier).1),
                    false => (self.origin(earlier + thread), 0),
                };
                body(round * Self::PIECE_HEIGHT, origin, lower);
            }
        });
    }

    /// How many bytes into the panel step `k` of a line would be without a swizzle. Two such offsets add up.
    fn plain_offset(self, line: usize, k: usize) -> usize {
        2 * ((k / unit() * self.lines + line) * unit() + k % unit())
    }

    /// What the offset of step `k` of a line is XORed with. It repeats after 64 lines and 32 steps.
    fn swizzle(self, line: usize, k: usize) -> usize {
        let (octet, quad) = (line / 8, k / 4);
        // This keeps apart the two units that gfx950's 64 banks serve at once.
        let of_odd_quad = if self.lines.is_multiple_of(32) {
            quad % 2 * 16
        } else {
            0
        };
        let lines = match (unit(), Self::ROWS_ARE_LINES) {
            (4, true) => (k / 8 % 4 * 4) ^ of_odd_quad,
            (4, false) => (octet / 2 % 4 + quad % 2 * 4) ^ of_odd_quad,
            (_, true) => (k / 8 % 4 * 2) ^ (octet % 2 * 4),
            (_, false) => octet / 2 % 4 + octet % 2 * 4,
        };
        self.plain_offset(lines, 0)
    }

    fn offset(self, line: usize, k: usize) -> usize {
        self.plain_offset(0, k) + (self.plain_offset(line, 0) ^ self.swizzle(line, k))
    }

    fn fits_in_registers(self) -> bool {
        self.pieces() * Self::PIECE_HEIGHT <= IN_FLIGHT * block::size()
    }

    /// The first of a matrix's panels of this shape.
    pub(in crate::matrix) fn source(self, matrix: Pitched<u16>, goes_down: bool) -> Source<u16> {
        Source::new(matrix, self.stored(), goes_down, self.fits_in_registers())
    }

    /// Whether a copy that is under way has the whole pieces of a panel that an edge cuts.
    fn is_loaded(self, rest: Pitched<u16>) -> bool {
        rest.holds((0, 0), (PIECE_WIDTH, Self::PIECE_HEIGHT))
            & (rest.pitch_bytes <= u32::MAX / self.stored().1 as u32)
            & self.fits_in_registers()
    }

    /// Starts to copy this thread's share of a panel.
    ///
    /// # Safety
    /// `source` must be for this shape, and readable until the copy is finished.
    pub(in crate::matrix) unsafe fn start(self, source: Source<u16>) -> Started {
        let (piece, pitch) = ((PIECE_WIDTH, Self::PIECE_HEIGHT), source.matrix.pitch_bytes);
        let (mut rows, mut offsets) = (
            [[Word::uninit(); PIECE_WIDTH / 2]; IN_FLIGHT],
            [0; IN_FLIGHT],
        );
        // The base address is scalar, and each lane adds a 32-bit offset. If LLVM hoisted the offsets
        // out of the caller's loop it would widen them to 64 bits, which takes twice the registers.
        self.each_piece(thread::index(), |row, (x, y), lower| {
            let near = sys::opaque_word((y as u32).wrapping_mul(pitch).wrapping_add(x as u32 * 2));
            offsets[row] = near.wrapping_add((lower as u32).wrapping_mul(pitch));
        });
        let is_loaded = source.is_whole() || {
            core::hint::cold_path();
            // The first piece stands in for those that an edge cuts, so that the others still overlap the products.
            self.each_piece(thread::unknown_index(), |row, (x, y), lower| {
                offsets[row] = if source.rest().holds((x, y + lower), piece) {
                    offsets[row]
                } else {
                    0
                };
            });
            source.is_wanted() & self.is_loaded(source.rest())
        };
        if is_loaded {
            self.each_piece(thread::index(), |row, _, _| {
                each(Self::PIECE_HEIGHT, |down| {
                    // SAFETY: the offset is that of a row of a whole piece, and has not wrapped.
                    let first = unsafe {
                        source
                            .first()
                            .byte_add((offsets[row] + down as u32 * pitch) as usize)
                    };
                    // By words, since LLVM leaves in memory an array that is only ever copied whole.
                    each(PIECE_WIDTH / 2, |word| {
                        rows[row + down][word] =
                            // SAFETY: the word is in that row.
                            unsafe { first.cast::<Word>().add(word).read_unaligned() }
                    });
                });
            });
        }
        Started { source, rows }
    }

    /// Writes this thread's share, with zeros beyond the source's edges.
    ///
    /// # Safety
    /// The panel must be valid for writing. If the copy was not wanted, it must not be read.
    pub(in crate::matrix) unsafe fn finish(self, Started { source, rows }: Started) {
        // This is done even for pieces that were not loaded. Behind a branch, the compiler could not
        // tell that their loads are over, and would make the next copy wait for them.
        // SAFETY: each piece is part of the panel, and is written again below if it was not loaded.
        self.each_piece(thread::index(), |row, origin, lower| unsafe {
            self.write(origin, lower, |down| rows[row + down])
        });
        if source.is_whole() || !source.is_wanted() {
            return;
        }
        core::hint::cold_path();
        let source = source.unknown_rest();
        // Only panels at an edge come here, so these stay loops and take few registers.
        let mut piece = thread::unknown_index() as u32;
        while (piece as usize) < self.pieces() {
            let (x, y) = self.origin(piece as usize);
            if !(self.is_loaded(source) & source.holds((x, y), (PIECE_WIDTH, Self::PIECE_HEIGHT))) {
                for down in sys::opaque_word(0)..Self::PIECE_HEIGHT as u32 {
                    // SAFETY: the row is part of the piece, and the source is readable.
                    unsafe { self.copy_row(source, x, y + down as usize) };
                }
            }
            piece += block::size() as u32;
        }
    }

    /// # Safety
    /// The piece at `(x, y + lower)` must exist, and the panel be valid for writing.
    unsafe fn write(self, (x, y): (usize, usize), lower: usize, row: impl Fn(usize) -> Row) {
        #[repr(C, align(8))]
        struct Quad([Word; 2]);
        #[repr(C, align(16))]
        struct Octet(Row);

        // The swizzle repeats, so most of `lower` can become the instruction's immediate offset.
        let (y, lower) = (y + lower % 32, lower / 32 * 32);
        // SAFETY: these are the piece's units or halves of units, which are aligned.
        unsafe {
            if !Self::ROWS_ARE_LINES {
                // Worked out anew each time, the eight addresses take one register.
                let offset = sys::opaque_word(self.offset(x, y) as u32);
                each(PIECE_WIDTH, |across| {
                    let pair = |down: usize| {
                        pair_halves(
                            row(down)[across / 2],
                            row(down + 1)[across / 2],
                            across % 2 == 1,
                        )
                    };
                    let place = self
                        .first
                        .add((offset ^ self.plain_offset(across, 0) as u32) as usize);
                    place
                        .add(self.plain_offset(0, lower))
                        .cast::<Quad>()
                        .write(Quad([pair(0), pair(2)]));
                });
                return;
            }
            let place = |k: usize| {
                self.first
                    .add(self.offset(y, k))
                    .add(self.plain_offset(lower, 0))
            };
            let [a, b, c, d] = row(0);
            if unit() == PIECE_WIDTH {
                place(x).cast::<Octet>().write(Octet([a, b, c, d]));
            } else {
                place(x).cast::<Quad>().write(Quad([a, b]));
                place(x + 4).cast::<Quad>().write(Quad([c, d]));
            }
        }
    }

    /// Copies the row of a piece that starts at `(x, y)`, an element at a time.
    ///
    /// # Safety
    /// That row must be in the panel, which must be valid for writing, and `source` must be readable.
    unsafe fn copy_row(self, source: Pitched<u16>, x: usize, y: usize) {
        let (rest, mut row) = (source.from(x, y), [0; PIECE_WIDTH]);
        let len = if rest.height > 0 { rest.width } else { 0 };
        each(PIECE_WIDTH, |across| {
            if (across as u32) < len {
                // SAFETY: the element exists.
                row[across] = unsafe { *rest.first.add(across) };
            }
        });
        let first = if Self::ROWS_ARE_LINES {
            [x, x + 4].map(|k| self.offset(y, k))
        } else {
            [self.offset(x, y); 2]
        };
        each(PIECE_WIDTH, |across| {
            let offset = match Self::ROWS_ARE_LINES {
                true => first[across / 4] + across % 4 * 2,
                false => first[0] ^ self.plain_offset(across, 0),
            };
            // SAFETY: the element is part of the row.
            unsafe { self.first.add(offset).cast::<u16>().write(row[across]) };
        });
    }

    /// The fragment whose lines start at `16 * (first + index)`, and whose steps at `16 * step`. Only
    /// `first` may differ between waves.
    ///
    /// # Safety
    /// The fragment must exist, and the panel be valid for reading.
    pub(in crate::matrix) unsafe fn read(
        self,
        (first, index): (usize, usize),
        step: usize,
    ) -> Words {
        // What the swizzle does not depend on becomes the instruction's immediate offset. On CDNA, LLVM
        // joins two reads whose offsets are multiples of four fragments.
        let near = if Self::ROWS_ARE_LINES && unit() == 8 {
            0
        } else {
            index % 4
        };
        let mut words = [0; lanes::MOST_WORDS];
        each(lanes::words() * 2 / unit(), |part| {
            let (line, own_k) = lanes::word_position::<S>(0);
            let (line, k) = ((first + near) * SIZE + line, step * SIZE + part * unit());
            let own = self.plain_offset(0, own_k)
                + (self.plain_offset(line, 0) ^ self.swizzle(line, own_k + k % 32));
            let place = self
                .first
                .wrapping_add(own)
                .wrapping_add(self.plain_offset((index - near) * SIZE, k));
            // SAFETY: the unit is part of the fragment, and aligned.
            unsafe {
                match unit() {
                    4 => words[..2].copy_from_slice(&workspace::read::<[u32; 2]>(place.cast())),
                    _ => words[part * 4..][..4]
                        .copy_from_slice(&workspace::read::<[u32; 4]>(place.cast())),
                }
            }
        });
        words
    }
}
