//! The partition into runs of consecutive elements.

use core::{marker::PhantomData, slice};

use bytemuck::Pod;

use super::Output;
use crate::{Load, block, grid, grid::Stride, thread, wide};

/// The partition in which the grid's threads stride over runs of `N` elements, which they access
/// up to 16 bytes at a time. Any length and any offset work.
///
/// [`assign`](Output::assign) and [`update`](Output::update) serve element-wise work. Iterating
/// gives the runs themselves. All of a block's threads iterate together, so the loop may use
/// barriers, and the last runs may be short or empty.
///
/// ```
/// # use redwave_device::prelude::*;
/// fn swap_pairs(x: &[u32], y: Output<u32, Runs<4>>) {
///     for mut run in y {
///         let [a, b, c, d] = x.load_or(run.start(), 0);
///         run.store([b, a, d, c]);
///     }
/// }
/// # let mut y = [9; 5];
/// # swap_pairs(&[1, 2, 3, 4, 5], (&mut y[..]).into());
/// # assert_eq!(y, [2, 1, 4, 3, 0]);
/// ```
#[derive(Debug)]
pub enum Runs<const N: usize> {}

/// Keeps index arithmetic far from overflow, and a run small enough for registers.
pub(super) const fn check_run_length(len: usize) {
    assert!(
        0 < len && len <= 1024,
        "a run or a tile's side has from 1 to 1024 elements"
    );
}

/// Up to `N` consecutive elements that one thread owns.
#[derive(Debug)]
pub struct Run<'a, T, const N: usize> {
    /// The start of the whole output or row, and its length.
    first: *mut T,
    len: usize,
    start: usize,
    right: PhantomData<&'a mut [T]>,
}

impl<T: Pod, const N: usize> Run<'_, T, N> {
    /// # Safety
    /// Of the `len` elements at `first`, those in `start..start + N` must be this thread's alone.
    pub(super) unsafe fn new(first: *mut T, len: usize, start: usize) -> Self {
        Self {
            first,
            len,
            start,
            right: PhantomData,
        }
    }

    /// The index of the run's first element. For an empty run it is beyond the output's end.
    pub fn start(&self) -> usize {
        self.start
    }

    /// The elements that exist.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        let start = self.start.min(self.len);
        // SAFETY: these elements exist, and are this run's.
        unsafe { slice::from_raw_parts_mut(self.first.add(start), (self.len - start).min(N)) }
    }

    /// The run's values, with `fill` for elements that do not exist.
    pub fn load_or(&mut self, fill: T) -> [T; N] {
        self.as_mut_slice().load_or(0, fill)
    }

    /// Writes the values for the elements that exist.
    pub fn store(&mut self, values: [T; N]) {
        let first = self.first.wrapping_add(self.start);
        if self.start + (N - 1) < self.len && wide::is_aligned::<T, N>(first) {
            // SAFETY: the whole run exists, is aligned, and is this thread's.
            unsafe { wide::write(first, values) };
        } else {
            self.start = wide::rarely(self.start);
            let elements = self.as_mut_slice();
            // A loop of constant length unrolls, which keeps `values` in registers.
            for (index, &value) in values.iter().enumerate() {
                if let Some(element) = elements.get_mut(index) {
                    *element = value;
                }
            }
        }
    }
}

/// A thread's runs of a [`Runs`] output, or in one of its block's [`Rows`](super::Rows).
#[derive(Debug)]
pub struct RunIter<'a, T, const N: usize> {
    first: *mut T,
    /// Where each of the block's stretches of runs starts.
    stretches: Stride,
    right: PhantomData<&'a mut [T]>,
}

impl<T, const N: usize> RunIter<'_, T, N> {
    /// The runs of the `block`-th of `blocks` blocks.
    ///
    /// # Safety
    /// The `len` elements at `first` must be exclusive to those blocks, each with its own number.
    pub(super) unsafe fn new(first: *mut T, len: usize, block: usize, blocks: usize) -> Self {
        const { check_run_length(N) };
        let stretch = block::size() * N;
        Self {
            first,
            stretches: Stride {
                next: block * stretch,
                step: blocks * stretch,
                end: len,
            },
            right: PhantomData,
        }
    }
}

impl<T: Pod, const N: usize> RunIter<'_, T, N> {
    /// Takes the next `K` runs and writes their values, for the elements that exist. It needs
    /// fewer checks than a [`store`](Run::store) for each.
    ///
    /// ```
    /// # use redwave_device::prelude::*;
    /// fn count(y: Output<u32, Runs<2>>) {
    ///     let mut runs = y.into_iter();
    ///     runs.store_next([[1, 2]]);
    ///     runs.store_next([[3, 4], [5, 6], [7, 8]]);
    /// }
    /// # let (mut ragged, mut even) = ([0; 5], [0; 4]);
    /// # count((&mut ragged[..]).into());
    /// # count((&mut even[..]).into());
    /// # assert_eq!((ragged, even), ([1, 2, 3, 4, 5], [1, 2, 3, 4]));
    /// ```
    pub fn store_next<const K: usize>(&mut self, values: [[T; N]; K]) {
        let Stride { next, step, end } = self.stretches;
        let nth = |start: usize, run: usize| start.saturating_add(step.saturating_mul(run));
        self.stretches.next = nth(next, K);
        let start = next.saturating_add(thread::index() * N);
        if end.is_multiple_of(N) && wide::is_aligned::<T, N>(self.first) {
            for (run, &values) in values.iter().enumerate() {
                if nth(start, run) < end {
                    // SAFETY: the run is this thread's, and the iterator has moved past it. It starts
                    // at a multiple of `N` below the length, which is one too, so it is whole and aligned.
                    unsafe { wide::write(self.first.add(nth(start, run)), values) };
                }
            }
        } else {
            for (run, &values) in values.iter().enumerate() {
                // SAFETY: the run is this thread's or empty, and the iterator has moved past it.
                unsafe { Run::new(self.first, end, wide::rarely(nth(start, run)).min(end)) }
                    .store(values);
            }
        }
    }
}

impl<'a, T: Pod, const N: usize> IntoIterator for Output<'a, T, Runs<N>> {
    type Item = Run<'a, T, N>;
    type IntoIter = RunIter<'a, T, N>;

    fn into_iter(self) -> RunIter<'a, T, N> {
        // SAFETY: the output is exclusive to the grid.
        unsafe { RunIter::new(self.first, self.len, block::index(), grid::blocks()) }
    }
}

impl<'a, T: Pod, const N: usize> Iterator for RunIter<'a, T, N> {
    type Item = Run<'a, T, N>;

    fn next(&mut self) -> Option<Run<'a, T, N>> {
        let start = self.stretches.next()? + thread::index() * N;
        // SAFETY: only this block visits the stretch, once, and each thread has its own run in it.
        Some(unsafe { Run::new(self.first, self.stretches.end, start) })
    }
}
