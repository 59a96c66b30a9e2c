//! Two-dimensional outputs, and their partition into single elements.

use core::marker::PhantomData;

use super::Strided;
use crate::{
    grid::{self, Dim3},
    thread,
    view::{Pitched, clamped, narrowed},
};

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
        self.rows.width as usize
    }

    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.rows.height as usize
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
        let rows = Pitched::packed(rows.as_mut_ptr().cast(), WIDTH, rows.len());
        // SAFETY: the borrow is exclusive, and on the host a grid has one thread.
        unsafe { Self::new(rows) }
    }
}

/// A grid's stride over the positions below `end`, row by row.
#[derive(Debug)]
pub(super) struct Stride2d {
    first_x: u32,
    next: (u32, u32),
    step: (u32, u32),
    end: (u32, u32),
    in_range: bool,
}

impl Stride2d {
    /// The positions of the member at `position` of `members`, whose z axis continues its y axis.
    /// `end` must be below 2^31.
    pub(super) fn new(position: Dim3, members: Dim3, end: (u32, u32)) -> Self {
        let (x, y) = (
            position.x as u32,
            narrowed(position.z * members.y + position.y),
        );
        let step = (clamped(members.x), clamped(members.y * members.z));
        Self {
            first_x: x,
            next: (x, y),
            step,
            end,
            in_range: (x < end.0) & (y < end.1),
        }
    }
}

impl Iterator for Stride2d {
    type Item = (u32, u32);

    fn next(&mut self) -> Option<(u32, u32)> {
        let (x, y) = self.next;
        self.in_range.then(|| {
            let right = x + self.step.0;
            self.next = if right < self.end.0 {
                (right, y)
            } else {
                (self.first_x, y + self.step.1)
            };
            self.in_range = self.next.1 < self.end.1;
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
        let positions = Stride2d::new(
            thread::global_position(),
            Dim3::from_fn(grid::threads_along),
            (self.rows.width, self.rows.height),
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
        let (x, y) = self
            .positions
            .next()
            .map(|(x, y)| (x as usize, y as usize))?;
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        Some(((x, y), unsafe { &mut *self.output.rows.at(x, y) }))
    }
}
