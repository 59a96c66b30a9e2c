//! What the scenarios run on, and what it lacks.

use std::sync::{Mutex, PoisonError};

use anyhow::{Error, Result};
use redwave::{Device, Grid, Platform, Stream, StreamFlags};
use redwave_harness::Skip;
use redwave_kernels::Kernels;
use sysinfo::System;

/// How much work a scenario does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// The sizes and rounds of the original tests.
    Original,
    /// The same calls with few elements and rounds, for tests that run a scenario hundreds of times.
    Reduced,
}

/// A device, with the kernels loaded on it.
#[derive(Debug)]
pub struct Gpu {
    /// The device.
    pub device: Device,
    /// Its kernels.
    pub kernels: Kernels,
}

impl Gpu {
    /// A stream as `hipStreamCreate` makes it, which takes turns with the null stream.
    pub(crate) fn blocking_stream(&self) -> Result<Stream> {
        Ok(self.device.stream_with(StreamFlags::DEFAULT)?)
    }

    /// The originals' grid: six blocks for each multiprocessor, unless fewer cover `len` elements.
    pub(crate) fn grid(&self, len: usize, threads: usize) -> Grid {
        let blocks = 6 * self.device.properties().multiprocessors as usize;
        Grid::new(blocks.min(len.div_ceil(threads)), threads)
    }
}

/// Every device of the process's platform.
#[derive(Debug)]
pub struct Machine {
    gpus: Vec<Gpu>,
    scale: Scale,
    notes: Mutex<Vec<&'static str>>,
}

impl Machine {
    /// Opens each device, and has `load` put the kernels on it.
    pub fn open(scale: Scale, load: impl Fn(&Device) -> redwave::Result<Kernels>) -> Result<Self> {
        let open = |ordinal| {
            let device = Device::open(ordinal)?;
            let kernels = load(&device)?;
            Ok(Gpu { device, kernels })
        };
        Ok(Self {
            gpus: (0..Device::count()?).map(open).collect::<Result<_>>()?,
            scale,
            notes: Mutex::default(),
        })
    }

    /// Its devices, in order.
    pub fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    /// Device 0.
    pub fn first(&self) -> &Gpu {
        &self.gpus[0]
    }

    /// What scenarios have said, since the last call, of sections that could not do their whole job here.
    pub fn take_notes(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn note(&self, text: &'static str) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if !notes.contains(&text) {
            notes.push(text);
        }
    }

    /// The count that goes with the scale.
    pub(crate) fn scaled(&self, original: usize, reduced: usize) -> usize {
        match self.scale {
            Scale::Original => original,
            Scale::Reduced => reduced,
        }
    }

    pub(crate) fn is_nvidia(&self) -> bool {
        self.first().device.platform() == Platform::Nvidia
    }

    /// Whether the runtime is a HIP from before this release.
    pub(crate) fn is_hip_before(&self, major: u32, minor: u32) -> Result<bool> {
        let version = self.first().device.runtime().driver().version()?;
        Ok(!self.is_nvidia() && (version.major, version.minor) < (major, minor))
    }

    pub(crate) fn require_amd(&self) -> Result<()> {
        if self.is_nvidia() {
            return Err(skip("the original is AMD-only"));
        }
        Ok(())
    }

    /// All the devices, or a skip if there is only one.
    pub(crate) fn several(&self) -> Result<&[Gpu]> {
        if self.gpus.len() < 2 {
            return Err(skip("needs two devices, and there is one"));
        }
        Ok(&self.gpus)
    }

    /// The devices that are linked with device 0 both ways, or a skip if there are none.
    pub(crate) fn peers_of_first(&self) -> Result<Vec<&Gpu>> {
        let first = &self.first().device;
        let mut peers = Vec::new();
        for gpu in &self.several()?[1..] {
            if first.can_access_peer(&gpu.device)? && gpu.device.can_access_peer(first)? {
                peers.push(gpu);
            }
        }
        if peers.is_empty() {
            return Err(skip("no device has peer access to device 0"));
        }
        Ok(peers)
    }
}

pub(crate) fn skip(reason: impl Into<String>) -> Error {
    Skip::Hardware(reason.into()).into()
}

/// The bytes that the process could take without swapping or passing its container's limit.
pub(crate) fn free_host_memory() -> usize {
    let mut system = System::new();
    system.refresh_memory();
    let allowed = system.cgroup_limits().map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    system.available_memory().min(allowed) as usize
}
