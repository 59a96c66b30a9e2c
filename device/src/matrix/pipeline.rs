//! Copying panels into shared memory while earlier ones are multiplied.

use core::marker::PhantomData;

use super::{
    Fragment, Half, Operand, Right, SIZE, Side, check_whole_waves, has_groups,
    panel::{self, Need, Raw, Source, Started},
    workspace,
};
use crate::{report, sys, wave};

/// What a pipeline copies, one part for each round.
pub(super) trait Feed {
    type Started;
    /// Whether a copy needs no registers, so that several can be under way.
    const IS_ASYNC: bool;

    /// The size of a part: a multiple of 1024, and a constant in the compiled kernel.
    fn bytes(&self) -> usize;

    /// How many of the parts, from the first, are known to be whole.
    fn whole(&self) -> u32;

    /// Starts to copy the part for a `round` to `stage`.
    ///
    /// # Safety
    /// `stage` must be that many bytes of shared memory, aligned to 1024, and `need` must be true of the part.
    unsafe fn start(&self, stage: *mut u8, round: u32, need: Need) -> Self::Started;

    /// # Safety
    /// `stage` must be the one that the copy was started for.
    unsafe fn finish(&self, stage: *mut u8, started: Self::Started);
}

/// A stage has the first's part, and then the second's.
impl<A: Feed, B: Feed> Feed for (A, B) {
    type Started = (A::Started, B::Started);
    const IS_ASYNC: bool = A::IS_ASYNC && B::IS_ASYNC;

    fn bytes(&self) -> usize {
        self.0.bytes() + self.1.bytes()
    }

    fn whole(&self) -> u32 {
        self.0.whole().min(self.1.whole())
    }

    unsafe fn start(&self, stage: *mut u8, round: u32, need: Need) -> Self::Started {
        // SAFETY: each gets its own part of the stage.
        unsafe {
            (
                self.0.start(stage, round, need),
                self.1.start(stage.add(self.0.bytes()), round, need),
            )
        }
    }

    unsafe fn finish(&self, stage: *mut u8, (a, b): Self::Started) {
        // SAFETY: as above.
        unsafe {
            self.0.finish(stage, a);
            self.1.finish(stage.add(self.0.bytes()), b);
        }
    }
}

/// The panels of a 16-bit operand, side by side or one below the other.
#[derive(Debug)]
pub(super) struct Halves<S, const IS_TRANSPOSED: bool> {
    source: Source<u16>,
    shape: Raw<S, IS_TRANSPOSED>,
}

impl<S: Side, const IS_TRANSPOSED: bool> Halves<S, IS_TRANSPOSED> {
    /// `operand` must stay borrowed for as long as this is used.
    pub(super) fn new<T: Half>(
        operand: Operand<'_, T, IS_TRANSPOSED>,
        (lines, depth): (usize, usize),
        goes_along_the_sum: bool,
    ) -> Self {
        let shape = Raw::new(core::ptr::null_mut(), lines, depth);
        let goes_down = goes_along_the_sum != Raw::<S, IS_TRANSPOSED>::ROWS_ARE_LINES;
        Self {
            source: shape.source(operand.halves(), goes_down),
            shape,
        }
    }

    /// Says where its panel is in a stage.
    pub(super) fn panel(
        &self,
    ) -> impl Fn(*mut u8) -> Raw<S, IS_TRANSPOSED> + use<S, IS_TRANSPOSED> {
        let Raw { lines, depth, .. } = self.shape;
        move |stage| Raw::new(stage, lines, depth)
    }
}

impl<S: Side, const IS_TRANSPOSED: bool> Feed for Halves<S, IS_TRANSPOSED> {
    type Started = Started;
    const IS_ASYNC: bool = panel::IS_ASYNC_COPY;

    fn bytes(&self) -> usize {
        self.shape.lines * self.shape.depth * 2
    }

    fn whole(&self) -> u32 {
        self.source.whole
    }

    unsafe fn start(&self, stage: *mut u8, round: u32, need: Need) -> Started {
        // SAFETY: the source is part of a borrowed view, and the stage holds the panel.
        unsafe { self.panel()(stage).start(self.source.nth(round, need)) }
    }

    unsafe fn finish(&self, stage: *mut u8, started: Started) {
        // SAFETY: the stage holds the panel.
        unsafe { self.panel()(stage).finish(started) }
    }
}

