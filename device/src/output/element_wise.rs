//! Element-wise work on runs.
//!
//! Such a kernel executes about twenty instructions, so it does not test each tile for the edge as
//! a [`Share`](super::Share) does. It counts the whole runs once, for the output and all inputs.

use core::array;

use bytemuck::Pod;

use self::sealed::RunIndex;
use super::{Output, Runs};
use crate::{grid, layout::shape::checked_side, report, wide};

/// [`Runs`] of 16 bytes, for element-wise kernels over any type.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn saxpy(a: f32, x: &[f32], y: Output<f32, Packed>) {
///     y.update(x, |y, x| a * x + y);
/// }
/// # let mut y = [1.0; 5];
/// # saxpy(2.0, &[1.0, 2.0, 3.0, 4.0, 5.0], (&mut y[..]).into());
/// # assert_eq!(y, [3.0, 5.0, 7.0, 9.0, 11.0]);
/// ```
#[derive(Debug)]
pub enum Packed {}

/// How many elements a run of [`Packed`] has.
pub(super) const fn packed_run<T>() -> usize {
    match size_of::<T>() {
        size @ (1 | 2 | 4 | 8) => 16 / size,
        _ => 1,
    }
}

/// The partitions that have element-wise methods: [`Runs`] and [`Packed`].
pub trait ElementWise: sealed::ElementWise {}

/// What element-wise work reads: a slice, or a tuple of up to four.
pub trait Inputs: sealed::Inputs<Element = <Self as Inputs>::Item> {
    /// One element of each slice.
    type Item: Copy;
}

mod sealed {
    use super::{Output, Pod};

    pub trait ElementWise: Sized {
        /// Calls `update_runs` with the length of a run, which is the same in every thread.
        #[track_caller]
        fn update<T: Pod, I: super::Inputs>(
            output: Output<'_, T, Self>,
            inputs: I,
            new: impl FnMut(T, I::Item) -> T,
        );
    }

    pub trait Inputs: Copy {
        type Element;
        /// The size of the slices' largest element.
        const LARGEST: usize;

        fn shortest(self) -> usize;
        /// The first `len` elements of each slice, unless one is too short.
        fn prefix(self, len: usize) -> Option<Self>;
        fn is_aligned<const N: usize>(self) -> bool;
        /// It panics if a slice has no element at `index`.
        fn element(self, index: usize) -> Self::Element;
        /// Every slice must be aligned, and have the whole run.
        unsafe fn run<const N: usize>(self, run: RunIndex) -> [Self::Element; N];
        /// Every slice must have the run at `start`, and a whole run on each side of it.
        unsafe fn shifted_run<const N: usize>(self, start: usize) -> [Self::Element; N];
    }

    #[derive(Clone, Copy)]
    pub enum RunIndex {
        /// The run starts in the first 4 GiB. On AMD, one register then addresses it in every slice.
        Near(u32),
        Far(usize),
    }

    impl RunIndex {
        /// Where the run starts in bytes, if runs are `R`s.
        pub fn offset<R>(self) -> usize {
            match self {
                Self::Near(index) => index.wrapping_mul(size_of::<R>() as u32) as usize,
                Self::Far(index) => index * size_of::<R>(),
            }
        }
    }
}

impl<const N: usize> ElementWise for Runs<N> {}
impl<const N: usize> sealed::ElementWise for Runs<N> {
    fn update<T: Pod, I: Inputs>(
        output: Output<'_, T, Self>,
        inputs: I,
        new: impl FnMut(T, I::Item) -> T,
    ) {
        output.update_runs::<N, I>(inputs, 0, new);
    }
}

impl ElementWise for Packed {}
impl sealed::ElementWise for Packed {
    fn update<T: Pod, I: Inputs>(
        output: Output<'_, T, Self>,
        inputs: I,
        new: impl FnMut(T, I::Item) -> T,
    ) {
        // The runs lie on the output's 16-byte boundaries, so that each can be stored whole.
        let skew = match wide::NEEDS_ALIGNMENT {
            true => output.region.first.addr() / size_of::<T>() % packed_run::<T>(),
            false => 0,
        };
        match const { packed_run::<T>() } {
            16 => output.update_runs::<16, I>(inputs, skew, new),
            8 => output.update_runs::<8, I>(inputs, skew, new),
            4 => output.update_runs::<4, I>(inputs, skew, new),
            2 => output.update_runs::<2, I>(inputs, skew, new),
            _ => output.update_runs::<1, I>(inputs, skew, new),
        }
    }
}

impl<T: Pod> Inputs for &[T] {
    type Item = T;
}

impl<T: Pod> sealed::Inputs for &[T] {
    type Element = T;
    const LARGEST: usize = size_of::<T>();

    fn shortest(self) -> usize {
        self.len()
    }

    fn prefix(self, len: usize) -> Option<Self> {
        self.get(..len)
    }

    fn is_aligned<const N: usize>(self) -> bool {
        wide::is_aligned::<[T; N]>(self.as_ptr().cast())
    }

    fn element(self, index: usize) -> T {
        self[index]
    }

    unsafe fn run<const N: usize>(self, run: RunIndex) -> [T; N] {
        // SAFETY: by the caller's promise.
        unsafe { wide::read(self.as_ptr().byte_add(run.offset::<[T; N]>()).cast()) }
    }

