//! Who owns each allocation, and how much memory is left.

use std::collections::HashMap;
use std::sync::Arc;

use super::queues::Point;
use super::{Code, Locked, Result, StreamId, Work};
use crate::memory::{Allocation, Kind, Label, Memory};
use crate::settings::Settings;

/// Devices hand out memory in pages of this size.
const PAGE: u64 = 4096;
/// From this size on, it is worth asking whether poisoning an allocation would exhaust the host.
const LARGE: u64 = 64 << 20;

/// How many bytes Linux could give the process without swapping.
fn host_free_bytes() -> Option<u64> {
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let mut words = info
        .split_whitespace()
        .skip_while(|word| *word != "MemAvailable:");
    words.nth(1)?.parse::<u64>().ok()?.checked_mul(1024)
}

pub(crate) struct Heap {
    pub(crate) memory: Memory,
    /// Unused bytes on each device.
    pub(crate) available: Vec<u64>,
    pinnable: u64,
    /// What the program may still free, by base address. A value is the height of a pitched one.
    owned: HashMap<u64, Option<u64>>,
    /// Where each stream-ordered free that has not happened yet is queued, by base address.
    freeing: HashMap<u64, Point>,
    /// The allocations that keep no data, in a runtime whose pools are broken.
    pub(crate) lossy: Vec<Label>,
}

impl Heap {
    pub(super) fn new(settings: &Settings) -> Self {
        // SAFETY: `sysconf` only reads the system's configuration.
        let host =
            unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
        Self {
            memory: Memory::new(settings.check_all),
            available: vec![settings.memory; settings.devices.len()],
            pinnable: host.unsigned_abs(),
            owned: HashMap::new(),
            freeing: HashMap::new(),
            lossy: Vec::new(),
        }
    }

    pub(super) fn live(&self) -> usize {
        self.owned.len()
    }

    fn budget(&mut self, device: usize, kind: Kind) -> &mut u64 {
        match kind {
            Kind::Device => &mut self.available[device],
            Kind::Pinned { .. } | Kind::Module => &mut self.pinnable,
        }
    }

    fn allocate(&mut self, len: u64, device: usize, kind: Kind) -> Result<Arc<Allocation>> {
        let available = *self.budget(device, kind);
        let cost = len
            .checked_next_multiple_of(PAGE)
            .filter(|cost| *cost <= available);
        let cost = cost.ok_or_else(|| match kind {
            Kind::Device => Code::OutOfMemory.because(format!(
                "{len} bytes do not fit in the {available} that simulated device {device} has \
                 left; REDWAVE_SIM_MEMORY sets its size"
            )),
            Kind::Pinned { .. } | Kind::Module => Code::OutOfMemory.into(),
        })?;
        if len >= LARGE && host_free_bytes().is_some_and(|free| len > free) {
            return Err(Code::OutOfMemory.because(format!("the host has no room for {len} bytes")));
        }
        let allocation = self
            .memory
            .allocate(len, device, kind)
            .ok_or(Code::OutOfMemory)?;
        *self.budget(device, kind) -= cost;
        Ok(allocation)
    }

    /// Gives an allocation to the program, with its height if it is pitched.
    pub(crate) fn hand_over(&mut self, allocation: &Allocation, rows: Option<u64>) {
        self.owned.insert(allocation.base, rows);
    }

    /// The allocation at `base`, if it is the program's to free.
    pub(crate) fn owned(&self, base: u64) -> Option<Arc<Allocation>> {
        self.owned.get(&base).and(self.memory.find(base).cloned())
    }

    pub(crate) fn owned_on(&self, device: usize) -> Vec<Arc<Allocation>> {
        let all = self.owned.keys().filter_map(|base| self.owned(*base));
        all.filter(|allocation| allocation.device == device)
            .collect()
    }

    /// Takes an allocation back from the program. It stays usable until it is released.
    pub(crate) fn take_back(&mut self, allocation: &Allocation) {
        self.owned.remove(&allocation.base);
    }

    /// How many rows `hipMallocPitch` made.
    pub(crate) fn rows(&self, base: u64) -> Option<u64> {
        *self.owned.get(&base)?
    }

    pub(super) fn is_live(&self, allocation: &Label) -> bool {
        self.memory
            .find(allocation.base)
            .is_some_and(|live| live.serial == allocation.serial)
    }
}

impl Locked {
    pub(crate) fn allocate(
        &mut self,
        device: usize,
        len: u64,
        kind: Kind,
    ) -> Result<Arc<Allocation>> {
        self.check_present(device)?;
        self.heap.allocate(len, device, kind).or_else(|_| {
            // A card would have got through its queued frees by now.
            let frees = self.heap.freeing.values().copied().collect();
            self.wait_unseen(frees);
            self.heap.allocate(len, device, kind)
        })
    }

    pub(crate) fn free_in_order(&mut self, allocation: &Allocation, stream: StreamId) {
        self.heap.take_back(allocation);
        let point = self.enqueue(stream, Work::Free(allocation.label()), Vec::new());
        self.heap.freeing.insert(allocation.base, point);
        self.throttle(stream);
    }
}

impl super::Runtime {
    /// Ends the life of the allocation at `base`.
    pub(crate) fn release(&mut self, base: u64) {
        self.heap.freeing.remove(&base);
        self.heap.lossy.retain(|lossy| lossy.base != base);
        let Some(allocation) = self.heap.memory.free(base) else {
            return;
        };
        if !allocation.is_registered() {
            *self.heap.budget(allocation.device, allocation.kind) +=
                allocation.len.next_multiple_of(PAGE);
        }
        if let Some(hazards) = &mut self.hazards {
            hazards.forget(&allocation);
        }
    }
}
