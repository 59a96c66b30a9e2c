//! Fragments in shared memory.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::{
    Fragment, Half, Left, Operand, Right, SIZE, Side, check_whole_waves,
    panel::{self, Raw, Started},
};
use crate::{
    View2d, f16, report,
    shared::{Before, Read, Shared},
    sys,
};

/// One [`Fragment`] in shared memory, for a kernel that schedules its own copies. A [`Pipeline`](super::Pipeline) does that for you.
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
pub struct Staged<S: Side, T: Half = f16>([T; SIZE * SIZE], PhantomData<S>);

// SAFETY: it is an array of 16-bit `Pod`s whose size is a multiple of the alignment.
unsafe impl<S: Side, T: Half> Zeroable for Staged<S, T> {}
// SAFETY: as above, so it has no padding.
unsafe impl<S: Side, T: Half> Pod for Staged<S, T> {}

/// Stands for the layout in which [`fetch`](Shared::fetch) writes an array, in the phase
/// [`Before`].
#[derive(Debug)]
pub enum Fetched {}

/// A copy into shared memory that is under way.
#[derive(Debug)]
#[must_use = "call `finish`, and pass the result to `block::sync`"]
pub struct Fetch<'id, 'view, S: Side, const W: usize, const H: usize, T: Half = f16> {
    shared: Shared<'id, [[Staged<S, T>; W]; H]>,
    started: Started,
    borrow: PhantomData<&'view [T]>,
}

fn raw<S: Side, T: Half, const W: usize, const H: usize>(
    array: *mut [[Staged<S, T>; W]; H],
) -> Raw<S, false> {
    let (lines, depth) = if S::IS_LEFT { (H, W) } else { (W, H) };
    Raw::new(array.cast(), lines * SIZE, depth * SIZE)
}

impl<'id, S: Side, T: Half, const W: usize, const H: usize> Shared<'id, [[Staged<S, T>; W]; H]> {
    /// Starts to copy the fragments that begin in column `x` of row `y` of `view`, with zeros
    /// beyond its edges. Each of the block's threads copies a share.
    ///
    /// On NVIDIA it is fastest where `x` and the rows' addresses are multiples of 16 bytes.
    #[doc(alias = "memcpy_async")]
    pub fn fetch<'view>(
        self,
        view: View2d<'view, T>,
        x: usize,
        y: usize,
    ) -> Fetch<'id, 'view, S, W, H, T> {
        let (panel, rest) = (raw(self.array), Operand::from(view).halves().from(x, y));
        // SAFETY: the array is blank, and the `Fetch` borrows the view.
        let started = unsafe { panel.start(panel.source(rest, false)) };
        Fetch {
            shared: self,
            started,
            borrow: PhantomData,
        }
    }
}

/// A [`Staged`] array that is ready for [`block::sync`](crate::block::sync).
type Finished<'id, S, const W: usize, const H: usize, T> =
    Shared<'id, [[Staged<S, T>; W]; H], Before<Read, Fetched>>;

type BothFinished<'a, 'b, T, const M: usize, const N: usize, const K: usize> =
    (Finished<'a, Left, K, M, T>, Finished<'b, Right, N, K, T>);

/// Does `work`, and then finishes the copies of a product's two operands.
///
/// Unlike [`Fetch::finish`], it does not wait for the copies that `work` starts. With a third pair
/// of arrays, a kernel can therefore fetch two rounds ahead.
pub fn finish_after<'a, 'b, R, T: Half, const M: usize, const N: usize, const K: usize>(
    (a, b): (Fetch<'a, '_, Left, K, M, T>, Fetch<'b, '_, Right, N, K, T>),
    work: impl FnOnce() -> R,
) -> (BothFinished<'a, 'b, T, M, N, K>, R) {
    panel::group_copies();
    let result = work();
    panel::group_copies();
    panel::wait_for_groups(1);
    ((a.put_in_place(), b.put_in_place()), result)
}

impl<'id, S: Side, T: Half, const W: usize, const H: usize> Fetch<'id, '_, S, W, H, T> {
    /// Waits for this thread's share of the copy. On NVIDIA it waits for its other copies too.
    #[must_use = "pass the array to `block::sync` to read it"]
    pub fn finish(self) -> Finished<'id, S, W, H, T> {
        panel::group_copies();
        panel::wait_for_groups(0);
        self.put_in_place()
    }

    /// What is left to do once the copy has been waited for.
    fn put_in_place(self) -> Finished<'id, S, W, H, T> {
        // SAFETY: the array is blank, and the view is still borrowed.
        unsafe { raw(self.shared.array).finish(self.started) };
        self.shared.into_phase()
    }
}

impl<S: Side, T: Half, const W: usize, const H: usize> Shared<'_, [[Staged<S, T>; W]; H], Read> {
    /// One of the fragments, where `column` and `row` count fragments. It panics if there is none.
    #[track_caller]
    pub fn fragment(&self, column: usize, row: usize) -> Fragment<S, T> {
        check_whole_waves();
        report::check_index(column, W);
        report::check_index(row, H);
        sys::whole_wave();
        let (line, step) = if S::IS_LEFT {
            (row, column)
        } else {
            (column, row)
        };
        // SAFETY: the fragment exists, the array is in its reading phase, and the wave is whole.
        Fragment::from_words(unsafe { raw(self.array).read((line, 0), step) })
    }
}