/// How many stages of this size a block gets.
fn stages<F: Feed>(feed: &F) -> usize {
    let (kibibytes, most) = match (F::IS_ASYNC, has_groups()) {
        // A multiprocessor holds one large block, or two small ones.
        (true, true) if feed.bytes() > 32 * 1024 => (192, 4),
        // Small stages are soon used up, so it takes many to hide the latency of memory.
        (true, true) => (112, 7),
        // A kernel's fixed arrays may take 48 KiB in all, and it may have others.
        (true, false) => (32, 4),
        // CDNA has little shared memory for its many registers, so these stand in for a second stage.
        (false, _) if wave::size() == 64 => (0, 1),
        (false, _) => (32, 2),
    };
    (kibibytes * 1024 / feed.bytes()).clamp(1, most)
}

/// For how long a round's work reads its stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    /// Until the call returns.
    InTheCall,
    /// It is a batch of products that run on their own, which the pipeline waits for. That takes two stages.
    #[cfg(target_arch = "nvptx64")]
    InGroups,
}

/// Calls `body` with the number of each round, and the stage that has its part. There is always one round,
/// and there must be one for each whole part.
pub(super) fn run<F: Feed>(feed: F, rounds: u32, reads: Reads, mut body: impl FnMut(u32, *mut u8)) {
    let rounds = rounds.max(1);
    let (bytes, stages) = (feed.bytes() as u32, stages(&feed) as u32);
    let in_groups = reads != Reads::InTheCall;
    // With a stage to spare, one round's products run on while the next round's are issued.
    let lags = in_groups && stages >= 4;
    let ahead = if F::IS_ASYNC {
        (stages - 1 - u32::from(lags)).max(1)
    } else {
        1
    };
    // A copy with no registers to wait in cannot start before the only stage is free.
    let starts_late = F::IS_ASYNC && (stages == 1 || in_groups && !lags);
    workspace::with((stages * bytes) as usize, |first| {
        let stage = |offset: u32| first.wrapping_add(offset as usize);
        let after = |offset: u32| {
            if stages == 1 || offset + bytes == stages * bytes {
                0
            } else {
                offset + bytes
            }
        };
        let copy = |offset: u32, round: u32, is_whole: bool| {
            let need = match (is_whole, round < rounds) {
                (true, _) => Need::Whole,
                (_, true) => Need::Wanted,
                (_, false) => Need::Unwanted,
            };
            // SAFETY: it is a stage, which the barriers below keep from being read while it is written.
            let started = unsafe { feed.start(stage(offset), round, need) };
            if F::IS_ASYNC {
                panel::group_copies();
            }
            started
        };

        // After each copy, `keep_order` also has the threads that an edge has parted meet again, as the proof of
        // convergence needs. The bound is hidden to keep this a loop, since a copy is hundreds of instructions.
        for round in 0..if ahead > 1 {
            sys::opaque_word(ahead)
        } else {
            1
        } {
            let started = copy(round * bytes, round, false);
            // SAFETY: it is the same stage.
            unsafe { feed.finish(stage(round * bytes), started) };
            sys::keep_order();
        }
        let mut do_round = |(round, reading, writing): (u32, u32, u32), is_whole: bool| {
            if F::IS_ASYNC {
                panel::wait_for_groups(ahead as usize - 1);
            }
            sys::shared_barrier();

            let started = (!starts_late).then(|| copy(writing, round + ahead, is_whole));
            sys::keep_order();
            body(round, stage(reading));
            if stages == 1 {
                sys::shared_barrier();
            }
            sys::keep_order();
            let started = started.unwrap_or_else(|| copy(writing, round + ahead, is_whole));
            #[cfg(target_arch = "nvptx64")]
            if in_groups {
                super::group::wait(lags);
            }
            // SAFETY: it is the same stage, which is not read again unless it was wanted.
            unsafe { feed.finish(stage(writing), started) };
            sys::keep_order();
            (round + 1, after(reading), after(writing))
        };
        let mut next = (0, 0, ahead % stages * bytes);
        // A branch costs AMD several instructions, so the rounds that meet no edge get a loop that has none.
        while cfg!(target_arch = "amdgpu") && next.0 + ahead < feed.whole() {
            next = do_round(next, true);
        }
        // With any other way out than at its end, AMD's back end would keep two copies of the sums.
        loop {
            next = do_round(next, false);
            if next.0 >= rounds {
                break;
            }
        }
        #[cfg(target_arch = "nvptx64")]
        if lags {
            super::group::wait(false);
        }
    });
}

