use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::{Role, Stream};
use crate::arg::Element;
use crate::memory::{Allocation, byte_size};
use crate::{DeviceBuffer, Error, PitchedBuffer, Result};

impl Stream {
    /// Allocates `len` elements on the stream's device, and queues their zeroing.
    #[doc(alias = "hipMalloc")]
    pub fn zeros<T: Element + Zeroable>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        // SAFETY: it is zeroed before it is returned.
        self.zeroed(unsafe { self.uninit(len) }?)
    }

    /// Allocates `len` elements with arbitrary contents.
    ///
    /// # Safety
    /// Each element must be written before it is read.
    pub unsafe fn uninit<T: Element>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let bytes = byte_size::<T>(len as u128)?;
        DeviceBuffer::new(
            Arc::new(Allocation::on_device(self.device(), bytes)?),
            bytes,
        )
    }

    /// As [`zeros`](Self::zeros), for a temporary. Dropping it never waits: its memory is kept for the next one of
    /// about its size, until the stream is dropped or the device needs the memory.
    #[doc(alias = "hipMallocAsync")]
    pub fn scratch<T: Element + Zeroable>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        // SAFETY: it is zeroed before it is returned.
        self.zeroed(unsafe { self.scratch_uninit(len) }?)
    }

    /// As [`scratch`](Self::scratch), with arbitrary contents.
    ///
    /// # Safety
    /// Each element must be written before it is read.
    pub unsafe fn scratch_uninit<T: Element>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let bytes = byte_size::<T>(len as u128)?;
        DeviceBuffer::new(Arc::new(Allocation::temporary(self.queue(), bytes)?), bytes)
    }

    fn zeroed<T: Element + Zeroable>(&self, buffer: DeviceBuffer<T>) -> Result<DeviceBuffer<T>> {
        self.now_and_in_graph(|stream| stream.fill_region(buffer.view().region, &[0]))?;
        Ok(buffer)
    }

    /// A buffer made during a capture can be read before any replay, so it is initialised both ways.
    fn now_and_in_graph(&self, mut initialise: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        if self.open_capture().is_some() {
            initialise(&self.share(Role::BesideCapture))?;
        }
        initialise(self)
    }

    /// Copies `elements` to a new buffer on the stream's device. Like every copy of ordinary host memory, it waits.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<DeviceBuffer<T>> {
        // SAFETY: the copy writes all of it.
        let mut buffer = unsafe { self.uninit(elements.len()) }?;
        self.copy(elements, &mut buffer).map(|()| buffer)
    }

    /// Allocates `height` padded rows of `width` elements, and queues their zeroing.
    pub fn zeros_2d<T: Pod>(&self, width: usize, height: usize) -> Result<PitchedBuffer<T>> {
        let buffer = PitchedBuffer::allocate(self.device(), width, height)?;
        self.now_and_in_graph(|stream| stream.fill_region(buffer.region(), &[0]))?;
        Ok(buffer)
    }

    /// Copies `elements`, as rows of `width`, to a new pitched buffer.
    pub fn upload_2d<T: Pod>(&self, elements: &[T], width: usize) -> Result<PitchedBuffer<T>> {
        let len = elements.len();
        if !len.is_multiple_of(width) {
            return Err(Error::RaggedRows { len, width });
        }
        let mut buffer =
            PitchedBuffer::allocate(self.device(), width, len.checked_div(width).unwrap_or(0))?;
        self.copy(elements, &mut buffer).map(|()| buffer)
    }
}
