use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, Weak};

use crate::capturing::{QueueId, unless_capturing};
use crate::driver::sealed::Previous;
use crate::driver::{Driver, MemoryInfo, Properties};
use crate::memory::Cache;
use crate::owned::Cleanup;
use crate::queue::{Origin, Queue, Seq, report};
use crate::raw::code;
use crate::{Error, KernelPanic, Platform, Result, Runtime, lock};

/// One GPU. A clone is cheap and names the same one.
///
/// No call depends on HIP's current device or leaves it changed.
#[derive(Clone)]
pub struct Device(pub(crate) &'static DeviceState);

pub(crate) struct DeviceState {
    runtime: &'static Runtime,
    pub(crate) ordinal: u32,
    properties: Properties,
    /// For each device, whether this one's kernels can use its memory.
    reaches: Box<[AtomicBool]>,
    /// The open streams.
    pub(crate) queues: Mutex<BTreeMap<QueueId, Weak<Queue>>>,
    /// The failures that each dropped stream had yet to report.
    abandoned: Mutex<Vec<Vec<Origin>>>,
    /// Passed once its panics are sure to be printed when the program ends.
    pub(crate) watched: Once,
    pub(crate) cleanup: Cleanup,
    pub(crate) cache: Cache,
}

impl DeviceState {
    pub(crate) fn new(runtime: &'static Runtime, ordinal: u32) -> Result<Self> {
        Ok(Self {
            runtime,
            ordinal,
            properties: runtime.driver().properties(ordinal)?,
            reaches: (0..runtime.device_count())
                .map(|peer| AtomicBool::new(peer == ordinal as usize))
                .collect(),
            queues: Mutex::default(),
            abandoned: Mutex::default(),
            watched: Once::new(),
            cleanup: Cleanup::default(),
            cache: Cache::default(),
        })
    }
}

impl Device {
    /// Opens a device of the [process's runtime](Runtime::global).
    ///
    /// # Errors
    /// If no platform can be used, or it has no such device.
    pub fn open(ordinal: usize) -> Result<Self> {
        Runtime::global()?.device(ordinal)
    }

    /// How many devices [`open`](Self::open) can give.
    ///
    /// # Errors
    /// If no platform can be used.
    pub fn count() -> Result<usize> {
        Runtime::global().map(Runtime::device_count)
    }

    /// The number that it was opened by.
    pub fn ordinal(&self) -> usize {
        self.0.ordinal as usize
    }

    /// Whether it is an AMD GPU, an NVIDIA GPU or a simulated one.
    pub fn platform(&self) -> Platform {
        self.0.runtime.platform()
    }

    /// Its name, processor and limits.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// Its runtime, which leads to the lower layers.
    pub fn runtime(&self) -> &'static Runtime {
        self.0.runtime
    }

    /// Its free and total memory.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        let _current = self.enter()?;
        Ok(self.driver().memory_info()?)
    }

    /// Makes it the calling thread's current device, for the lower layers and for other libraries.
    #[doc(alias = "hipSetDevice")]
    pub fn make_current(&self) -> Result<()> {
        Ok(self.driver().set_device(self.0.ordinal)?)
    }

    /// Waits for all of its streams.
    ///
    /// # Errors
    /// [`Error::Panic`] if a kernel on any of them panicked. Each call returns one stream's panic.
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.enter()?;
        // HIP refuses the call, and ruins the capture, while any stream in the process is capturing.
        unless_capturing(|| self.driver().synchronize_device()).transpose()?;
        let queues = self.queues();
        queues
            .iter()
            .try_for_each(|queue| queue.finish().map(drop))?;
        let mut failures = Vec::new();
        for queue in &queues {
            if failures.is_empty() {
                failures = queue.take_failures(Seq::MAX, |_| true)?;
            }
        }
        if let (true, abandoned) = (failures.is_empty(), &mut self.abandoned())
            && !abandoned.is_empty()
        {
            failures = abandoned.remove(0);
        }
        queues.iter().for_each(|queue| queue.dismiss(&failures));
        report(&failures)?;
        self.finish_drops()
    }

    /// Does what drops have left for a call that waits, and returns the error of one that failed.
    pub(crate) fn finish_drops(&self) -> Result<()> {
        self.trim_cache();
        self.0.cleanup.finish()
    }

    /// Those of its open streams.
    pub(crate) fn queues(&self) -> Vec<Arc<Queue>> {
        lock(&self.0.queues)
            .values()
            .filter_map(Weak::upgrade)
            .collect()
    }

    /// Keeps the failures of a dropped stream for `synchronize`, or for the end of the program.
    pub(crate) fn abandon(&self, failures: Vec<Origin>) {
        if !failures.is_empty() {
            self.abandoned().push(failures);
        }
    }

    /// The first panic of each dropped stream that no call has returned.
    pub(crate) fn abandoned_panics(&self) -> Vec<KernelPanic> {
        let first = |failures: &Vec<Origin>| Some(failures[0].panics().next()?.details.clone());
        self.abandoned().iter().filter_map(first).collect()
    }

    /// Without those that have been returned since, through their data.
    fn abandoned(&self) -> MutexGuard<'_, Vec<Vec<Origin>>> {
        let mut abandoned = lock(&self.0.abandoned);
        abandoned.retain_mut(|failures| {
            failures.retain(|failure| !failure.is_reported());
            !failures.is_empty()
        });
        abandoned
    }

    /// Whether [`enable_peer_access`](Self::enable_peer_access) can succeed. Copies work either way.
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        self.check_runtime(peer)?;
        Ok(self
            .driver()
            .can_access_peer(self.0.ordinal, peer.0.ordinal)?)
    }

    /// Lets this device's kernels use the buffers of `peer`, from now on. Repeating it does no harm.
    ///
    /// # Errors
    /// [`Error::NoPeerAccess`] if the two have no link.
    pub fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        self.check_runtime(peer)?;
        if self.reaches(peer) {
            return Ok(());
        }
        if !self.can_access_peer(peer)? {
            return Err(Error::NoPeerAccess {
                device: self.ordinal(),
                peer: peer.ordinal(),
            });
        }
        let _current = self.enter()?;
        match self.driver().enable_peer_access(peer.0.ordinal) {
            Err(error) if error.code() != code::PEER_ACCESS_ALREADY_ENABLED => Err(error.into()),
            _ => {
                self.0.reaches[peer.ordinal()].store(true, Ordering::Release);
                Ok(())
            }
        }
    }

    /// `peer` must be of the same runtime.
    pub(crate) fn reaches(&self, peer: &Self) -> bool {
        self.0.reaches[peer.ordinal()].load(Ordering::Acquire)
    }

    pub(crate) fn check_runtime(&self, other: &Self) -> Result<()> {
        if std::ptr::eq(self.0.runtime, other.0.runtime) {
            Ok(())
        } else {
            Err(Error::DifferentRuntimes)
        }
    }

    pub(crate) fn driver(&self) -> &'static dyn Driver {
        self.0.runtime.driver()
    }

    /// Makes it current until the guard is dropped. Other code may switch devices, so this always asks.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Current<'_>> {
        Ok(Current {
            device: self,
            previous: self.driver().enter(self.0.ordinal)?,
        })
    }
}

pub(crate) struct Current<'a> {
    device: &'a Device,
    previous: Option<Previous>,
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        let Some(previous) = self.previous else {
            return;
        };
        // A second try, since the caller's next call may rely on its own device being current again.
        for _ in 0..2 {
            // SAFETY: `enter` had it from this driver.
            match unsafe { self.device.driver().leave(previous) } {
                Ok(()) => return,
                Err(error) => self.device.0.cleanup.defer(error.into()),
            }
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

/// As in `amd device 0: Radeon RX 7900 XTX (gfx1100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Properties { name, arch, .. } = self.properties();
        write!(
            f,
            "{} device {}: {name} ({arch})",
            self.platform(),
            self.ordinal()
        )
    }
}
