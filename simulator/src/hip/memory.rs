//! Allocating and freeing.

use std::sync::Arc;

use super::{Handle, Out, Pointer};
use crate::memory::{Allocation, Kind};
use crate::played::PLAYED;
use crate::runtime::{CaptureState, Code, Locked, Result, StreamId, Work, thread};

pub(super) const PITCH_ALIGNMENT: u64 = 256;

const MAPPED: u32 = 2;
const UNCACHED: u32 = 0x1000_0000;
const NUMA_USER: u32 = 0x2000_0000;
const COHERENT: u32 = 0x4000_0000;
const NON_COHERENT: u32 = 0x8000_0000;

pub(super) fn total(runtime: &mut Locked, out: Out<u64>, ordinal: i32) -> Result {
    runtime.ordinal(ordinal)?;
    out.set(runtime.settings.memory)
}

pub(super) fn info(runtime: &mut Locked, free: Out<u64>, total: Out<u64>) -> Result {
    free.set_if_wanted(runtime.heap.available[runtime.current_device()?]);
    total.set_if_wanted(runtime.settings.memory);
    Ok(())
}

/// Allocates for the program. The result is null on failure and for no bytes.
fn allocate(
    runtime: &mut Locked,
    out: Out<u64>,
    len: u64,
    kind: Kind,
    rows: Option<u64>,
) -> Result {
    runtime.forbid_in_strict_capture()?;
    out.set(0)?;
    if len > 0 {
        let allocation = runtime.allocate(thread::DEVICE.get(), len, kind)?;
        runtime.heap.hand_over(&allocation, rows);
        out.set(allocation.base)?;
    }
    Ok(())
}

pub(super) fn malloc(runtime: &mut Locked, out: Out<u64>, len: u64) -> Result {
    allocate(runtime, out, len, Kind::Device, None)
}

pub(super) fn malloc_pitch(
    runtime: &mut Locked,
    out: Out<u64>,
    pitch: Out<u64>,
    width: u64,
    rows: u64,
) -> Result {
    pitch.require()?;
    let generation = runtime.devices[thread::DEVICE.get()]
        .model
        .processor
        .generation;
    if let Some(code) = PLAYED.pitch_failure(generation) {
        return Err(code.because("this runtime needs image support for pitched memory"));
    }
    let padded = width
        .checked_next_multiple_of(PITCH_ALIGNMENT)
        .unwrap_or(u64::MAX);
    let len = padded.saturating_mul(rows);
    allocate(runtime, out, len, Kind::Device, Some(rows))?;
    if len > 0 { pitch.set(padded) } else { Ok(()) }
}

pub(super) fn host_malloc(runtime: &mut Locked, out: Out<u64>, len: u64, flags: u32) -> Result {
    if (flags & (COHERENT | NON_COHERENT | UNCACHED)).count_ones() > 1 {
        runtime.forbid_in_strict_capture()?;
        out.set(0)?;
        return Err(Code::InvalidValue.into());
    }
    let implied = flags == 0 || flags & (COHERENT | MAPPED | NUMA_USER | UNCACHED) != 0;
    allocate(
        runtime,
        out,
        len,
        Kind::Pinned {
            coherent: implied && flags & NON_COHERENT == 0,
        },
        None,
    )
}

pub(super) fn malloc_host(runtime: &mut Locked, out: Out<u64>, len: u64) -> Result {
    host_malloc(runtime, out, len, 0)
}

/// The stream of a stream-ordered allocation or free.
fn pool_stream(runtime: &mut Locked, handle: Handle) -> Result<StreamId> {
    let stream = runtime.stream_for(handle)?;
    if runtime.stream(stream).capture != CaptureState::None {
        return Err(Code::NotSupported.because("the simulator's graphs cannot allocate or free"));
    }
    runtime.forbid_in_strict_capture().map(|()| stream)
}

