//! The loops of the layouts that give a thread single elements.

use super::{Output, Output2d, Shares};
use crate::{
    grid::{self, Dim3, Stride, Stride2d},
    layout::{Layout, PerBlock, PerThread, PerWave, Strided},
    thread,
};

/// A thread's elements of a [`Strided`] output, each with its index.
///
/// This goes straight from one of the thread's elements to the next. That is cheaper than going
/// from tile to tile, but does not keep the block together.
#[derive(Debug)]
pub struct Elements<'a, T, L = Strided> {
    output: Output<'a, T, L>,
    indices: Stride,
}

impl<'a, T, L> Elements<'a, T, L> {
    /// `L` is `Strided` or `PerThread`, which give out the same elements.
    fn new(output: Output<'a, T, L>) -> Self {
        let (first, step) = grid::index_and_threads();
        Self {
            indices: Stride::over_output(first, step, output.len()),
            output,
        }
    }
}

impl<'a, T> IntoIterator for Output<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = Elements<'a, T>;

    fn into_iter(self) -> Elements<'a, T> {
        Elements::new(self)
    }
}

impl<'a, T, L> Iterator for Elements<'a, T, L> {
    type Item = (usize, &'a mut T);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        Some((index, unsafe { &mut *self.output.region.first.add(index) }))
    }
}

impl<'a, T> Output<'a, T, PerThread> {
    /// This thread's element and its index, unless the output is too short to have one.
    pub fn element(self) -> Option<(usize, &'a mut T)> {
        Elements::new(self).next()
    }
}

/// As [`Elements`], in two dimensions. Each comes with its `(x, y)`.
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
            (self.width() as u32, self.height() as u32),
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
        let (x, y) = (x as usize, y as usize);
        let region = self.output.region;
        // SAFETY: the element exists, and only this thread's stride visits it, once.
        let element = unsafe { &mut *region.first.byte_add(y * region.stride_bytes[1]).add(x) };
        Some(((x, y), element))
    }
}

/// An element that belongs to a block or a wave.
#[derive(Debug)]
pub struct Slot<'a, T>(Option<&'a mut T>);

impl<T> Slot<'_, T> {
    /// Writes the value that the first thread of the block or wave gives. The others' are ignored.
    pub fn set(self, value: T) {
        if let Some(element) = self.0 {
            *element = value;
        }
    }

    /// Writes what `change` makes of the element. Only the first thread of the block or wave calls
    /// it, so reduce before this and not in it.
    pub fn update(self, change: impl FnOnce(T) -> T)
    where
        T: Copy,
    {
        if let Some(element) = self.0 {
            *element = change(*element);
        }
    }
}

/// The elements of a block in a [`PerBlock`] output, or of a wave in a [`PerWave`] one, each with
/// its index.
#[derive(Debug)]
pub struct Slots<'a, T, L> {
    shares: Shares<'a, T, L>,
    len: usize,
}

macro_rules! slots {
    ($($layout:ident)*) => {$(
        impl<'a, T> IntoIterator for Output<'a, T, $layout> {
            type Item = (usize, Slot<'a, T>);
            type IntoIter = Slots<'a, T, $layout>;

            fn into_iter(self) -> Self::IntoIter {
                Slots {
                    len: self.len(),
                    shares: Shares::over_grid(self),
                }
            }
        }
    )*};
}

slots!(PerBlock PerWave);

impl<'a, T, L: Layout> Iterator for Slots<'a, T, L> {
    type Item = (usize, Slot<'a, T>);

    fn next(&mut self) -> Option<Self::Item> {
        let share = self.shares.next()?;
        let index = share.start();
        (index < self.len).then(|| (index, Slot(share.into_first_run().first_mut())))
    }
}
