//! Fragments in shared memory.

#![cfg_attr(
    target_arch = "nvptx64",
    expect(
        clippy::unit_arg,
        reason = "there a piece in flight takes no registers"
    )
)]

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::{
    Fragment, Left, Right, SIZE, Side, check_whole_waves,
    panel::{self, IS_ASYNC_COPY, NOT_STARTED, Panel, Piece},
};
use crate::{
    View2d, block, f16, report,
    shared::{Before, Read, Shared},
    sys, thread,
    view::Pitched,
};

/// One [`Fragment`] in shared memory.
///
/// A `Shared<[[Staged<S>; W]; H]>` holds `H` rows of `W` fragments, in the order that the
/// processor reads fastest. The block copies them in with [`fetch`](Shared::fetch), and each wave
/// takes those that it needs with [`fragment`](Shared::fragment).
///
/// ```
/// # use redwave_device::{matrix::*, prelude::*};
/// fn first_product(
///     (a, a_panel): (View2d<f16>, Shared<[[Staged<Left>; 2]; 4]>),
///     (b, b_panel): (View2d<f16>, Shared<[[Staged<Right>; 4]; 2]>),
/// ) -> Accumulator {
///     let (a, b) = (a_panel.fetch(a, 0, 0), b_panel.fetch(b, 0, 0));
///     // Work placed here overlaps the copies.
///     let (a, b) = block::sync((a.finish(), b.finish()));
///     let mut sums = Accumulator::ZERO;
///     for k in 0..2 {
///         sums.add_product(a.fragment(k, 0), b.fragment(0, k));
///     }
///     sums
/// }
/// ```
#[derive(Debug, Clone, Copy)]
#[repr(C, align(128))]
pub struct Staged<S: Side>([f16; SIZE * SIZE], PhantomData<S>);

// SAFETY: it is an array of `f16` whose size is a multiple of the alignment.
unsafe impl<S: Side> Zeroable for Staged<S> {}
// SAFETY: as above, so it has no padding.
unsafe impl<S: Side> Pod for Staged<S> {}

/// Stands for the layout in which [`fetch`](Shared::fetch) writes an array, in the phase
/// [`Before`].
#[derive(Debug)]
pub enum Fetched {}

/// How many pieces a thread can have under way.
const IN_FLIGHT: usize = 8;

/// A copy into shared memory that is under way.
#[derive(Debug)]
#[must_use = "call `finish`, and pass the result to `block::sync`"]
pub struct Fetch<'id, 'view, S: Side, const W: usize, const H: usize> {
    shared: Shared<'id, [[Staged<S>; W]; H]>,
    /// The view from the first fragment on.
    source: Pitched<f16>,
    /// Whether `pieces` has this thread's share. If not, [`copy_at_edge`] does the work.
    is_started: bool,
    pieces: [Piece; IN_FLIGHT],
    borrow: PhantomData<&'view [f16]>,
}

impl<'id, S: Side, const W: usize, const H: usize> Shared<'id, [[Staged<S>; W]; H]> {
    /// Starts to copy the fragments that begin in column `x` of row `y` of `view`, with zeros
    /// beyond its edges. Each of the block's threads copies a share.
    ///
    /// On NVIDIA it is fastest where `x` and the rows' addresses are multiples of 16 bytes.
    #[doc(alias = "memcpy_async")]
    pub fn fetch<'view>(
        self,
        view: View2d<'view, f16>,
        x: usize,
        y: usize,
    ) -> Fetch<'id, 'view, S, W, H> {
        let (panel, source) = (Panel(self.array), view.rows.from(x, y));
        let pitch = source.pitch_bytes;
        let is_started = view.rows.holds((x, y), (W * SIZE, H * SIZE))
            & panel::can_start(view.rows, x)
            & (pitch as usize * H * SIZE <= u32::MAX as usize)
            & (Panel::<S, W, H>::PIECES <= IN_FLIGHT * block::size());
        let mut pieces = [NOT_STARTED; IN_FLIGHT];
        if is_started {
            for (piece, index) in pieces.iter_mut().zip(Self::share()) {
                if let Some(index) = index {
                    // The base address is scalar, and each lane adds a 32-bit offset. If LLVM hoisted
                    // the offsets out of the caller's loop it would widen them to 64 bits, which
                    // takes twice the registers and instructions.
                    let (x, y) = Panel::<S, W, H>::origin(index);
                    let offset = sys::opaque_word(y as u32 * pitch + x as u32 * 2);
                    // SAFETY: the piece is this thread's, and its source is whole and suitable.
                    // Its offsets are within `H * SIZE` rows, so they have not wrapped.
                    *piece = unsafe {
                        panel.start(index, |y| {
                            source.first.byte_add((offset + y * pitch) as usize)
                        })
                    };
                }
            }
        } else if IS_ASYNC_COPY {
            // SAFETY: the array is blank, and `source` is part of a view.
            unsafe { copy_at_edge(&panel, source) };
        }
        Fetch {
            shared: self,
            source,
            is_started,
            pieces,
            borrow: PhantomData,
        }
    }

    /// This thread's piece in each round. Counting rounds lets the loops over them unroll.
    fn share() -> impl Iterator<Item = Option<usize>> {
        (0..IN_FLIGHT).map(|round| {
            Some(round * block::size() + thread::index())
                .filter(|&index| index < Panel::<S, W, H>::PIECES)
        })
    }
}

