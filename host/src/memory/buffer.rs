use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Allocation, Region, Slice, SliceMut, View2d, View2dMut, byte_size};
use crate::arg::Element;
use crate::driver::PinnedFlags;
use crate::{Device, Error, Result};

/// Marks a buffer or view as lying in a device's own memory.
#[derive(Debug)]
pub enum DeviceMemory {}

/// Marks a buffer or view as lying in pinned host memory.
#[derive(Debug)]
pub enum PinnedMemory {}

/// Elements in a device's own memory. A [`Stream`](crate::Stream) makes them.
pub type DeviceBuffer<T> = Buffer<T, DeviceMemory>;

/// Elements in host memory that every device can use, and copy to and from without blocking.
///
/// [`Device::pinned`] makes them.
pub type PinnedBuffer<T> = Buffer<T, PinnedMemory>;

/// A [`DeviceBuffer`] or a [`PinnedBuffer`].
///
/// Work borrows a buffer only while it is being queued. Dropping one waits for that work.
pub struct Buffer<T, M> {
    allocation: Arc<Allocation>,
    len: usize,
    marker: PhantomData<(T, M)>,
}

impl<T: Element, M> Buffer<T, M> {
    /// `allocation` must be of the kind `M` and have `bytes` bytes.
    pub(crate) fn new(allocation: Arc<Allocation>, bytes: usize) -> Result<Self> {
        Region::whole(&allocation, bytes).cast::<T>()?;
        Ok(Self {
            allocation,
            len: bytes / size_of::<T>(),
            marker: PhantomData,
        })
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it was allocated through.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// Its address, for other libraries. Tell the stream of their work with [`Stream::foreign`](crate::Stream::foreign).
    pub fn as_ptr(&self) -> *const T {
        self.view().as_ptr()
    }

    /// As [`as_ptr`](Self::as_ptr), for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }

    /// All of it, for reading.
    pub fn view(&self) -> Slice<'_, T, M> {
        Slice::new(self.region())
    }

    /// All of it, for writing.
    pub fn view_mut(&mut self) -> SliceMut<'_, T, M> {
        SliceMut::new(self.region())
    }

    /// Part of it, or [`Error::OutOfRange`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T, M>> {
        self.view().slice(range)
    }

    /// Part of it for writing, or [`Error::OutOfRange`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T, M>> {
        self.region().slice::<T>(range).map(SliceMut::new)
    }

    /// The elements before `middle` and the rest, which two streams can write at once.
    pub fn split_at_mut(
        &mut self,
        middle: usize,
    ) -> Result<(SliceMut<'_, T, M>, SliceMut<'_, T, M>)> {
        self.view_mut().split_at(middle)
    }

    /// As rows of `width` elements, or [`Error::RaggedRows`].
    pub fn view_2d(&self, width: usize) -> Result<View2d<'_, T>> {
        self.view().view_2d(width)
    }

    /// As [`view_2d`](Self::view_2d), for writing.
    pub fn view_2d_mut(&mut self, width: usize) -> Result<View2dMut<'_, T>> {
        self.region().rows::<T>(width).map(View2dMut::new)
    }

    /// Lets it be read although a launch behind its contents panicked, once a call has returned that panic.
    ///
    /// Each element is then what the launch wrote, or what was there before.
    pub fn clear_poison(&mut self) {
        self.allocation.uses().marks.clear_reported();
    }

    fn region(&self) -> Region<'_> {
        Region::whole(&self.allocation, self.len * size_of::<T>())
    }
}

impl<T: Element> DeviceBuffer<T> {
    /// Wraps memory that another library allocated. Dropping the buffer waits for its work, and does not free it.
    ///
    /// # Errors
    /// [`Error::Misfit`] if `pointer` is misaligned, or null with a length.
    ///
    /// # Safety
    /// `pointer` must be to `len` elements of ordinary memory on `device`. They must stay allocated, and other code
    /// must order its use of them, until the buffer and every graph that captured it have been dropped.
    pub unsafe fn from_raw(device: &Device, pointer: *mut T, len: usize) -> Result<Self> {
        let bytes = byte_size::<T>(len as u128)?;
        let allocation = match len {
            0 => Allocation::empty(device),
            _ if pointer.is_null() => return Err(Error::Misfit(std::any::type_name::<T>())),
            _ => Allocation::borrowed(device, pointer.into(), Box::new(())),
        };
        Self::new(Arc::new(allocation), bytes)
    }
}

impl Device {
    /// Allocates `len` zeroed elements of pinned host memory.
    #[doc(alias = "hipHostMalloc")]
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        self.pinned_with(len, PinnedFlags::DEFAULT)
    }

    /// As [`pinned`](Self::pinned), with flags.
    pub fn pinned_with<T: Pod>(&self, len: usize, flags: PinnedFlags) -> Result<PinnedBuffer<T>> {
        let bytes = byte_size::<T>(len as u128)?;
        Buffer::new(Arc::new(Allocation::pinned(self, bytes, flags)?), bytes)
    }

    /// Copies `elements` into new pinned host memory.
    pub fn pinned_from<T: Pod>(&self, elements: &[T]) -> Result<PinnedBuffer<T>> {
        let mut buffer = self.pinned(elements.len())?;
        buffer.write()?.copy_from_slice(elements);
        Ok(buffer)
    }
}

impl<T: Element, M> fmt::Debug for Buffer<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().describe("Buffer", f)
    }
}
