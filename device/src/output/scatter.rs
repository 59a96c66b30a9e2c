//! The partition in which any thread may reach any element.

use core::slice;

use bytemuck::Pod;

use super::{Output, Output2d};
use crate::{cell::Cell, layout::Region, report};

/// No layout: any thread may reach any element, as a [`Cell`] or through `unsafe` code.
///
/// Unlike [`Cells`](crate::cell::Cells), it tells the host that the launch replaces the buffer's contents.
#[derive(Debug)]
pub enum Scatter {}

impl<T> Output<'_, T, Scatter> {
    /// Writes an element. It panics if there is none at `index`.
    ///
    /// # Safety
    /// No other thread may read or write that element, unless a barrier or fences order the two.
    #[track_caller]
    pub unsafe fn write(&mut self, index: usize, value: T) {
        report::check_index(index, self.len());
        // SAFETY: the element exists, and the caller rules out a race.
        unsafe { self.region.first.add(index).write(value) }
    }

    /// The address of the first element.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.region.first
    }
}

impl<T: Pod> Output<'_, T, Scatter> {
    /// Its elements, which any thread may read and write.
    pub fn cells(&self) -> &[Cell<T>] {
        // SAFETY: the region is this output.
        unsafe { cells(self.region) }
    }
}

impl<T: Pod> Output2d<'_, T, Scatter> {
    /// The elements of row `y`, which any thread may read and write, if there is such a row.
    pub fn row(&self, y: usize) -> Option<&[Cell<T>]> {
        // SAFETY: the region is a row of this output.
        (y < self.height()).then(|| unsafe { cells(self.region.row(y)) })
    }
}

/// # Safety
/// `region` must be part of a `Scatter` output that is borrowed for `'a`. No thread then holds a
/// reference to an element.
unsafe fn cells<'a, T>(region: Region<T, 1>) -> &'a [Cell<T>] {
    // SAFETY: by the caller's promise, and a cell has its element's layout.
    unsafe { slice::from_raw_parts(region.first.cast(), region.extent[0]) }
}
