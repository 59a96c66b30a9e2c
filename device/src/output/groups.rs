//! Partitions with one element per group of threads.

use core::marker::PhantomData;

use super::Output;
use crate::{block, grid, grid::Stride, thread, wave};

/// The partition in which the grid's blocks stride over the elements.
///
/// All of a block's threads iterate together, so the loop may use [`block::reduce`].
///
/// ```
/// # use redwave_device::prelude::*;
/// fn row_sums(matrix: View2d<f32>, sums: Output<f32, PerBlock>) {
///     for (y, sum) in sums {
///         let mine = matrix[y].iter().skip(thread::index()).step_by(block::size()).sum::<f32>();
///         sum.set(block::reduce(mine, Sum));
///     }
/// }
/// # let mut sums = [0.0; 2];
/// # row_sums(View2d::new(&[1.0, 2.0, 3.0, 4.0], 2), (&mut sums[..]).into());
/// # assert_eq!(sums, [3.0, 7.0]);
/// ```
#[derive(Debug)]
pub enum PerBlock {}

/// The partition in which the grid's waves stride over the elements. All of a wave's lanes iterate
/// together.
#[derive(Debug)]
pub enum PerWave {}

/// An element that belongs to a block or a wave.
#[derive(Debug)]
pub struct Slot<'a, T>(Option<&'a mut T>);

impl<T> Slot<'_, T> {
    /// Writes the value that the group's first thread gives. The others' are ignored.
    pub fn set(self, value: T) {
        if let Some(element) = self.0 {
            *element = value;
        }
    }
}

/// A group's elements of a [`PerBlock`] or [`PerWave`] output.
#[derive(Debug)]
pub struct Slots<'a, T> {
    first: *mut T,
    indices: Stride,
    leads: bool,
    right: PhantomData<&'a mut [T]>,
}

impl<'a, T> IntoIterator for Output<'a, T, PerBlock> {
    type Item = (usize, Slot<'a, T>);
    type IntoIter = Slots<'a, T>;

    fn into_iter(self) -> Slots<'a, T> {
        Slots {
            first: self.first,
            indices: Stride::over_blocks(self.len),
            leads: thread::index() == 0,
            right: PhantomData,
        }
    }
}

impl<'a, T> IntoIterator for Output<'a, T, PerWave> {
    type Item = (usize, Slot<'a, T>);
    type IntoIter = Slots<'a, T>;

    fn into_iter(self) -> Slots<'a, T> {
        let indices = Stride {
            next: block::index() * wave::count() + wave::index(),
            step: grid::blocks() * wave::count(),
            end: self.len,
        };
        Slots {
            first: self.first,
            indices,
            leads: wave::lane() == 0,
            right: PhantomData,
        }
    }
}

impl<'a, T> Iterator for Slots<'a, T> {
    type Item = (usize, Slot<'a, T>);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the element exists, only this group visits it, and only one thread leads.
        Some((
            index,
            Slot(self.leads.then(|| unsafe { &mut *self.first.add(index) })),
        ))
    }
}
