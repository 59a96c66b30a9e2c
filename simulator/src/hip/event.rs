//! Events.

use super::{Handle, Out};
use crate::runtime::{Code, Event, Locked, Result};

const BLOCKING_SYNC: u32 = 1;
const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;
/// DisableSystemFence, ReleaseToDevice and ReleaseToSystem, which exclude one another.
const FENCES: u32 = 0xe000_0000;

pub(super) fn create(runtime: &mut Locked, out: Out<Handle>) -> Result {
    create_with_flags(runtime, out, 0)
}

pub(super) fn create_with_flags(runtime: &mut Locked, out: Out<Handle>, flags: u32) -> Result {
    out.require()?;
    let timed = flags & DISABLE_TIMING == 0;
    let unknown = flags & !(BLOCKING_SYNC | DISABLE_TIMING | INTERPROCESS | FENCES) != 0;
    Code::InvalidValue.when(
        unknown || (flags & FENCES).count_ones() > 1 || (timed && flags & INTERPROCESS != 0),
    )?;
    let (event, handle) = (
        Event::new(runtime.current_device()?, timed),
        runtime.new_handle(),
    );
    runtime.events.insert(handle, event);
    out.set(handle)
}

pub(super) fn destroy(runtime: &mut Locked, event: Handle) -> Result {
    Code::InvalidHandle.when(event == Handle::NULL)?;
    let event = runtime
        .events
        .remove(&event)
        .ok_or(Code::ContextIsDestroyed)?;
    runtime.check_present(event.device)
}

pub(super) fn record(runtime: &mut Locked, event: Handle, stream: Handle) -> Result {
    runtime.event(event)?;
    let stream = runtime.find_stream(stream)?;
    runtime.record_event(event, stream)
}

pub(super) fn synchronize(runtime: &mut Locked, event: Handle) -> Result {
    let device = runtime.event(event)?.device;
    let Some(recording) = runtime.recording(event)? else {
        return Ok(());
    };
    if runtime.is_destroyed(recording.stream) {
        return Err(Code::ContextIsDestroyed.because(
            "the event's stream was destroyed, and ROCm 5.7 to 6.4 would read its freed memory here",
        ));
    }
    runtime.synchronize(&recording.milestone, device)
}

pub(super) fn query(runtime: &mut Locked, event: Handle) -> Result {
    let Some(recording) = runtime.recording(event)? else {
        return Ok(());
    };
    runtime.poll(&recording.milestone)?;
    runtime.report(&recording.milestone)
}

pub(super) fn elapsed_time(
    runtime: &mut Locked,
    out: Out<f32>,
    start: Handle,
    stop: Handle,
) -> Result {
    out.require()?;
    let (first, second) = (runtime.event(start)?, runtime.event(stop)?);
    Code::InvalidHandle.when(!first.timed || !second.timed || first.device != second.device)?;
    let (start, stop) = runtime
        .recording(start)?
        .zip(runtime.recording(stop)?)
        .ok_or(Code::InvalidHandle)?;
    runtime
        .poll(&start.milestone)
        .and(runtime.poll(&stop.milestone))?;
    let (start, stop) = start
        .time
        .get()
        .zip(stop.time.get())
        .ok_or(Code::NotReady)?;
    // One of the two differences saturates at zero.
    out.set(((*stop - *start).as_secs_f32() - (*start - *stop).as_secs_f32()) * 1e3)
}