/// Starts to copy this thread's pieces, which may be unaligned or beyond the edges of `source`, and
/// keeps nothing of them in registers.
///
/// # Safety
/// This thread must be free to write its share of the array, and `source` must be readable.
unsafe fn copy_at_edge<S: Side, const W: usize, const H: usize>(
    panel: &Panel<S, W, H>,
    source: Pitched<f16>,
) {
    let (across, down) = Panel::<S, W, H>::PIECE;
    let mut next = sys::opaque_word(thread::index() as u32);
    while (next as usize) < Panel::<S, W, H>::PIECES {
        let piece = next as usize;
        let origin = Panel::<S, W, H>::origin(piece);
        // SAFETY: the piece exists and is this thread's. Each arm reads only elements that exist.
        unsafe {
            if !source.holds(origin, (1, 1)) {
                panel.clear(piece);
            } else if source.holds(origin, (across, down)) & panel::can_start(source, 0) {
                let row = |y: u32| source.at(origin.0, origin.1 + y as usize).cast_const();
                panel.finish(piece, panel.start(piece, row));
            } else {
                panel.fill(piece, |x, y| source.read_or(x, y, f16::default()));
            }
        }
        next += block::size() as u32;
    }
}

/// A [`Staged`] array that is ready for [`block::sync`].
type Finished<'id, S, const W: usize, const H: usize> =
    Shared<'id, [[Staged<S>; W]; H], Before<Read, Fetched>>;

/// Does `work`, and then finishes the copies of a product's two operands.
///
/// Unlike [`Fetch::finish`], it does not wait for the copies that `work` starts. With a third pair
/// of arrays, a kernel can therefore fetch two rounds ahead.
pub fn finish_after<'a, 'b, R, const M: usize, const N: usize, const K: usize>(
    (a, b): (Fetch<'a, '_, Left, K, M>, Fetch<'b, '_, Right, N, K>),
    work: impl FnOnce() -> R,
) -> ((Finished<'a, Left, K, M>, Finished<'b, Right, N, K>), R) {
    let result = panel::wait_after(work);
    ((a.put_in_place(), b.put_in_place()), result)
}

impl<'id, S: Side, const W: usize, const H: usize> Fetch<'id, '_, S, W, H> {
    /// Waits for this thread's share of the copy. On NVIDIA it waits for its other copies too.
    #[must_use = "pass the array to `block::sync` to read it"]
    pub fn finish(self) -> Finished<'id, S, W, H> {
        panel::wait();
        self.put_in_place()
    }

    /// What is left to do once the copy has been waited for.
    fn put_in_place(self) -> Finished<'id, S, W, H> {
        let panel = Panel(self.shared.array);
        // This is done even for pieces that were not started. Behind a branch, the compiler could not
        // tell that their loads are over, and would make the next fetch wait for them.
        for (piece, index) in self
            .pieces
            .iter()
            .zip(Shared::<[[Staged<S>; W]; H]>::share())
        {
            if let Some(index) = index {
                // SAFETY: the piece is this thread's. If it was not started, it is copied below.
                unsafe { panel.finish(index, *piece) };
            }
        }
        if !self.is_started && !IS_ASYNC_COPY {
            // SAFETY: the array is blank, and the view is still borrowed.
            unsafe { copy_at_edge(&panel, self.source) };
        }
        self.shared.into_phase()
    }
}

impl<S: Side, const W: usize, const H: usize> Shared<'_, [[Staged<S>; W]; H], Read> {
    /// One of the fragments, where `column` and `row` count fragments. It panics if there is none.
    #[track_caller]
    pub fn fragment(&self, column: usize, row: usize) -> Fragment<S> {
        check_whole_waves();
        report::check_index(column, W);
        report::check_index(row, H);
        sys::whole_wave();
        // SAFETY: the fragment exists, the array is in its reading phase, and the wave is whole.
        Fragment::from_words(unsafe { Panel(self.array).read(column, row) })
    }
}
