//! Choosing devices, and linking them.

use super::Out;
use crate::runtime::{Code, Locked, Result, thread};

const LIMIT_STACK_SIZE: u32 = 0;
/// The most stack that ROCm gives a thread.
const MAX_STACK_BYTES: u32 = 128 * 1024 - 16;

pub(super) fn init(_: &mut Locked, flags: u32) -> Result {
    Code::InvalidValue.when(flags != 0)
}

pub(super) fn set(runtime: &mut Locked, ordinal: i32) -> Result {
    runtime
        .ordinal(ordinal)
        .map(|device| thread::DEVICE.set(device))
}

pub(super) fn get(_: &mut Locked, out: Out<i32>) -> Result {
    out.set(thread::DEVICE.get() as i32)
}

pub(super) fn from_ordinal(runtime: &mut Locked, out: Out<i32>, ordinal: i32) -> Result {
    out.require()?;
    runtime.ordinal(ordinal)?;
    out.set(ordinal)
}

pub(super) fn synchronize(runtime: &mut Locked) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureUnsupported)?;
    let device = thread::DEVICE.get();
    let milestone = runtime.wait_for_device(device);
    runtime
        .report(&milestone)
        .and(runtime.check_present(device))
}

/// Waits, then frees the current device's memory and destroys its streams.
pub(super) fn reset(runtime: &mut Locked) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureUnsupported)?;
    let (device, outcome) = (thread::DEVICE.get(), synchronize(runtime));
    runtime.destroy_streams_of(device);
    for allocation in runtime.heap.owned_on(device) {
        runtime.heap.take_back(&allocation);
        runtime.release(allocation.base);
    }
    outcome
}

pub(super) fn can_access_peer(
    runtime: &mut Locked,
    out: Out<i32>,
    ordinal: i32,
    peer: i32,
) -> Result {
    out.require()?;
    if ordinal != peer {
        runtime.ordinal(ordinal).and(runtime.ordinal(peer))?;
    }
    out.set((ordinal != peer).into())
}

/// The current device's set of peers, and `peer`'s bit in it.
fn link(runtime: &mut Locked, peer: i32) -> Result<(&mut u64, u64)> {
    let (device, peer) = (runtime.current_device()?, runtime.ordinal(peer)?);
    Code::InvalidDevice.when(device == peer)?;
    Ok((&mut runtime.devices[device].peers, 1 << peer))
}

pub(super) fn enable_peer_access(runtime: &mut Locked, peer: i32, flags: u32) -> Result {
    Code::InvalidValue.when(flags != 0)?;
    let (peers, bit) = link(runtime, peer)?;
    Code::PeerAccessAlreadyEnabled.when(*peers & bit != 0)?;
    *peers |= bit;
    Ok(())
}

pub(super) fn disable_peer_access(runtime: &mut Locked, peer: i32) -> Result {
    let (peers, bit) = link(runtime, peer)?;
    Code::PeerAccessNotEnabled.when(*peers & bit == 0)?;
    *peers &= !bit;
    Ok(())
}

pub(super) fn get_limit(runtime: &mut Locked, out: Out<usize>, limit: u32) -> Result {
    out.require()?;
    Code::UnsupportedLimit.when(limit != LIMIT_STACK_SIZE)?;
    out.set(runtime.devices[runtime.current_device()?].stack_bytes as usize)
}

pub(super) fn set_limit(runtime: &mut Locked, limit: u32, value: usize) -> Result {
    Code::UnsupportedLimit.when(limit != LIMIT_STACK_SIZE)?;
    Code::InvalidValue.when(value > MAX_STACK_BYTES as usize)?;
    let device = runtime.current_device()?;
    runtime.devices[device].stack_bytes = value as u32;
    Ok(())
}