/// Calls `body` with a stage that has the first part.
pub(super) fn once<F: Feed, R>(feed: F, body: impl FnOnce(*mut u8) -> R) -> R {
    workspace::with(feed.bytes(), |stage| {
        // SAFETY: the stage has room for a part.
        unsafe {
            let started = feed.start(stage, 0, Need::Wanted);
            feed.finish(stage, started);
        }
        panel::group_copies();
        panel::wait_for_groups(0);
        sys::shared_barrier();
        body(stage)
    })
}

/// A right operand, as a series of panels `W` wide and `H` high. Both are multiples of 64.
#[derive(Debug)]
pub struct Panels<'a, T, const W: usize, const H: usize, const IS_TRANSPOSED: bool> {
    feed: Halves<Right, IS_TRANSPOSED>,
    len: u32,
    borrow: PhantomData<&'a T>,
}

impl<'a, T: Half, const W: usize, const H: usize, const IS_TRANSPOSED: bool>
    Panels<'a, T, W, H, IS_TRANSPOSED>
{
    /// The panels along the top of a matrix, from the left.
    pub fn across(matrix: impl Into<Operand<'a, T, IS_TRANSPOSED>>) -> Self {
        let matrix = matrix.into();
        Self::new(matrix, matrix.width().div_ceil(W), false)
    }

    /// The panels down the left side of a matrix.
    pub fn down(matrix: impl Into<Operand<'a, T, IS_TRANSPOSED>>) -> Self {
        let matrix = matrix.into();
        Self::new(matrix, matrix.height().div_ceil(H), true)
    }

    fn new(matrix: Operand<'a, T, IS_TRANSPOSED>, len: usize, goes_down: bool) -> Self {
        const {
            assert!(
                matches!((W, H), (64 | 128 | 256, 64 | 128 | 256)),
                "a panel's sides are 64, 128 or 256"
            )
        };
        Self {
            feed: Halves::new(matrix, (W, H), goes_down),
            len: len as u32,
            borrow: PhantomData,
        }
    }
}

/// One of a [`Pipeline`]'s panels, in shared memory. It has zeros beyond the edges of its matrix.
#[derive(Debug)]
pub struct Panel<T, const W: usize, const H: usize, const IS_TRANSPOSED: bool> {
    pub(super) raw: Raw<Right, IS_TRANSPOSED>,
    element: PhantomData<T>,
}

impl<T: Half, const W: usize, const H: usize, const IS_TRANSPOSED: bool>
    Panel<T, W, H, IS_TRANSPOSED>
{
    fn at(first: *mut u8) -> Self {
        Self {
            raw: Raw::new(first, W, H),
            element: PhantomData,
        }
    }

    /// One of its fragments, where `column` and `row` count fragments. It panics if there is none.
    #[track_caller]
    pub fn fragment(&self, column: usize, row: usize) -> Fragment<Right, T> {
        check_whole_waves();
        report::check_index(column, W / SIZE);
        report::check_index(row, H / SIZE);
        sys::whole_wave();
        // SAFETY: the fragment exists, the panel is lent by its pipeline, and the wave is whole.
        Fragment::from_words(unsafe { self.raw.read((0, column), row) })
    }
}

/// Brings two series of [`Panels`] through shared memory, a panel of each for every round.
///
/// It owns its stages, its barriers and the hints that keep copies ahead of products, and picks them
/// for each processor. The stages take up to 64 KiB of shared memory on AMD, 32 KiB on NVIDIA, and
/// 192 KiB on Hopper. A kernel's pipelines, [`Product`](super::Product)s and stores share that memory,
/// so using one inside a pipeline's round is a build error.
#[derive(Debug)]
pub struct Pipeline<A, B>(pub A, pub B);

impl<
    T: Half,
    const W: usize,
    const H: usize,
    const A: bool,
    const X: usize,
    const Y: usize,
    const B: bool,
> Pipeline<Panels<'_, T, W, H, A>, Panels<'_, T, X, Y, B>>
{
    /// Calls `body` with the number and the panels of each round, until both series have ended. All of
    /// the block's threads must call this together.
    pub fn for_each(self, mut body: impl FnMut(usize, &Panel<T, W, H, A>, &Panel<T, X, Y, B>)) {
        let Self(a, b) = self;
        if a.len == 0 && b.len == 0 {
            return;
        }
        run(
            (a.feed, b.feed),
            a.len.max(b.len),
            Reads::InTheCall,
            |round, stage| {
                body(
                    round as usize,
                    &Panel::at(stage),
                    &Panel::at(stage.wrapping_add(W * H * 2)),
                );
            },
        );
    }
}
