//! The partition that the kernel's author vouches for.

use super::Output;
use crate::report;

/// No layout: any thread may reach any element, through `unsafe` code.
/// [`Cells`](crate::cell::Cells) are the safe way to scatter.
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
