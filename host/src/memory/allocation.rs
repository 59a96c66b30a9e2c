use std::any::Any;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::uses::{Use, Uses};
use crate::driver::{Address, Extent, PinnedFlags};
use crate::owned::{Owned, Release, is_refused_by_capture, outside_captures};
use crate::queue::Queue;
use crate::raw::code;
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
}

#[derive(Default)]
enum Backing {
    #[default]
    Empty,
    Device,
    Pinned,
    /// From the stream-ordered allocator, on this queue.
    Pool(Arc<Queue>),
    /// Somebody else's memory, and whatever keeps it alive.
    Borrowed {
        _owner: Box<dyn Any + Send + Sync>,
    },
}

impl Allocation {
    fn new(device: &Device, address: Address, backing: Backing) -> Self {
        Self {
            device: device.clone(),
            address,
            device_address: address,
            is_pinned: matches!(backing, Backing::Pinned),
            backing,
            uses: Mutex::new(Uses::new()),
            claims: Default::default(),
        }
    }

    pub(super) fn empty(device: &Device) -> Self {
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
        Ok(Self::new(
            device,
            device.driver().allocate(bytes)?,
            Backing::Device,
        ))
    }

    /// Returns the pitch too. Its contents are arbitrary.
    pub(super) fn pitched(device: &Device, extent: Extent) -> Result<(Self, usize)> {
        if extent.width == 0 || extent.height == 0 {
            return Ok((Self::empty(device), extent.width));
        }
        let _current = device.enter()?;
        let rows = device.driver().allocate_pitched(extent)?;
        Ok((Self::new(device, rows.address, Backing::Device), rows.pitch))
    }

    /// Zeroed.
    pub(crate) fn pinned(device: &Device, bytes: usize, flags: PinnedFlags) -> Result<Self> {
        if bytes == 0 {
            let mut allocation = Self::empty(device);
            allocation.is_pinned = true;
            return Ok(allocation);
        }
        let _current = device.enter()?;
        let mut allocation = Self::new(
            device,
            device.driver().allocate_pinned(bytes, flags)?,
            Backing::Pinned,
        );
        // SAFETY: the memory is new, pinned, and has `bytes` bytes.
        unsafe {
            allocation.device_address =
                device.driver().pinned_device_address(allocation.address)?;
            allocation.address.0.cast::<u8>().write_bytes(0, bytes);
        }
        Ok(allocation)
    }

    /// Valid from this point of the stream on, or an ordinary allocation if the runtime has no pools.
    pub(crate) fn in_stream_order(queue: &Arc<Queue>, bytes: usize) -> Result<Arc<Self>> {
        let device = &queue.device;
        if bytes == 0 {
            return Ok(Arc::new(Self::empty(device)));
        }
        let _current = device.enter()?;
        // A pool gives everything back at each synchronisation by default, which makes it no cheaper than hipMalloc.
        // Only speed depends on this call.
        let kept = device.properties().total_memory as u64 / 8;
        device
            .0
            .pool_tuned
            .call_once(|| drop(device.driver().set_pool_threshold(device.0.ordinal, kept)));
        // SAFETY: the queue's stream is live and its device is current.
        let allocation = match unsafe { device.driver().allocate_async(bytes, queue.handle) } {
            Ok(address) => Arc::new(Self::new(device, address, Backing::Pool(queue.clone()))),
            Err(error) if error.code() == code::NOT_SUPPORTED => {
                return Self::on_device(device, bytes).map(Arc::new);
            }
            Err(error) => return Err(error.into()),
        };
        allocation.start_afresh(queue, bytes)?;
        Ok(allocation)
    }

    /// Makes it new from this point in `queue` on, as a write of all its `bytes` would. Other streams
    /// wait for that, and no earlier panic puts it in doubt.
    pub(crate) fn start_afresh(self: &Arc<Self>, queue: &Arc<Queue>, bytes: usize) -> Result<()> {
        let whole = super::Region::whole(self, bytes).access(super::Mode::Overwrite);
        queue.submit(&[whole], None, &mut |_| Ok(())).map(drop)
    }

    /// Device memory that lives as long as `owner`.
    pub(crate) fn borrowed(
        device: &Device,
        address: Address,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self::new(device, address, Backing::Borrowed { _owner: owner })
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
            Backing::Device => device.reaches(&self.device),
            // Peer access covers neither pools nor, for all we know, foreign memory.
            Backing::Pool(_) | Backing::Borrowed { .. } => false,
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
        if !matches!(self.backing, Backing::Empty) {
            let pending = self
                .uses
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .take_pending();
            let retired = Retired {
                address: self.address,
                backing: std::mem::take(&mut self.backing),
                pending,
            };
            // SAFETY: this was the memory's only owner.
            drop(unsafe { Owned::new(&self.device, retired) });
        }
    }
}

/// Memory that is to be freed after its pending work.
struct Retired {
    address: Address,
    backing: Backing,
    pending: Vec<Use>,
}

impl Release for Retired {
    unsafe fn release(&self, device: &Device) -> Result<()> {
        let driver = device.driver();
        if let Backing::Pool(home) = &self.backing {
            let earlier = self.pending.iter().map(|used| (&used.queue, used.seq));
            // SAFETY: the free is queued behind every use.
            if home.submit_after(earlier, &mut |stream| unsafe {
                driver.free_async(self.address, stream)
            })? {
                return Ok(());
            }
        }
        // hipFree waits only for the streams of its own device.
        for used in &self.pending {
            match used.queue.finish_through(used.seq) {
                Err(error) if is_refused_by_capture(&error) => return Err(error),
                // It has waited twice: the work has finished, or the device is lost.
                Err(error) => device.0.cleanup.defer(error),
                Ok(()) => {}
            }
        }
        // SAFETY: nothing uses the memory any more, and each kind goes back to its own allocator.
        unsafe {
            match self.backing {
                Backing::Device | Backing::Pool(_) => {
                    outside_captures(|| driver.free(self.address))
                }
                Backing::Pinned => outside_captures(|| driver.free_pinned(self.address)),
                Backing::Empty | Backing::Borrowed { .. } => Ok(()),
            }
        }
    }
}
