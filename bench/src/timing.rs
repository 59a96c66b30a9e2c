//! Event timings of each workload beside its peers, by one path on every platform.

use anyhow::{Context, Result};
use rayon::prelude::*;
use redwave::{DeviceBuffer, Event, Module, Platform, Stream};

use crate::{
    data::random,
    peers::{self, VendorLibrary},
    report::{Row, Section, Target},
    workload::{Case, Gpu, Size, Work, Workload},
};

/// One way to do a workload's work.
enum Side {
    Ours,
    Twin(Module),
    Vendor(VendorLibrary),
    /// A copy of this many words, which moves as many bytes as the work, read and written together.
    Copy(usize),
}

/// A peer's name, its side unless it is missing, and the target against it.
type Peer = (&'static str, Option<Side>, Option<Target>);

struct Timer {
    gpu: Gpu,
    size: Size,
    copy_from: DeviceBuffer<u32>,
    copy_to: DeviceBuffer<u32>,
}

pub(crate) fn measure(workloads: &[&Workload]) -> Result<Section> {
    let gpu = Gpu::open()?;
    let device = gpu.device().clone();
    let (size, title) = match device.platform() {
        Platform::Sim => (
            Size::Simulated,
            format!("Not GPU timings: the timing path, exercised on {device}"),
        ),
        _ => (
            Size::Full,
            format!("GPU timings on {device}: medians of event times"),
        ),
    };
    let compiled: Vec<_> = workloads
        .par_iter()
        .map(|workload| compiled_peer(&gpu, workload))
        .collect();
    let (copy_from, copy_to) = (gpu.stream.zeros(0)?, gpu.stream.zeros(0)?);
    let mut timer = Timer {
        gpu,
        size,
        copy_from,
        copy_to,
    };
    let mut section = Section::new("timing", title);
    for (workload, peer) in workloads.iter().zip(compiled) {
        section.add(
            workload.name,
            peer.and_then(|peer| timer.rows(workload, peer)),
        );
    }
    Ok(section)
}

fn compiled_peer(gpu: &Gpu, workload: &Workload) -> Result<Option<Peer>> {
    let device = gpu.device();
    if device.platform() != Platform::Nvidia {
        let image = peers::compile_twin(workload, &device.properties().arch)?;
        // SAFETY: the twins have no initialisers.
        let twin = image
            .map(|image| unsafe { Module::load(device, &image) })
            .transpose()?;
        return Ok(Some(("HIP C++", twin.map(Side::Twin), None)));
    }
    let Some(vendor) = &workload.vendor else {
        return Ok(None);
    };
    let library = VendorLibrary::compile(vendor.source, vendor.flags, device)?;
    Ok(Some((
        vendor.name,
        library.map(Side::Vendor),
        Some(Target::AtLeast(workload.target)),
    )))
}

impl Timer {
    fn rows(&mut self, workload: &Workload, compiled: Option<Peer>) -> Result<Vec<Row>> {
        let case = &mut *(workload.prepare)(&self.gpu, self.size)?;
        let mut peers = Vec::from_iter(compiled);
        if let Work::Bytes(bytes) = case.work() {
            let has_target = workload.vendor.is_none() && matches!(self.size, Size::Full);
            let target = has_target.then_some(Target::AtLeast(workload.target));
            peers.push(("copy", Some(self.copy_of(bytes)?), target));
        }
        let present = peers
            .iter()
            .filter_map(|(name, side, _)| Some((*name, side.as_ref()?)));
        let sides: Vec<_> = [("ours", &Side::Ours)].into_iter().chain(present).collect();
        for (name, side) in &sides {
            self.check(case, side)
                .with_context(|| format!("checking {name}"))?;
        }
        let mut medians = self.medians(case, &sides)?.into_iter();

        let (amount, unit) = match case.work() {
            Work::Bytes(bytes) => (bytes as f64 / 1e9, "GB/s"),
            Work::Flops(flops) => (flops as f64 / 1e12, "TFLOP/s"),
            Work::Keys(keys) => (keys as f64 / 1e9, "Gkeys/s"),
        };
        let ours = medians.next().context("nothing was timed")?;
        let row = |(name, side, target): &Peer| {
            let peer = side.as_ref().and_then(|_| medians.next());
            Row::new(workload.name, &case.label(), unit, amount / ours)
                .beside(name, peer.map(|seconds| amount / seconds))
                .aiming(*target)
                .detail("ms", ours * 1e3, peer.map(|seconds| seconds * 1e3))
        };
        Ok(peers.iter().map(row).collect())
    }

    fn copy_of(&mut self, bytes: usize) -> Result<Side> {
        let len = bytes / 2 / size_of::<u32>();
        if self.copy_from.len() < len {
            self.copy_from = self.gpu.stream.upload(&random(len, 0, |rng| rng.u32(..)))?;
            self.copy_to = self.gpu.stream.zeros(len)?;
        }
        Ok(Side::Copy(len))
    }

    fn run(&mut self, case: &mut dyn Case, side: &Side) -> Result<()> {
        match side {
            Side::Ours => case.run_ours(&self.gpu),
            Side::Twin(twin) => case.run_twin(&self.gpu, twin),
            Side::Vendor(vendor) => case.run_vendor(&self.gpu, vendor),
            &Side::Copy(len) => Ok(self
                .gpu
                .stream
                .copy(self.copy_from.slice(..len)?, self.copy_to.slice_mut(..len)?)?),
        }
    }

    fn check(&mut self, case: &mut dyn Case, side: &Side) -> Result<()> {
        if let Side::Copy(_) = side {
            return Ok(());
        }
        case.reset(&self.gpu)?;
        self.run(case, side)?;
        case.check(&self.gpu)
    }

    fn medians(&mut self, case: &mut dyn Case, sides: &[(&str, &Side)]) -> Result<Vec<f64>> {
        medians(
            self.size,
            sides,
            &mut (self, case),
            |(timer, _)| &timer.gpu.stream,
            |(timer, case)| case.reset(&timer.gpu),
            |(timer, case), (_, side)| timer.run(*case, side),
        )
    }
}

/// Each side's median in seconds. The sides take turns, so that a drifting clock treats them
/// alike. Each runs twice a turn and the second run counts, so that none pays for writing back
/// what another left in the cache. Nothing waits until the end, so the host keeps ahead.
pub(crate) fn medians<S, State>(
    size: Size,
    sides: &[S],
    state: &mut State,
    stream: impl Fn(&State) -> &Stream,
    mut reset: impl FnMut(&mut State) -> Result<()>,
    mut run: impl FnMut(&mut State, &S) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut events: Vec<_> = sides.iter().map(|_| Vec::new()).collect();
    for _ in 0..size.pick(31, 1) {
        for (side, events) in sides.iter().zip(&mut events) {
            reset(state)?;
            run(state, side)?;
            reset(state)?;
            let start = stream(state).record()?;
            run(state, side)?;
            events.push((start, stream(state).record()?));
        }
    }
    stream(state).synchronize()?;
    let median_of = |events: &Vec<(Event, Event)>| {
        let times = events
            .iter()
            .map(|(start, end)| Ok(end.duration_since(start)?.as_secs_f64()));
        times.collect::<Result<_>>().map(median)
    };
    events.iter().map(median_of).collect()
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
