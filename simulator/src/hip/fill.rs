//! Fills.

use bytemuck::Pod;

use super::{Handle, Pointer};
use crate::played::PLAYED;
use crate::runtime::{CaptureState, Code, Locked, Region, Result, Work};

/// The region of a linear fill, or `None` if it is empty.
fn linear_target(runtime: &Locked, to: Pointer, len: u64) -> Result<Option<Region>> {
    if len == 0 {
        return Ok(None);
    }
    let region = runtime.region(to.0, len, 1, len)?;
    Code::InvalidValue.when(region.is_pageable())?;
    region
        .check_bounds(Code::InvalidValue)
        .map(|()| Some(region))
}

/// As in HIP, the size is checked without the pitch. An overrun becomes a finding when it runs.
fn pitched_target(
    runtime: &Locked,
    to: Pointer,
    pitch: u64,
    width: u64,
    rows: u64,
) -> Result<Option<Region>> {
    let Some(packed) = linear_target(runtime, to, width.saturating_mul(rows))? else {
        return Ok(None);
    };
    let made = packed.owner.and_then(|owner| runtime.heap.rows(owner.base));
    Code::InvalidValue.when(width > pitch || made.is_some_and(|made| rows > made))?;
    Ok(Some(Region {
        width,
        rows,
        pitch,
        ..packed
    }))
}

fn work(to: Region, value: &[u8]) -> Work {
    Work::Fill {
        to,
        pattern: std::array::from_fn(|index| value[index % value.len()]),
    }
}

/// Returns early only for device memory that is filled from its base address.
fn run(runtime: &mut Locked, target: Result<Option<Region>>, value: &[u8]) -> Result {
    runtime.forbid_in_any_capture(Code::StreamCaptureImplicit)?;
    let stream = runtime.find_stream(Handle::NULL)?;
    let Some(to) = target? else { return Ok(()) };
    let from_base = to.owner.is_some_and(|owner| owner.base == to.address);
    runtime.submit_blocking(stream, work(to, value), to.device().is_some() && from_base)
}

fn queue(
    runtime: &mut Locked,
    target: Result<Option<Region>>,
    value: &[u8],
    stream: Handle,
) -> Result {
    let stream = runtime.find_stream(stream)?;
    target?.map_or(Ok(()), |to| {
        runtime.submit(stream, work(to, value)).map(drop)
    })
}

pub(super) fn elements<T: Pod>(runtime: &mut Locked, to: Pointer, value: T, count: u64) -> Result {
    let target = linear_target(runtime, to, count.saturating_mul(size_of::<T>() as u64));
    run(runtime, target, bytemuck::bytes_of(&value))
}

pub(super) fn elements_async<T: Pod>(
    runtime: &mut Locked,
    to: Pointer,
    value: T,
    count: u64,
    stream: Handle,
) -> Result {
    let target = linear_target(runtime, to, count.saturating_mul(size_of::<T>() as u64));
    queue(runtime, target, bytemuck::bytes_of(&value), stream)
}

pub(super) fn bytes(runtime: &mut Locked, to: Pointer, value: i32, len: u64) -> Result {
    elements(runtime, to, value as u8, len)
}

pub(super) fn bytes_async(
    runtime: &mut Locked,
    to: Pointer,
    value: i32,
    len: u64,
    stream: Handle,
) -> Result {
    elements_async(runtime, to, value as u8, len, stream)
}

pub(super) fn pitched(
    runtime: &mut Locked,
    to: Pointer,
    pitch: u64,
    value: i32,
    width: u64,
    rows: u64,
) -> Result {
    let target = pitched_target(runtime, to, pitch, width, rows);
    run(runtime, target, &[value as u8])
}

pub(super) fn pitched_async(
    runtime: &mut Locked,
    to: Pointer,
    pitch: u64,
    value: i32,
    width: u64,
    rows: u64,
    stream: Handle,
) -> Result {
    let found = runtime.find_stream(stream)?;
    if runtime.stream(found).capture != CaptureState::None && !PLAYED.can_capture_2d_fills() {
        return Err(Code::InvalidValue.because("this release cannot capture a 2-D fill"));
    }
    let target = pitched_target(runtime, to, pitch, width, rows);
    queue(runtime, target, &[value as u8], stream)
}
