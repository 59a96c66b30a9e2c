//! How NVIDIA's processors keep staged fragments.
//!
//! The array is a row-major matrix of 16-byte pieces. `cp.async` copies them without registers,
//! and `ldmatrix` reads one piece of each of eight rows, transposing for `B`. The pieces of a row
//! are permuted so that those eight lie in different banks.

use core::array;

use super::{SIZE, Side, Staged, lanes};
use crate::{f16, view::Pitched, wave, wide};

/// A copy that is under way needs no registers.
pub(super) type Piece = ();

pub(super) const NOT_STARTED: Piece = ();
/// Whether a piece reaches the array with no help from [`Panel::finish`].
pub(super) const IS_ASYNC_COPY: bool = true;

const PIECE_WIDTH: usize = 8;

unsafe extern "C" {
    #[link_name = redwave_abi::symbol!(primitive matrix_is_global)]
    safe fn is_global(pointer: *const f16) -> bool;
    #[link_name = redwave_abi::symbol!(primitive matrix_start_copy)]
    fn start_copy(shared: *mut f16, global: *const f16);
    /// Waits for all of this thread's copies.
    #[link_name = redwave_abi::symbol!(primitive matrix_wait_for_copies)]
    pub(super) safe fn wait();
    /// Makes a group of the copies that this thread has started since the last group.
    #[link_name = redwave_abi::symbol!(primitive matrix_group_copies)]
    safe fn group_copies();
    #[link_name = redwave_abi::symbol!(primitive matrix_wait_for_all_groups_but_last)]
    safe fn wait_for_all_groups_but_last();
    #[link_name = redwave_abi::symbol!(primitive matrix_read)]
    fn read(words: &mut [u32; lanes::MOST_WORDS], shared: *const f16, transpose: bool);
}

/// An array in shared memory. Its pieces are disjoint, and cover it.
pub(super) struct Panel<S: Side, const W: usize, const H: usize>(
    pub(super) *mut [[Staged<S>; W]; H],
);

/// Does `work`, and then waits for the copies that this thread had started before it.
pub(super) fn wait_after<R>(work: impl FnOnce() -> R) -> R {
    group_copies();
    let result = work();
    group_copies();
    wait_for_all_groups_but_last();
    result
}

/// Whether [`Panel::start`] can read the pieces of `view` from column `x` on.
pub(super) fn can_start(view: Pitched<f16>, x: usize) -> bool {
    is_global(view.first) & view.is_aligned::<PIECE_WIDTH>(x)
}

impl<S: Side, const W: usize, const H: usize> Panel<S, W, H> {
    pub(super) const PIECES: usize = Self::ACROSS * H * SIZE;
    /// A piece's width and height.
    pub(super) const PIECE: (usize, usize) = (PIECE_WIDTH, 1);
    const ACROSS: usize = W * SIZE / PIECE_WIDTH;

    /// Where a row's `piece` is stored in that row, if it is row `line` of its fragment.
    fn swizzled(line: usize, piece: usize) -> usize {
        // A power of two that divides `ACROSS`, so that a piece stays in its row.
        let period = 1 << (Self::ACROSS | 8).trailing_zeros();
        piece ^ (line / (8 / period) % period)
    }

    /// The `(x, y)` at which a piece starts.
    pub(super) fn origin(piece: usize) -> (usize, usize) {
        (piece % Self::ACROSS * PIECE_WIDTH, piece / Self::ACROSS)
    }

    /// Where a piece lies.
    fn place(&self, piece: usize) -> *mut f16 {
        let (x, y) = (piece % Self::ACROSS, piece / Self::ACROSS);
        // Added in separate steps, a thread's pieces share one address register, and differ only in
        // their immediate offsets.
        let pieces = self.0.cast::<[f16; PIECE_WIDTH]>();
        let shift = Self::swizzled(y % SIZE, x).wrapping_sub(x);
        pieces.wrapping_add(shift).wrapping_add(piece).cast()
    }

    /// # Safety
    /// The piece must exist and be this thread's to write until [`wait`]. It must be at `row(0)`,
    /// in a view that [`can_start`] accepts and nothing writes until then.
    pub(super) unsafe fn start(&self, piece: usize, row: impl Fn(u32) -> *const f16) -> Piece {
        // SAFETY: by the caller's promise.
        unsafe { start_copy(self.place(piece), row(0)) };
    }

    /// # Safety
    /// Nothing is left to do here.
    pub(super) unsafe fn finish(&self, _piece: usize, (): Piece) {}

    /// Writes `element(x, y)` to each element of a piece.
    ///
    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn fill(&self, piece: usize, element: impl Fn(usize, usize) -> f16) {
        let (place, (x, y)) = (self.place(piece), Self::origin(piece));
        let elements: [f16; PIECE_WIDTH] = array::from_fn(|i| element(x + i, y));
        // SAFETY: by the caller's promise. Pieces are aligned.
        unsafe { wide::write(place.cast(), elements) };
    }

    /// # Safety
    /// The piece must exist, and be this thread's to write.
    pub(super) unsafe fn clear(&self, piece: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.fill(piece, |_, _| f16::default()) };
    }

    /// # Safety
    /// The fragment must exist, the array must be readable, and the wave must be whole.
    pub(super) unsafe fn read(&self, column: usize, row: usize) -> [u32; lanes::MOST_WORDS] {
        let (line, piece) = (wave::lane() % SIZE, column * 2 + wave::lane() / SIZE);
        let pieces = self.0.cast::<[f16; PIECE_WIDTH]>();
        let in_first = pieces.wrapping_add(line * Self::ACROSS + Self::swizzled(line, piece));
        let place = in_first.cast::<[Staged<S>; W]>().wrapping_add(row).cast();
        let mut words = [0; lanes::MOST_WORDS];
        // SAFETY: each lane names a piece of the fragment.
        unsafe { read(&mut words, place, !S::IS_LEFT) };
        words
    }
}
