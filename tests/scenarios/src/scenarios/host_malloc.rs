//! `hipHostMalloc`: its flags, when the host sees a kernel's writes, its size, and its refusals.

use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use redwave::driver::{Address, CaptureMode, GraphHandle, StreamHandle};
use redwave::raw::code;
use redwave::{EventFlags, Grid, PinnedBuffer, PinnedFlags, StreamFlags};

use crate::data::{Addends, Element, check, poisoned};
use crate::machine::{free_host_memory, skip};
use crate::raw::{Raw, expect};
use crate::{Gpu, Machine};

/// Elements in the buffers of all but the first and the oversized cases.
const LEN: usize = 16 << 10;
const BYTES: usize = LEN * size_of::<i32>();

pub(super) fn basic(machine: &Machine) -> Result<()> {
    let properties = machine.first().device.properties();
    if !properties.can_map_host_memory {
        return Err(skip("the device cannot map host memory"));
    }
    let mut sections = vec![("Default", PinnedFlags::DEFAULT)];
    if machine.is_nvidia() {
        machine.note("Default only: the other flags are AMD-only");
    } else {
        sections.push(("Coherent", PinnedFlags::COHERENT));
        sections.push(("NonCoherent", PinnedFlags::NON_COHERENT));
        if matches!(
            properties.arch.split(':').next(),
            Some("gfx1200" | "gfx1201")
        ) {
            machine.note("Uncached is left out on this processor, as in the original");
        } else {
            sections.push(("Uncached", PinnedFlags::UNCACHED));
            if machine.is_hip_before(7, 0)? {
                machine.note("this runtime ignores Uncached, which needs ROCm 7");
            }
        }
    }
    sections.into_iter().try_for_each(|(name, flags)| {
        add_in_pinned_memory(machine, flags).with_context(|| format!("with {name}"))
    })
}

fn add_in_pinned_memory(machine: &Machine, flags: PinnedFlags) -> Result<()> {
    let (Gpu { device, kernels }, len) = (machine.first(), machine.scaled(1 << 20, 512));
    let (stream, grid) = (device.null_stream()?, Grid::new(len / 512, 512));
    let addends = Addends::<f32>::new(len);
    let mut a = device.pinned_with(len, PinnedFlags::WRITE_COMBINED | PinnedFlags::MAPPED)?;
    let mut b = device.pinned_with(len, flags)?;
    let mut sums = device.pinned_with(len, PinnedFlags::MAPPED)?;
    a.write()?.copy_from_slice(&addends.a);
    b.write()?.copy_from_slice(&addends.b);

    let mut b_on_device = poisoned(&stream, len)?;
    device.copy(&b, &mut b_on_device)?;
    sums.write()?.fill(f32::POISON);
    kernels.vector_add(&stream, grid, &a, &b_on_device, &mut sums)?;
    device.synchronize()?;
    addends.check_sums("the sums with a copy of the memory", &sums.read()?)?;

    sums.write()?.fill(f32::POISON);
    kernels.vector_add(&stream, grid, &a, &b, &mut sums)?;
    device.synchronize()?;
    addends.check_sums("the sums with the memory itself", &sums.read()?)
}

pub(super) fn negative(machine: &Machine) -> Result<()> {
    machine.require_amd()?;
    let raw = Raw::on(&machine.first().device)?;
    let mut address = Address(std::ptr::dangling_mut());
    let found = raw.host_malloc(
        &mut address,
        BYTES,
        PinnedFlags::COHERENT | PinnedFlags::NON_COHERENT,
    );
    expect(
        "an allocation both coherent and not",
        found,
        code::INVALID_VALUE,
    )?;
    ensure!(
        address == Address::NULL,
        "the refused allocation left {address:?}, not null"
    );
    Ok(())
}

pub(super) fn non_coherent(machine: &Machine) -> Result<()> {
    let events = [EventFlags::RELEASE_TO_SYSTEM];
    writes_reach_the_host(machine, PinnedFlags::NON_COHERENT, &events)
}

pub(super) fn coherent(machine: &Machine) -> Result<()> {
    let events = [EventFlags::RELEASE_TO_DEVICE, EventFlags::RELEASE_TO_SYSTEM];
    writes_reach_the_host(machine, PinnedFlags::COHERENT, &events)
}

pub(super) fn default_flags(machine: &Machine) -> Result<()> {
    writes_reach_the_host(machine, PinnedFlags::DEFAULT, &[EventFlags::DEFAULT])
}

#[derive(Clone, Copy, Debug)]
enum Wait {
    Device,
    Stream,
    Event,
}

fn writes_reach_the_host(
    machine: &Machine,
    flags: PinnedFlags,
    events: &[EventFlags],
) -> Result<()> {
    let gpu = machine.first();
    let mut memory = gpu.device.pinned_with(machine.scaled(LEN, 64), flags)?;
    for &event in events {
        for wait in [Wait::Device, Wait::Stream, Wait::Event] {
            set_and_wait(gpu, &mut memory, event, wait).with_context(|| {
                format!(
                    "waiting for the {wait:?} with event flags {:#x}",
                    event.bits()
                )
            })?;
        }
    }
    Ok(())
}

