//! `hipMemcpyWithStream`, in each direction and on one or more streams and devices.

use std::iter;

use anyhow::Result;
use redwave::driver::StreamHandle;
use redwave::{CopyKind, DeviceBuffer, Stream};

use crate::data::{Addends, Element, check, fetch, fresh, poisoned};
use crate::{Gpu, Machine};

fn len(machine: &Machine) -> usize {
    machine.scaled(4 << 20, 50)
}

/// A stream, and the three buffers of an addition on it.
struct Addition<'a> {
    gpu: &'a Gpu,
    stream: Stream,
    a: DeviceBuffer<i32>,
    b: DeviceBuffer<i32>,
    sums: DeviceBuffer<i32>,
}

impl<'a> Addition<'a> {
    fn new(gpu: &'a Gpu, len: usize) -> Result<Self> {
        let stream = gpu.blocking_stream()?;
        Ok(Self {
            gpu,
            a: poisoned(&stream, len)?,
            b: poisoned(&stream, len)?,
            sums: poisoned(&stream, len)?,
            stream,
        })
    }

    fn upload(&mut self, addends: &Addends<i32>, kind: CopyKind) -> Result<()> {
        self.stream.copy_blocking(&addends.a, &mut self.a, kind)?;
        Ok(self.stream.copy_blocking(&addends.b, &mut self.b, kind)?)
    }

    fn copy_inputs(&mut self, from: &Self, kind: CopyKind) -> Result<()> {
        self.stream.copy_blocking(&from.a, &mut self.a, kind)?;
        Ok(self.stream.copy_blocking(&from.b, &mut self.b, kind)?)
    }

    fn launch(&mut self) -> Result<()> {
        let (kernels, grid) = (&self.gpu.kernels, self.gpu.grid(self.sums.len(), 256));
        Ok(kernels.vector_add(&self.stream, grid, &self.a, &self.b, &mut self.sums)?)
    }

    fn finish(&self, addends: &Addends<i32>) -> Result<()> {
        let device = &self.gpu.device;
        self.stream.synchronize()?;
        let what = format!("the sums on device {}", device.ordinal());
        addends.check_sums(&what, &fetch(device, &self.sums)?)
    }
}

/// The bare call, without the wait that [`Stream::copy_blocking`] adds.
///
/// # Safety
/// `from` must have as many elements as `to`, and only earlier work on `stream` may be writing them.
unsafe fn bare_copy(
    stream: &Stream,
    from: *const i32,
    to: &mut [i32],
    kind: CopyKind,
) -> Result<()> {
    let (device, handle) = (stream.device(), StreamHandle(stream.as_raw()));
    let (bytes, to) = (size_of_val(to), to.as_mut_ptr());
    device.make_current()?;
    let driver = device.runtime().driver();
    // SAFETY: by the caller's promise, and a copy to the host is over when the call returns.
    Ok(unsafe { driver.copy_with_stream(to.into(), from.into(), bytes, kind, handle) }?)
}

/// Adds other numbers on a stream for each of `gpus`, all in flight together.
fn add_separately(machine: &Machine, gpus: &[&Gpu]) -> Result<()> {
    let mut additions = Vec::new();
    for gpu in gpus {
        additions.push((
            Addition::new(gpu, len(machine))?,
            Addends::new(len(machine)),
        ));
    }
    for (addition, addends) in &mut additions {
        addition.upload(addends, CopyKind::HostToDevice)?;
    }
    for (addition, _) in &mut additions {
        addition.launch()?;
    }
    additions
        .iter()
        .try_for_each(|(addition, addends)| addition.finish(addends))
}

/// Uploads to device 0, copies from there to each of `targets`, and adds everywhere.
fn add_copies(machine: &Machine, targets: &[&Gpu], kind: CopyKind) -> Result<()> {
    let addends = Addends::new(len(machine));
    let mut source = Addition::new(machine.first(), len(machine))?;
    let mut copies = targets
        .iter()
        .map(|gpu| Addition::new(gpu, len(machine)))
        .collect::<Result<Vec<_>>>()?;
    source.upload(&addends, CopyKind::HostToDevice)?;
    for copy in &mut copies {
        copy.copy_inputs(&source, kind)?;
    }
    for addition in iter::once(&mut source).chain(&mut copies) {
        addition.launch()?;
    }
    iter::once(&source)
        .chain(&copies)
        .try_for_each(|addition| addition.finish(&addends))
}

/// Adds and reads the sums back on one stream: after a wait, and then with only the copy to do the waiting.
fn round_trip(machine: &Machine, up: CopyKind, down: CopyKind) -> Result<()> {
    let mut addition = Addition::new(machine.first(), len(machine))?;
    let mut sums = vec![i32::POISON; len(machine)];

    let addends = Addends::new(len(machine));
    addition.upload(&addends, up)?;
    addition.launch()?;
    addition.stream.synchronize()?;
    addition
        .stream
        .copy_blocking(&addition.sums, &mut sums, down)?;
    addends.check_sums("the sums copied after a wait", &sums)?;

    let addends = Addends::new(len(machine));
    addition.upload(&addends, up)?;
    addition.launch()?;
    // SAFETY: the lengths are equal, and the kernel is ahead on the same stream.
    unsafe { bare_copy(&addition.stream, addition.sums.as_ptr(), &mut sums, down) }?;
    addends.check_sums("the sums copied with no wait", &sums)?;
    Ok(addition.stream.synchronize()?)
}

pub(super) fn one_stream(machine: &Machine) -> Result<()> {
    add_separately(machine, &[machine.first()])
}

pub(super) fn two_streams(machine: &Machine) -> Result<()> {
    add_separately(machine, &[machine.first(); 2])
}

pub(super) fn stream_per_device(machine: &Machine) -> Result<()> {
    add_separately(machine, &Vec::from_iter(machine.several()?))
}

pub(super) fn device_to_host(machine: &Machine) -> Result<()> {
    round_trip(machine, CopyKind::HostToDevice, CopyKind::DeviceToHost)
}

pub(super) fn default_kind(machine: &Machine) -> Result<()> {
    round_trip(machine, CopyKind::Default, CopyKind::Default)
}

pub(super) fn within_a_device(machine: &Machine) -> Result<()> {
    add_copies(machine, &[machine.first()], CopyKind::DeviceToDevice)
}

pub(super) fn between_devices(machine: &Machine) -> Result<()> {
    add_copies(
        machine,
        &machine.peers_of_first()?,
        CopyKind::DeviceToDevice,
    )
}

pub(super) fn default_kind_between_devices(machine: &Machine) -> Result<()> {
    machine.require_amd()?;
    add_copies(machine, &machine.peers_of_first()?, CopyKind::Default)
}

pub(super) fn host_to_host(machine: &Machine) -> Result<()> {
    let stream = machine.first().blocking_stream()?;
    let mut to = vec![i32::POISON; len(machine)];

    let from = fresh(to.len());
    stream.copy_blocking(&from, &mut to, CopyKind::HostToHost)?;
    stream.synchronize()?;
    check("the copy after a wait", &to, |index| from[index])?;

    let from = fresh(to.len());
    // SAFETY: the lengths are equal, and nothing writes `from`.
    unsafe { bare_copy(&stream, from.as_ptr(), &mut to, CopyKind::HostToHost) }?;
    let copied = check("the copy with no wait", &to, |index| from[index]);
    stream.synchronize()?;
    copied
}
