//! The host's own access to pinned memory.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::{Access, Mode, PinnedBuffer, PinnedMemory, Slice, SliceMut};
use crate::Result;

/// Keeps graphs off the memory. They hold no Rust borrow, so the borrow checker cannot.
struct Borrow<'a>(Access<'a>);

impl<'a> Borrow<'a> {
    fn wait(access: Access<'a>) -> Result<Self> {
        access.allocation.uses().borrows[usize::from(access.writes())] += 1;
        let borrow = Self(access);
        access.wait_on_host()?;
        if access.writes() {
            access.allocation.uses().marks.clear(&access.span);
        }
        Ok(borrow)
    }
}

impl Drop for Borrow<'_> {
    fn drop(&mut self) {
        self.0.allocation.uses().borrows[usize::from(self.0.writes())] -= 1;
    }
}

/// Pinned memory as a `&[T]`.
pub struct HostRef<'a, T> {
    slice: Slice<'a, T, PinnedMemory>,
    _borrow: Borrow<'a>,
}

/// Pinned memory as a `&mut [T]`.
pub struct HostMut<'a, T> {
    slice: SliceMut<'a, T, PinnedMemory>,
    _borrow: Borrow<'a>,
}

impl<'a, T: Pod> Slice<'a, T, PinnedMemory> {
    /// As [`PinnedBuffer::read`], waiting only for work on this part.
    pub fn read(self) -> Result<HostRef<'a, T>> {
        Ok(HostRef {
            _borrow: Borrow::wait(self.region.access(Mode::Read))?,
            slice: self,
        })
    }
}

impl<'a, T: Pod> SliceMut<'a, T, PinnedMemory> {
    /// As [`PinnedBuffer::write`], waiting only for work on this part.
    pub fn write(self) -> Result<HostMut<'a, T>> {
        Ok(HostMut {
            _borrow: Borrow::wait(self.region.access(Mode::Write))?,
            slice: self,
        })
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// Waits for the work that writes it, and lends it to the host.
    ///
    /// # Errors
    /// [`Error::Panic`](crate::Error::Panic) if its contents come from a launch that panicked.
    pub fn read(&self) -> Result<HostRef<'_, T>> {
        self.view().read()
    }

    /// Waits for all work on it, and lends it to the host for writing.
    ///
    /// # Errors
    /// As [`read`](Self::read), unless a call has returned that panic before: it then counts as written again.
    pub fn write(&mut self) -> Result<HostMut<'_, T>> {
        self.view_mut().write()
    }
}

impl<T: Pod> Deref for HostRef<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned and initialised, its writers have finished, and no new one can start.
        unsafe { std::slice::from_raw_parts(self.slice.as_ptr(), self.slice.len()) }
    }
}

impl<T: Pod> Deref for HostMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned and initialised, all work on it has finished, and no new work can start.
        unsafe { std::slice::from_raw_parts(self.slice.view().as_ptr(), self.slice.len()) }
    }
}

impl<T: Pod> DerefMut for HostMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the slice is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.slice.as_mut_ptr(), self.slice.len()) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for HostRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for HostMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
