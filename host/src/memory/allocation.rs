use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::cache::Lease;
use super::uses::{Use, Uses};
use crate::driver::{Address, PinnedFlags};
use crate::owned::{Owned, Release, is_refused_by_capture, outside_captures};
use crate::{Device, Error, Result, lock};

/// The alignment that every allocator gives.
pub(super) const ALIGNMENT: usize = 256;

/// One block of device or pinned memory. Dropping it waits for its work and frees it.
pub(crate) struct Allocation {
    pub(crate) device: Device,
    /// For the host and for copies. Never null.
    pub(crate) address: Address,
    /// For kernels. It differs only for some pinned memory.
    pub(crate) device_address: Address,
    pub(crate) is_pinned: bool,
    backing: Backing,
    uses: Mutex<Uses>,
    /// How many reads and writes are being queued, or are blocking copies in progress. Raised under `uses`.
    pub(super) claims: [AtomicUsize; 2],
    /// Whether a graph has ever used it.
    pub(crate) is_captured: AtomicBool,
}

#[derive(Default)]
enum Backing {
    #[default]
    Empty,
    Device,
    Pinned,
    /// Device memory that goes back to the cache.
    Cached(Lease),
    /// Somebody else's memory, and whatever keeps it alive.
    Borrowed {
        _owner: Box<dyn Any + Send + Sync>,
    },
}

impl Allocation {
    fn new(device: &Device, address: Address, backing: Backing) -> Self {
        Self::with_uses(device, address, backing, Uses::new())
    }

    fn with_uses(device: &Device, address: Address, backing: Backing, uses: Uses) -> Self {
        Self {
            device: device.clone(),
            address,
            device_address: address,
            is_pinned: matches!(backing, Backing::Pinned),
            backing,
            uses: Mutex::new(uses),
            claims: Default::default(),
            is_captured: AtomicBool::new(false),
        }
    }

    pub(crate) fn empty(device: &Device) -> Self {
        Self::new(
            device,
            Address(std::ptr::without_provenance_mut(ALIGNMENT)),
            Backing::Empty,
        )
    }

    /// Its contents are arbitrary.
    pub(crate) fn on_device(device: &Device, bytes: usize) -> Result<Self> {
        if bytes == 0 {
            return Ok(Self::empty(device));
        }
        let _current = device.enter()?;
        let address = device.retry_out_of_memory(|| Ok(device.driver().allocate(bytes)?))?;
        Ok(Self::new(device, address, Backing::Device))
    }

    /// Zeroed.
    pub(crate) fn pinned(device: &Device, bytes: usize, flags: PinnedFlags) -> Result<Self> {
        if bytes == 0 {
            let mut allocation = Self::empty(device);
            allocation.is_pinned = true;
            return Ok(allocation);
        }
        let _current = device.enter()?;
        // On an integrated GPU, freeing cached device memory makes pinned memory available too.
        let address =
            device.retry_out_of_memory(|| Ok(device.driver().allocate_pinned(bytes, flags)?))?;
        let mut allocation = Self::new(device, address, Backing::Pinned);
        // SAFETY: the memory is new, pinned, and has `bytes` bytes.
        unsafe {
            allocation.device_address =
                device.driver().pinned_device_address(allocation.address)?;
            allocation.address.0.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(allocation)
    }

    /// Makes device memory go to the cache when it is dropped.
    pub(super) fn leased(mut self, lease: Lease) -> Self {
        self.backing = Backing::Cached(lease);
        self
    }

    /// Frees it even while a capture is open. Ours are relaxed, so that is allowed, but it waits for the whole device.
    pub(super) fn free_at_once(mut self) {
        let backing = std::mem::take(&mut self.backing);
        self.retire(backing, true);
    }

    fn retire(&mut self, backing: Backing, is_urgent: bool) {
        let retired = Retired {
            address: self.address,
            backing,
            pending: self.uses_mut().take_pending(),
            is_urgent,
        };
        // SAFETY: this was the memory's only owner, and it has given up its backing.
        drop(unsafe { Owned::new(&self.device, retired) });
    }

    fn uses_mut(&mut self) -> &mut Uses {
        self.uses.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Device memory that lives as long as `owner`.
    pub(crate) fn borrowed(
        device: &Device,
        address: Address,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self::new(device, address, Backing::Borrowed { _owner: owner })
    }

    /// Pinned memory that lives as long as `owner`.
    #[cfg(feature = "dlpack")]
    pub(crate) fn borrowed_pinned(
        device: &Device,
        [address, device_address]: [Address; 2],
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        let mut allocation = Self::borrowed(device, address, owner);
        (allocation.is_pinned, allocation.device_address) = (true, device_address);
        allocation
    }

    pub(crate) fn uses(&self) -> MutexGuard<'_, Uses> {
        lock(&self.uses)
    }

    /// Checks that a kernel on `device` can use it.
    #[inline]
    pub(crate) fn check_reach(&self, device: &Device) -> Result<()> {
        if self.device == *device {
            Ok(())
        } else {
            self.check_peer_reach(device)
        }
    }

    fn check_peer_reach(&self, device: &Device) -> Result<()> {
        device.check_runtime(&self.device)?;
        let reaches = match self.backing {
            Backing::Empty => true,
            Backing::Pinned => self.address == self.device_address,
            Backing::Device | Backing::Cached(_) => device.reaches(&self.device),
            // Foreign memory may be from a pool, which peer access does not cover.
            Backing::Borrowed { .. } => false,
        };
        if reaches {
            Ok(())
        } else {
            Err(Error::Unreachable {
                device: device.ordinal(),
                owner: self.device.ordinal(),
            })
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match std::mem::take(&mut self.backing) {
            Backing::Empty => {}
            Backing::Cached(lease) => {
                // The next owner must wait for this one's work, but must not inherit its poison.
                let mut uses = std::mem::take(self.uses_mut());
                uses.marks.clear_all();
                let block = Self::with_uses(&self.device, self.address, Backing::Device, uses);
                self.device.0.cache.put(block, lease);
            }
            backing => self.retire(backing, false),
        }
    }
}

/// Memory that is to be freed after its pending work.
struct Retired {
    address: Address,
    backing: Backing,
    pending: Vec<Use>,
    /// Another allocation is waiting for this memory.
    is_urgent: bool,
}

impl Release for Retired {
    unsafe fn release(&self, device: &Device) -> Result<()> {
        let driver = device.driver();
        // hipFree waits only for the streams of its own device.
        for used in &self.pending {
            match used.queue.finish_through(used.seq) {
                Err(error) if is_refused_by_capture(&error) => return Err(error),
                // A failed wait is tried again, so by now the work has finished or the device is lost, and freeing is safe.
                Err(error) => device.0.cleanup.defer(error),
                Ok(()) => {}
            }
        }
        // SAFETY: nothing uses the memory any more, and each kind goes back to its own allocator.
        unsafe {
            match self.backing {
                Backing::Device if self.is_urgent => Ok(driver.free(self.address)?),
                Backing::Device | Backing::Cached(_) => {
                    outside_captures(|| driver.free(self.address))
                }
                Backing::Pinned => outside_captures(|| driver.free_pinned(self.address)),
                Backing::Empty | Backing::Borrowed { .. } => Ok(()),
            }
        }
    }
}