    unsafe fn shifted_run<const N: usize>(self, start: usize) -> [T; N] {
        // SAFETY: by the caller's promise.
        unsafe { wide::read_shifted(self.as_ptr().add(start).cast()) }
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

macro_rules! tuples {
    ($(($($index:tt $part:ident),*))*) => {$(
        impl<$($part: Inputs),*> Inputs for ($($part,)*) {
            type Item = ($($part::Item,)*);
        }

        #[allow(unused, clippy::unused_unit, reason = "the empty tuple reads nothing")]
        impl<$($part: Inputs),*> sealed::Inputs for ($($part,)*) {
            type Element = ($($part::Item,)*);
            const LARGEST: usize = {
                let mut largest = 0;
                $(largest = larger(largest, $part::LARGEST);)*
                largest
            };

            fn shortest(self) -> usize {
                usize::MAX$(.min(self.$index.shortest()))*
            }

            fn prefix(self, len: usize) -> Option<Self> {
                Some(($(self.$index.prefix(len)?,)*))
            }

            fn is_aligned<const N: usize>(self) -> bool {
                true $(& self.$index.is_aligned::<N>())*
            }

            fn element(self, index: usize) -> Self::Element {
                ($(self.$index.element(index),)*)
            }

            unsafe fn run<const N: usize>(self, run: RunIndex) -> [Self::Element; N] {
                // SAFETY: the caller's promise covers every part.
                let runs = unsafe { ($(self.$index.run::<N>(run),)*) };
                array::from_fn(|index| ($(runs.$index[index],)*))
            }

            unsafe fn shifted_run<const N: usize>(self, start: usize) -> [Self::Element; N] {
                // SAFETY: the caller's promise covers every part.
                let runs = unsafe { ($(self.$index.shifted_run::<N>(start),)*) };
                array::from_fn(|index| ($(runs.$index[index],)*))
            }
        }
    )*};
}

tuples!(() (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));

impl<T: Pod, P: ElementWise> Output<'_, T, P> {
    /// Sets each element to `value`.
    pub fn fill(self, value: T) {
        self.update((), |_, ()| value);
    }

    /// Sets each element to `new` of the inputs' elements at its index. It panics if an input is
    /// shorter than the output.
    #[track_caller]
    pub fn assign<I: Inputs>(self, inputs: I, mut new: impl FnMut(I::Item) -> T) {
        self.update(inputs, |_, item| new(item));
    }

    /// As [`assign`](Self::assign), where `new` also takes the element's old value.
    #[track_caller]
    pub fn update<I: Inputs>(self, inputs: I, new: impl FnMut(T, I::Item) -> T) {
        P::update(self, inputs, new);
    }

    /// Thread `t` of `n` updates runs `t`, `t + n` and so on, which are its shares of `Runs<N>` if `skew`
    /// is 0. Run `r` starts at element `r * N - skew`. `skew` must be the same in every thread, below
    /// `N`, and 0 if the output is aligned.
    #[track_caller]
    fn update_runs<const N: usize, I: Inputs>(
        self,
        inputs: I,
        skew: usize,
        mut new: impl FnMut(T, I::Item) -> T,
    ) {
        const { checked_side(N) };
        let (first, len) = (self.region.first, self.len());
        let Some(inputs) = inputs.prefix(len) else {
            report::out_of_bounds(inputs.shortest(), inputs.shortest());
        };
        if !(self.region.is_aligned::<[T; N]>() & inputs.is_aligned::<N>()) {
            // SAFETY: no input is shorter.
            return unsafe { self.update_unaligned::<N, I>(inputs, skew, new) };
        }
        let whole_runs = len / N;
        let mut update_whole = |run: RunIndex| {
            // SAFETY: the run is whole, aligned and this thread's, and no input is shorter.
            unsafe {
                let place = first.byte_add(run.offset::<[T; N]>()).cast::<[T; N]>();
                let (old, items) = (wide::read(place), inputs.run::<N>(run));
                wide::write(place, array::from_fn(|index| new(old[index], items[index])));
            }
        };

        // Most grids cover the output, so a thread's first run is done without setting up a loop.
        let near_runs =
            const { (1 << 32) / (N * larger(size_of::<T>(), I::LARGEST)).next_power_of_two() };
        let (mut run, threads) = grid::index_and_threads();
        if run < whole_runs % near_runs {
            update_whole(RunIndex::Near(run as u32));
            run += threads;
        }
        if run > len / N {
            return;
        }
        while run < whole_runs {
            update_whole(RunIndex::Far(run));
            run += threads;
        }

        // What is left is one short run.
        for index in run * N..len {
            // SAFETY: the element exists, and is in this thread's run.
            let element = unsafe { &mut *first.add(index) };
            *element = new(*element, inputs.element(index));
        }
    }

    /// The same on NVIDIA, if a view starts off the boundary that wide accesses need.
    ///
    /// # Safety
    /// No input may be shorter than the output.
    unsafe fn update_unaligned<const N: usize, I: Inputs>(
        self,
        inputs: I,
        skew: usize,
        mut new: impl FnMut(T, I::Item) -> T,
    ) {
        let (first, len) = (self.region.first, self.len());
        let can_store = wide::is_aligned(first.wrapping_sub(skew).cast::<[T; N]>());
        let (mut run, threads) = grid::index_and_threads();
        while run < (len + skew).div_ceil(N) {
            let (start, end) = ((run * N).saturating_sub(skew), run * N + N - skew);
            if can_store & (start >= N) & (end + N <= len) {
                // SAFETY: the run is whole, aligned and this thread's, and has another on each side.
                unsafe {
                    let place = first.add(start).cast::<[T; N]>();
                    let (old, items) = (wide::read(place), inputs.shifted_run::<N>(start));
                    wide::write(place, array::from_fn(|index| new(old[index], items[index])));
                }
            } else {
                for index in start..end.min(len) {
                    // SAFETY: the element exists, and is in this thread's run.
                    let element = unsafe { &mut *first.add(index) };
                    *element = new(*element, inputs.element(index));
                }
            }
            run += threads;
        }
    }
}
