//! Copies, and which of them have finished when the call returns.

use super::{Handle, Pointer};
use crate::runtime::{Code, Locked, Region, Result, StreamId, Work};

const DEVICE_TO_DEVICE: u32 = 3;

/// Which sides a `hipMemcpyKind` says are on a device, the destination first.
fn device_sides(kind: u32) -> Result<[bool; 2]> {
    match kind {
        0 | 4 => Ok([false, false]),
        1 => Ok([true, false]),
        2 => Ok([false, true]),
        DEVICE_TO_DEVICE | 1024 => Ok([true, true]),
        _ => Err(Code::InvalidMemcpyDirection.into()),
    }
}

/// A copy that passed HIP's checks and is not empty.
#[derive(Clone, Copy)]
struct Transfer {
    to: Region,
    from: Region,
}

impl Transfer {
    fn linear(
        runtime: &Locked,
        to: Pointer,
        from: Pointer,
        len: u64,
        kind: u32,
    ) -> Result<Option<Self>> {
        if len == 0 {
            return Ok(None);
        }
        Code::InvalidValue.when(to.0 == 0 || from.0 == 0)?;
        Self::pitched(runtime, [(to, len), (from, len)], len, 1, kind)
    }

    /// `sides` are the destination and the source, each with its pitch.
    fn pitched(
        runtime: &Locked,
        sides: [(Pointer, u64); 2],
        width: u64,
        rows: u64,
        kind: u32,
    ) -> Result<Option<Self>> {
        let on_device = device_sides(kind)?;
        if width == 0 || rows == 0 {
            return Ok(None);
        }
        Code::InvalidPitchValue.when(sides.iter().any(|(_, pitch)| width > *pitch))?;
        let side = |index: usize| {
            let (Pointer(address), pitch) = sides[index];
            let region = runtime.region(address, width, rows, pitch)?;
            if on_device[index] && region.is_pageable() {
                return Err(Code::InvalidValue.because(format!(
                    "the copy's kind says that {address:#x} is on a device, but it is pageable memory"
                )));
            }
            region.check_bounds(Code::InvalidValue).map(|()| region)
        };
        Ok(Some(Self {
            to: side(0)?,
            from: side(1)?,
        }))
    }

    fn work(self) -> Work {
        Work::Copy {
            to: self.to,
            from: self.from,
        }
    }

    fn is_between_devices(self) -> bool {
        self.to.device().is_some() && self.from.device().is_some()
    }

    fn is_within_a_device(self) -> bool {
        self.is_between_devices() && self.to.device() == self.from.device()
    }

    fn has_pageable_side(self) -> bool {
        self.to.is_pageable() || self.from.is_pageable()
    }

    /// Runs as a call without "Async" in its name, which may yet return early.
    fn run(self, runtime: &mut Locked, stream: StreamId, returns_early: bool) -> Result {
        runtime.submit_blocking(stream, self.work(), returns_early)
    }

    /// Runs as an "Async" call, which may yet wait, but leaves findings to the next synchronisation.
    fn queue(self, runtime: &mut Locked, stream: StreamId, waits: bool) -> Result {
        if let Some(done) = runtime.submit(stream, self.work())?.filter(|_| waits) {
            runtime.wait(&done);
        }
        Ok(())
    }
}

pub(super) fn linear(
    runtime: &mut Locked,
    to: Pointer,
    from: Pointer,
    len: u64,
    kind: u32,
) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureImplicit)?;
    with_stream(runtime, to, from, len, kind, Handle::NULL)
}

pub(super) fn with_stream(
    runtime: &mut Locked,
    to: Pointer,
    from: Pointer,
    len: u64,
    kind: u32,
    stream: Handle,
) -> Result {
    let stream = runtime.find_stream(stream)?;
    runtime.forbid_capture_of(stream)?;
    let transfer = Transfer::linear(runtime, to, from, len, kind)?;
    transfer.map_or(Ok(()), |transfer| {
        transfer.run(runtime, stream, transfer.is_within_a_device())
    })
}

pub(super) fn linear_async(
    runtime: &mut Locked,
    to: Pointer,
    from: Pointer,
    len: u64,
    kind: u32,
    stream: Handle,
) -> Result {
    let stream = runtime.find_stream(stream)?;
    let transfer = Transfer::linear(runtime, to, from, len, kind)?;
    transfer.map_or(Ok(()), |transfer| {
        transfer.queue(runtime, stream, transfer.has_pageable_side())
    })
}

pub(super) fn directed<const KIND: u32>(
    runtime: &mut Locked,
    to: Pointer,
    from: Pointer,
    len: u64,
) -> Result {
    linear(runtime, to, from, len, KIND)
}

pub(super) fn directed_async<const KIND: u32>(
    runtime: &mut Locked,
    to: Pointer,
    from: Pointer,
    len: u64,
    stream: Handle,
) -> Result {
    linear_async(runtime, to, from, len, KIND, stream)
}

pub(super) fn peer(
    runtime: &mut Locked,
    to: Pointer,
    to_device: i32,
    from: Pointer,
    from_device: i32,
    len: u64,
) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureImplicit)?;
    runtime
        .ordinal(to_device)
        .and(runtime.ordinal(from_device))?;
    let stream = runtime.find_stream(Handle::NULL)?;
    let Some(transfer) = Transfer::linear(runtime, to, from, len, DEVICE_TO_DEVICE)? else {
        return Ok(());
    };
    let destination = transfer
        .to
        .device()
        .map(|device| runtime.devices[device].null_stream);
    transfer.queue(runtime, stream, false)?;
    if let Some(destination) = destination.filter(|destination| *destination != stream) {
        runtime.enqueue(destination, Work::Nothing, vec![stream]);
    }
    Ok(())
}

pub(super) fn peer_async(
    runtime: &mut Locked,
    to: Pointer,
    to_device: i32,
    from: Pointer,
    from_device: i32,
    len: u64,
    stream: Handle,
) -> Result {
    runtime
        .ordinal(to_device)
        .and(runtime.ordinal(from_device))?;
    linear_async(runtime, to, from, len, DEVICE_TO_DEVICE, stream)
}

#[expect(clippy::too_many_arguments, reason = "HIP's signature")]
pub(super) fn pitched(
    runtime: &mut Locked,
    to: Pointer,
    to_pitch: u64,
    from: Pointer,
    from_pitch: u64,
    width: u64,
    rows: u64,
    kind: u32,
) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureImplicit)?;
    let stream = runtime.find_stream(Handle::NULL)?;
    let transfer = Transfer::pitched(
        runtime,
        [(to, to_pitch), (from, from_pitch)],
        width,
        rows,
        kind,
    )?;
    transfer.map_or(Ok(()), |transfer| {
        transfer.run(runtime, stream, transfer.is_between_devices())
    })
}

#[expect(clippy::too_many_arguments, reason = "HIP's signature")]
pub(super) fn pitched_async(
    runtime: &mut Locked,
    to: Pointer,
    to_pitch: u64,
    from: Pointer,
    from_pitch: u64,
    width: u64,
    rows: u64,
    kind: u32,
    stream: Handle,
) -> Result {
    let stream = runtime.find_stream(stream)?;
    let transfer = Transfer::pitched(
        runtime,
        [(to, to_pitch), (from, from_pitch)],
        width,
        rows,
        kind,
    )?;
    transfer.map_or(Ok(()), |transfer| {
        transfer.queue(runtime, stream, transfer.to.is_pageable())
    })
}
