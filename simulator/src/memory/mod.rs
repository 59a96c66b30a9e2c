//! Device and pinned memory. Both are host memory, so a device address is also a host address.

mod allocation;
mod arena;
mod extent;
mod space;
mod written;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use allocation::{Allocation, Kind, Label};
pub(crate) use arena::is_reserved;
use arena::{Arena, Pages};
pub(crate) use extent::{Extent, Fences, Footprint, Manner};
pub(crate) use space::{AccessError, AddressSpace};
pub(crate) use written::{LINE, Written, ones};

/// Fills fresh memory: a NaN as `f32` and as `f64`, no address, and without a zero byte.
const POISON: u32 = 0xfffa_dead;
/// How many freed allocations can still be named in a finding.
const REMEMBERED_FREES: usize = 16_384;

/// Allocations by base address.
type Table = BTreeMap<u64, Arc<Allocation>>;

/// The live allocations of all devices.
#[derive(Default)]
pub(crate) struct Memory {
    arena: Arena,
    /// Shared with running launches, and copied if it changes under one.
    live: Arc<Table>,
    freed: Arc<Mutex<VecDeque<Label>>>,
    serial: u64,
    tracks_writes: bool,
}

impl Memory {
    /// With `tracks_writes`, device memory knows which of its bytes have been written.
    pub(crate) fn new(tracks_writes: bool) -> Self {
        Self {
            tracks_writes,
            ..Self::default()
        }
    }

    /// Makes an allocation, poisoned unless it is for a module, which is zeroed. `None` if the host
    /// has no room.
    pub(crate) fn allocate(
        &mut self,
        len: u64,
        device: usize,
        kind: Kind,
    ) -> Option<Arc<Allocation>> {
        let size = usize::try_from(len).ok()?;
        let pages = self.arena.take(size)?;
        if kind != Kind::Module {
            // SAFETY: the pages are new, aligned, and `size` rounded up to a whole page long.
            unsafe { std::slice::from_raw_parts_mut(pages.base as *mut u32, size.div_ceil(4)) }
                .fill(POISON);
        }
        Some(self.insert(pages.base as u64, len, device, kind, Some(pages)))
    }

    /// Adds the program's own memory as pinned. `None` if it overlaps an allocation.
    ///
    /// # Safety
    /// The range must stay readable and writable until the allocation is dropped.
    pub(crate) unsafe fn register(
        &mut self,
        base: u64,
        len: u64,
        device: usize,
    ) -> Option<Arc<Allocation>> {
        let last = self.live.range(..base.checked_add(len)?).next_back();
        if last.is_some_and(|(_, last)| last.base + last.len > base) {
            return None;
        }
        Some(self.insert(base, len, device, Kind::Pinned { coherent: true }, None))
    }

    fn insert(
        &mut self,
        base: u64,
        len: u64,
        device: usize,
        kind: Kind,
        pages: Option<Pages>,
    ) -> Arc<Allocation> {
        self.serial += 1;
        let allocation = Arc::new(Allocation {
            base,
            len,
            serial: self.serial,
            device,
            kind,
            written: (self.tracks_writes && kind == Kind::Device).then(|| Written::new(len)),
            pages,
        });
        Arc::make_mut(&mut self.live).insert(base, allocation.clone());
        allocation
    }

    /// Takes the allocation at `base` out of every later address space.
    pub(crate) fn free(&mut self, base: u64) -> Option<Arc<Allocation>> {
        let allocation = Arc::make_mut(&mut self.live).remove(&base)?;
        if !allocation.is_registered() {
            let mut freed = self.freed.lock().unwrap_or_else(PoisonError::into_inner);
            if freed.len() == REMEMBERED_FREES {
                freed.pop_front();
            }
            freed.push_back(allocation.label());
        }
        Some(allocation)
    }

    /// The live allocation that holds the byte at `address`.
    pub(crate) fn find(&self, address: u64) -> Option<&Arc<Allocation>> {
        let (_, found) = self.live.range(..=address).next_back()?;
        found.contains(address, 1).then_some(found)
    }

    /// What `device` can reach now, given a bit for each device that it has peer access to.
    pub(crate) fn address_space(&self, device: usize, peers: u64) -> AddressSpace {
        AddressSpace {
            live: self.live.clone(),
            freed: self.freed.clone(),
            device,
            peers,
        }
    }
}