fn set_and_wait(
    gpu: &Gpu,
    memory: &mut PinnedBuffer<i32>,
    flags: EventFlags,
    wait: Wait,
) -> Result<()> {
    let (null_stream, stream) = (gpu.device.null_stream()?, gpu.blocking_stream()?);
    let grid = Grid::new(memory.len() / 64, 64);

    gpu.kernels.set(&null_stream, grid, &mut *memory, -42)?;
    gpu.device.synchronize()?;
    check("the first value", &memory.read()?, |_| -42)?;

    gpu.kernels.set(&stream, grid, &mut *memory, 13)?;
    let event = stream.record_with(flags)?;
    match wait {
        Wait::Device => gpu.device.synchronize(),
        Wait::Stream => stream.synchronize(),
        Wait::Event => event.synchronize(),
    }?;
    // The work is now known to be over, so `read` adds no wait of its own.
    check("the second value", &memory.read()?, |_| 13)
}

pub(super) fn null_device_pointer(machine: &Machine) -> Result<()> {
    let device = &machine.first().device;
    let (memory, raw) = (device.pinned::<i32>(1)?, Raw::on(device)?);
    // SAFETY: the memory is pinned, and the runtime refuses the null before it would write there.
    let found = unsafe { raw.host_device_pointer(null_mut(), memory.as_ptr().into()) };
    expect(
        "a look-up with nowhere to put the pointer",
        found,
        code::INVALID_VALUE,
    )
}

/// Pins 5% more than the device's whole memory.
fn oversized(gpu: &Gpu) -> Result<PinnedBuffer<u8>> {
    let total = gpu.device.memory_info()?.total;
    let (bytes, free) = (total + total / 20, free_host_memory());
    if bytes > free / 2 {
        let [bytes, free] = [bytes, free].map(|bytes| bytes >> 20);
        return Err(skip(format!(
            "it pins {bytes} MiB, more than half of the host's free {free} MiB"
        )));
    }
    Ok(gpu.device.pinned(bytes)?)
}

pub(super) fn more_than_the_device_has(machine: &Machine) -> Result<()> {
    // Allocating has the host write every byte.
    oversized(machine.first()).map(drop)
}

pub(super) fn use_more_than_the_device_has(machine: &Machine) -> Result<()> {
    const CLEARED: usize = 1024;
    const VALUE: u8 = 32;
    /// A prime, so that the samples fall on every page and at every alignment.
    const SAMPLE_STEP: usize = 4093;

    machine.require_amd()?;
    let gpu = machine.first();
    let (mut memory, stream) = (oversized(gpu)?, gpu.device.null_stream()?);

    memory.write()?[..=CLEARED].fill(0xff);
    stream.fill(memory.slice_mut(..CLEARED)?, 0)?;
    check("the cleared start", &memory.read()?[..=CLEARED], |index| {
        if index < CLEARED { 0 } else { 0xff }
    })?;

    gpu.kernels
        .set(&stream, gpu.grid(memory.len(), 512), &mut memory, VALUE)?;
    gpu.device.synchronize()?;
    let bytes = memory.read()?;
    let end = bytes.len().min(1 << 20);
    check("the start", &bytes[..end], |_| VALUE)?;
    check("the end", &bytes[bytes.len() - end..], |_| VALUE)?;
    let samples: Vec<_> = bytes.iter().step_by(SAMPLE_STEP).copied().collect();
    check("the samples of every page", &samples, |_| VALUE)
}

pub(super) fn capture(machine: &Machine) -> Result<()> {
    let (device, refused) = (&machine.first().device, code::STREAM_CAPTURE_UNSUPPORTED);
    let after_refusal = match machine.is_hip_before(6, 2)? {
        true => code::SUCCESS,
        false => code::STREAM_CAPTURE_INVALIDATED,
    };
    let (raw, driver) = (Raw::on(device)?, device.runtime().driver());
    for (mode, of_allocation, of_end) in [
        (None, code::SUCCESS, code::SUCCESS),
        (Some(CaptureMode::Global), refused, after_refusal),
        (Some(CaptureMode::ThreadLocal), refused, after_refusal),
        (Some(CaptureMode::Relaxed), code::SUCCESS, code::SUCCESS),
    ] {
        let stream = driver.create_stream(StreamFlags::DEFAULT)?;
        let (mut address, mut graph) = (Address::NULL, GraphHandle::NULL);
        let mut run = |stream: StreamHandle| {
            if let Some(mode) = mode {
                // SAFETY: the stream is live.
                unsafe { driver.begin_capture(stream, mode) }?;
            }
            let allocated = raw.host_malloc(&mut address, BYTES, PinnedFlags::DEFAULT);
            // SAFETY: the stream is live.
            let ended = mode.map(|_| unsafe { raw.end_capture(stream, &mut graph) });
            expect("the allocation", allocated, of_allocation)?;
            let has_memory = address != Address::NULL;
            ensure!(
                has_memory == (allocated == code::SUCCESS),
                "the allocation gave {address:?}"
            );
            if let Some(ended) = ended {
                expect("the capture's end", ended, of_end)?;
                let has_graph = graph != GraphHandle::NULL;
                ensure!(
                    has_graph == (ended == code::SUCCESS),
                    "the capture gave {graph:?}"
                );
            }
            Ok(())
        };
        let outcome = run(stream);
        // SAFETY: each object was made above and has no work, and the capture is over once its stream is gone.
        let released = unsafe {
            [
                Some(driver.destroy_stream(stream)),
                (graph != GraphHandle::NULL).then(|| driver.destroy_graph(graph)),
                (address != Address::NULL).then(|| driver.free_pinned(address)),
            ]
        };
        outcome.with_context(|| format!("with the capture mode {mode:?}"))?;
        released.into_iter().flatten().collect::<Result<(), _>>()?;
    }
    Ok(())
}
