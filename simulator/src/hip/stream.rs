//! Streams and host functions.

use std::sync::Arc;

use super::{Callback, Handle, HostFn, Out, Pointer};
use crate::runtime::{Code, Locked, Result, StreamId, Work};

const NON_BLOCKING: u32 = 1;
const GREATEST_PRIORITY: i32 = -1;
const LEAST_PRIORITY: i32 = 1;

pub(super) fn create(runtime: &mut Locked, out: Out<Handle>) -> Result {
    create_with_priority(runtime, out, 0, 0)
}

pub(super) fn create_with_flags(runtime: &mut Locked, out: Out<Handle>, flags: u32) -> Result {
    create_with_priority(runtime, out, flags, 0)
}

pub(super) fn create_with_priority(
    runtime: &mut Locked,
    out: Out<Handle>,
    flags: u32,
    priority: i32,
) -> Result {
    Code::InvalidValue.when(out.is_null() || flags > NON_BLOCKING)?;
    out.set(runtime.create_stream(
        flags != NON_BLOCKING,
        priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY),
    )?)
}

pub(super) fn priority_range(_: &mut Locked, least: Out<i32>, greatest: Out<i32>) -> Result {
    least.set_if_wanted(LEAST_PRIORITY);
    greatest.set_if_wanted(GREATEST_PRIORITY);
    Ok(())
}

pub(super) fn flags(runtime: &mut Locked, stream: Handle, out: Out<u32>) -> Result {
    let stream = runtime.find_stream(stream)?;
    out.set(if runtime.stream(stream).is_blocking() {
        0
    } else {
        NON_BLOCKING
    })
}

pub(super) fn priority(runtime: &mut Locked, stream: Handle, out: Out<i32>) -> Result {
    let stream = runtime.find_stream(stream)?;
    out.set(runtime.stream(stream).priority)
}

pub(super) fn device(runtime: &mut Locked, stream: Handle, out: Out<i32>) -> Result {
    let stream = runtime.find_stream(stream)?;
    out.set(runtime.stream(stream).device as i32)
}

pub(super) fn destroy(runtime: &mut Locked, stream: Handle) -> Result {
    Code::InvalidHandle.when(stream.is_null_stream() || stream == Handle::PER_THREAD_STREAM)?;
    let stream = runtime.created_stream(stream)?;
    let device = runtime.stream(stream).device;
    runtime.destroy_stream(stream);
    runtime.check_present(device)
}

/// A stream whose progress the host may ask about.
fn observable(runtime: &mut Locked, handle: Handle) -> Result<StreamId> {
    let stream = runtime.stream_for(handle)?;
    if !handle.is_null_stream() {
        runtime.forbid_capture_of(stream)?;
        runtime.forbid_in_strict_capture()?;
    }
    Ok(stream)
}

pub(super) fn synchronize(runtime: &mut Locked, stream: Handle) -> Result {
    let stream = observable(runtime, stream)?;
    let (milestone, device) = (
        runtime.stream_milestone(stream),
        runtime.stream(stream).device,
    );
    runtime.synchronize(&milestone, device)
}

pub(super) fn query(runtime: &mut Locked, stream: Handle) -> Result {
    let stream = observable(runtime, stream)?;
    runtime.check_present(runtime.stream(stream).device)?;
    let milestone = runtime.stream_milestone(stream);
    runtime.poll(&milestone)?;
    runtime.report(&milestone)
}

pub(super) fn wait_event(
    runtime: &mut Locked,
    stream: Handle,
    event: Handle,
    flags: u32,
) -> Result {
    runtime.event(event)?;
    let stream = runtime
        .stream_for(stream)
        .map_err(|error| error.with_code(Code::InvalidHandle))?;
    runtime.check_present(runtime.stream(stream).device)?;
    Code::InvalidValue.when(flags != 0)?;
    runtime.wait_for_event(stream, event)
}

pub(super) fn launch_host_function(
    runtime: &mut Locked,
    stream: Handle,
    function: HostFn,
    data: Pointer,
) -> Result {
    let (function, stream) = (
        function.0.ok_or(Code::InvalidValue)?,
        runtime.find_stream(stream)?,
    );
    // SAFETY: the C caller asked for this call, with this argument, on another thread.
    let work = Work::Host(Arc::new(move |_| unsafe { function(data.0 as _) }));
    runtime.submit(stream, work).map(drop)
}

pub(super) fn add_callback(
    runtime: &mut Locked,
    handle: Handle,
    callback: Callback,
    data: Pointer,
    flags: u32,
) -> Result {
    let callback = callback
        .0
        .filter(|_| flags == 0)
        .ok_or(Code::InvalidValue)?;
    let stream = runtime.find_stream(handle)?;
    runtime.forbid_capture_of(stream)?;
    // SAFETY: the C caller asked for this call, with these arguments, on another thread.
    let work = Work::Host(Arc::new(move |status| unsafe {
        callback(handle, status.0, data.0 as _)
    }));
    runtime.submit(stream, work).map(drop)
}
