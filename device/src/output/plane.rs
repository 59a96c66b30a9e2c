//! Two-dimensional outputs, and their partition into single elements.

use core::marker::PhantomData;

use super::Strided;
use crate::{grid, thread, view::Pitched};

/// A kernel parameter: a matrix or image to write, divided among the threads by the partition `P`.
///
/// Its width comes from the host, so threads cannot disagree about it. With the default
/// partition, iterating gives each of a thread's elements with its `(x, y)`. The grid's x axis
/// strides along the rows, and its y and z axes down them.
#[derive(Debug)]
pub struct Output2d<'a, T, P = Strided> {
    pub(super) rows: Pitched<T>,
    right: PhantomData<(&'a mut [T], P)>,
}

impl<T, P> Output2d<'_, T, P> {
    /// # Safety
    /// The rows must be valid, disjoint and exclusive to the launch, and every thread must make
    /// this call once, with the same rows and the same `P`.
    pub(crate) unsafe fn new(rows: Pitched<T>) -> Self {
        Self {
            rows,
            right: PhantomData,
        }
    }

    /// How many elements a row has.
    pub fn width(&self) -> usize {
        self.rows.width
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.rows.height
    }

    /// Borrows the output, to go over it more than once or lend it to a function.
    pub fn reborrow(&mut self) -> Output2d<'_, T, P> {
        Output2d {
            rows: self.rows,
            right: PhantomData,
        }
    }
}

/// Lets host tests call a kernel, or a function that takes an output, as a grid of one thread.
#[cfg(not(gpu))]
impl<'a, T, P, const WIDTH: usize> From<&'a mut [[T; WIDTH]]> for Output2d<'a, T, P> {
    fn from(rows: &'a mut [[T; WIDTH]]) -> Self {
        let rows = Pitched {
            first: rows.as_mut_ptr().cast(),
            width: WIDTH,
            height: rows.len(),
            pitch_bytes: size_of::<[T; WIDTH]>(),
        };
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::new(rows) }
    }
}

/// Positions below `end`, row by row, from `first` in steps of `step`.
#[derive(Debug)]
pub(super) struct Stride2d {
    first_x: usize,
    next: (usize, usize),
    step: (usize, usize),
    end: (usize, usize),
}

impl Stride2d {
    pub(super) fn new(first: (usize, usize), step: (usize, usize), end: (usize, usize)) -> Self {
        Self {
            first_x: first.0,
            next: first,
            step,
            end,
        }
    }
}

impl Iterator for Stride2d {
    type Item = (usize, usize);

    fn next(&mut self) -> Option<(usize, usize)> {
        let (x, y) = self.next;
        ((x < self.end.0) & (y < self.end.1)).then(|| {
            let right = x + self.step.0;
            self.next = if right < self.end.0 {
                (right, y)
            } else {
                (self.first_x, y + self.step.1)
            };
            (x, y)
        })
    }
}

/// A thread's elements of a [`Strided`] 2-D output.
#[derive(Debug)]
pub struct Elements2d<'a, T> {
    output: Output2d<'a, T>,
    positions: Stride2d,
}

impl<'a, T> IntoIterator for Output2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = Elements2d<'a, T>;

    fn into_iter(self) -> Elements2d<'a, T> {
        let (position, threads) = (
            thread::global_position(),
            grid::Dim3::from_fn(grid::threads_along),
        );
        let first = (position.x, position.z * threads.y + position.y);
        let positions = Stride2d::new(
            first,
            (threads.x, threads.y * threads.z),
            (self.width(), self.height()),
        );
        Elements2d {
            output: self,
            positions,
        }
    }
}

impl<'a, T> Iterator for Elements2d<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    fn next(&mut self) -> Option<Self::Item> {
        let (x, y) = self.positions.next()?;
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        Some(((x, y), unsafe { &mut *self.output.rows.at(x, y) }))
    }
}
