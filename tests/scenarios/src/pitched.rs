//! Rows from `hipMallocPitch`, which the originals call and the host crate does not.

use anyhow::{Result, ensure};
use redwave::driver::{Address, DriverError, Extent};
use redwave::raw::{code, hip};
use redwave::{Device, DeviceBuffer, Stream, View2d, View2dMut};

use crate::Machine;

/// Zeroed rows of bytes on device 0.
pub(crate) struct Rows {
    /// With the padding. First, since dropping it waits for the work on `block`.
    buffer: DeviceBuffer<i8>,
    block: Block,
    width: usize,
    pitch: usize,
}

/// What the runtime allocated, if anything.
struct Block(Device, Option<Address>);

impl Rows {
    pub(crate) fn new(
        machine: &Machine,
        stream: &Stream,
        width: usize,
        height: usize,
    ) -> Result<Self> {
        let device = stream.device();
        device.make_current()?;
        let (buffer, block, pitch) =
            match (device.runtime().driver()).allocate_pitched(Extent { width, height }) {
                Ok(rows) => {
                    let block = Block(device.clone(), Some(rows.address));
                    ensure!(rows.pitch >= width, "the pitch is {}", rows.pitch);
                    // SAFETY: the memory has this size, and is freed only after the buffer is dropped.
                    let mut buffer = unsafe {
                        DeviceBuffer::from_raw(device, rows.address.0.cast(), rows.pitch * height)
                    }?;
                    stream.fill(&mut buffer, 0)?;
                    (buffer, block, rows.pitch)
                }
                Err(error) if is_for_want_of_images(device, &error) => {
                    machine.note(
                        "hipMallocPitch needs image support here, so the rows come from hipMalloc",
                    );
                    let pitch = width.next_multiple_of(256);
                    (
                        stream.zeros(pitch * height)?,
                        Block(device.clone(), None),
                        pitch,
                    )
                }
                Err(error) => return Err(error.into()),
            };
        Ok(Self {
            buffer,
            block,
            width,
            pitch,
        })
    }

    pub(crate) fn read<T>(
        &self,
        work: impl FnOnce(View2d<'_, i8>) -> redwave::Result<T>,
    ) -> redwave::Result<T> {
        work(self.buffer.view_2d(self.pitch)?.window(..self.width, ..)?)
    }

    pub(crate) fn write(
        &mut self,
        work: impl FnOnce(View2dMut<'_, i8>) -> redwave::Result<()>,
    ) -> redwave::Result<()> {
        work(
            self.buffer
                .view_2d_mut(self.pitch)?
                .window_mut(..self.width, ..)?,
        )
    }

    /// As a drop, but with its error.
    pub(crate) fn free(mut self) -> Result<()> {
        drop(self.buffer);
        self.block.free()
    }
}

impl Block {
    fn free(&mut self) -> Result<()> {
        if let Some(address) = self.1.take() {
            // SAFETY: the buffer over it is gone, and so its work has finished.
            unsafe { self.0.runtime().driver().free(address) }?;
        }
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // The scenario is already returning an error.
        self.free().ok();
    }
}

fn is_for_want_of_images(device: &Device, error: &DriverError) -> bool {
    let attribute = (device.runtime().hip()).and_then(|hip| hip.hipDeviceGetAttribute);
    matches!(error.code(), code::INVALID_VALUE | code::OUT_OF_MEMORY)
        && attribute.is_some_and(|attribute| {
            let mut has_images = 1;
            // SAFETY: the pointer is to an integer, which a failure leaves alone.
            unsafe {
                attribute(
                    &mut has_images,
                    hip::ATTRIBUTE_IMAGE_SUPPORT,
                    device.ordinal() as i32,
                )
            };
            has_images == 0
        })
}
