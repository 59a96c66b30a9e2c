//! Simulated devices.

use super::{Code, Handle, Result, Runtime, StreamId, thread};
use crate::settings::Model;

pub(crate) struct Device {
    pub(crate) model: Model,
    pub(crate) null_stream: StreamId,
    /// The pool that stream-ordered allocations come from.
    pub(crate) pool: Handle,
    /// Bit `n` is set if this device's kernels may reach device `n`'s memory.
    pub(crate) peers: u64,
    /// What a kernel gets whose stack size the compiler could not bound.
    pub(crate) stack_bytes: u32,
    pub(crate) lost: bool,
}

impl Device {
    pub(super) fn new(model: Model, null_stream: StreamId, pool: Handle) -> Self {
        Self {
            model,
            null_stream,
            pool,
            peers: 0,
            stack_bytes: 1024,
            lost: false,
        }
    }
}

impl Runtime {
    /// Checks an ordinal that the program gave.
    pub(crate) fn ordinal(&self, ordinal: i32) -> Result<usize> {
        let ordinal = usize::try_from(ordinal)
            .ok()
            .filter(|ordinal| *ordinal < self.devices.len());
        Ok(ordinal.ok_or(Code::InvalidDevice)?)
    }

    /// The calling thread's device, unless it is lost.
    pub(crate) fn current_device(&self) -> Result<usize> {
        let device = thread::DEVICE.get();
        self.check_present(device).map(|()| device)
    }

    pub(crate) fn check_present(&self, device: usize) -> Result {
        // As a card would give it, with no finding.
        Code::LaunchFailure.when(self.devices[device].lost)
    }
}