pub(super) fn malloc_async(
    runtime: &mut Locked,
    out: Out<u64>,
    len: u64,
    stream: Handle,
) -> Result {
    out.set(0)?;
    let stream = pool_stream(runtime, stream)?;
    if len > 0 {
        let device = runtime.stream(stream).device;
        let allocation = runtime.allocate(device, len, Kind::Device)?;
        runtime.heap.hand_over(&allocation, None);
        if PLAYED.pools_lose_data(runtime.devices[device].model.processor.generation) {
            runtime.heap.lossy.push(allocation.label());
        }
        // The allocation may have waited, and the stream been destroyed meanwhile.
        if !runtime.is_destroyed(stream) {
            runtime.enqueue(stream, Work::Allocate(allocation.label()), Vec::new());
        }
        out.set(allocation.base)?;
    }
    Ok(())
}

fn freeable(runtime: &Locked, base: Pointer) -> Result<Arc<Allocation>> {
    runtime
        .heap
        .owned(base.0)
        .filter(|allocation| !allocation.is_registered())
        .ok_or_else(|| {
            Code::InvalidValue.because(format!(
                "{:#x} is not the start of a live allocation",
                base.0
            ))
        })
}

pub(super) fn free(runtime: &mut Locked, base: Pointer) -> Result {
    runtime.forbid_in_strict_capture()?;
    if base.0 == 0 {
        return Ok(());
    }
    let allocation = freeable(runtime, base)?;
    retire(runtime, &allocation)
}

/// Frees after the work of the allocating device, and of no other.
fn retire(runtime: &mut Locked, allocation: &Allocation) -> Result {
    runtime.heap.take_back(allocation);
    runtime.wait_for_device(allocation.device);
    runtime.release(allocation.base);
    runtime.check_present(allocation.device)
}

pub(super) fn free_async(runtime: &mut Locked, base: Pointer, stream: Handle) -> Result {
    let stream = pool_stream(runtime, stream)?;
    Code::InvalidValue.when(base.0 == 0)?;
    let (allocation, device) = (freeable(runtime, base)?, runtime.stream(stream).device);
    runtime.free_in_order(&allocation, stream);
    runtime.check_present(device)
}

pub(super) fn register(runtime: &mut Locked, base: Pointer, len: u64, flags: u32) -> Result {
    runtime.forbid_in_strict_capture()?;
    Code::InvalidValue.when(len == 0 || flags > 0xf)?;
    runtime.region(base.0, len, 1, len)?;
    let device = runtime.current_device()?;
    // SAFETY: the C caller keeps the range until `hipHostUnregister`, which waits for its users.
    let allocation = unsafe { runtime.heap.memory.register(base.0, len, device) };
    let allocation = allocation.ok_or(Code::HostMemoryAlreadyRegistered)?;
    runtime.heap.hand_over(&allocation, None);
    Ok(())
}

pub(super) fn unregister(runtime: &mut Locked, base: Pointer) -> Result {
    runtime.forbid_in_strict_capture()?;
    Code::InvalidValue.when(base.0 == 0)?;
    let allocation = runtime
        .heap
        .owned(base.0)
        .filter(|allocation| allocation.is_registered());
    let allocation = allocation.ok_or(Code::HostMemoryNotRegistered)?;
    retire(runtime, &allocation)
}

pub(super) fn device_pointer(
    runtime: &mut Locked,
    out: Out<u64>,
    host: Pointer,
    flags: u32,
) -> Result {
    Code::InvalidValue.when(flags != 0 || runtime.heap.memory.find(host.0).is_none())?;
    out.set(host.0)
}

pub(super) fn address_range(
    runtime: &mut Locked,
    base: Out<u64>,
    len: Out<u64>,
    address: Pointer,
) -> Result {
    let allocation = runtime.heap.memory.find(address.0).ok_or(Code::NotFound)?;
    base.set_if_wanted(allocation.base);
    len.set_if_wanted(allocation.len);
    Ok(())
}

pub(super) fn default_pool(runtime: &mut Locked, out: Out<Handle>, ordinal: i32) -> Result {
    out.require()?;
    out.set(runtime.devices[runtime.ordinal(ordinal)?].pool)
}

/// The attributes that can be set only tune reuse, and the simulator reuses no memory.
pub(super) fn set_pool_attribute(
    runtime: &mut Locked,
    pool: Handle,
    attribute: u32,
    value: Pointer,
) -> Result {
    let known = runtime.devices.iter().any(|device| device.pool == pool);
    Code::InvalidValue.when(!known || value.0 == 0 || !matches!(attribute, 1..=4 | 6 | 8))
}
