//! What the host functions share in picking launches and temporary memory.

use bytemuck::Pod;
use redwave::{DeviceBuffer, Platform, Stream};

use crate::Result;

/// How many threads a multiprocessor holds at once, on both vendors' current GPUs.
const RESIDENT_THREADS: usize = 2048;

/// How many blocks of this size the device runs at once.
pub(crate) fn resident_blocks(stream: &Stream, threads: usize) -> usize {
    stream.device().properties().multiprocessors as usize * (RESIDENT_THREADS / threads)
}

pub(crate) fn is_nvidia(stream: &Stream) -> bool {
    stream.device().platform() == Platform::Nvidia
}

/// Stands in for a buffer that an instance of a kernel never touches.
pub(crate) fn nothing<T: Pod>(stream: &Stream) -> Result<DeviceBuffer<T>> {
    Ok(stream.scratch(0)?)
}

/// A temporary that is not zeroed, which would cost a launch and a pass over it.
///
/// The kernels of this crate write each element of one before they read it. The tests hold them to
/// that, since the simulator's sanitizer reports a read of memory that nothing has written.
#[allow(unsafe_code, reason = "the one exception, and it is on the host")]
pub(crate) fn temporary<T: Pod>(stream: &Stream, len: usize) -> Result<DeviceBuffer<T>> {
    // SAFETY: as above, and the host never reads it.
    Ok(unsafe { stream.scratch_uninit(len) }?)
}
