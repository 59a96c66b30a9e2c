//! Partitions that hand out single elements.

use super::Output;
use crate::grid::{self, Stride};

/// The default partition: with n threads, thread `t` owns elements `t`, `t + n`, `t + 2n`, and so
/// on. Iterating gives each with its index.
#[derive(Debug)]
pub enum Strided {}

/// The partition in which thread `t` owns element `t`. The launcher refuses a grid with fewer
/// threads than elements.
#[derive(Debug)]
pub enum PerThread {}

impl<'a, T> Output<'a, T, PerThread> {
    /// This thread's element and its index, unless the output is too short to have one.
    pub fn element(self) -> Option<(usize, &'a mut T)> {
        let (index, _) = grid::index_and_threads();
        // SAFETY: the element exists, no other thread has this index, and `self` is consumed.
        (index < self.len).then(|| (index, unsafe { &mut *self.first.add(index) }))
    }
}

/// A thread's elements of a [`Strided`] output.
#[derive(Debug)]
pub struct Elements<'a, T> {
    output: Output<'a, T>,
    indices: Stride,
}

impl<'a, T> IntoIterator for Output<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = Elements<'a, T>;

    fn into_iter(self) -> Elements<'a, T> {
        Elements {
            indices: Stride::over_threads(self.len),
            output: self,
        }
    }
}

impl<'a, T> Iterator for Elements<'a, T> {
    type Item = (usize, &'a mut T);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        Some((index, unsafe { &mut *self.output.first.add(index) }))
    }
}
