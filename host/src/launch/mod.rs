pub(crate) mod compound;
mod error;
mod grid;
mod multi_device;
mod tiling;
mod typed;
mod untyped;

pub use error::LaunchError;
pub use grid::{Dims, Grid};
pub use multi_device::launch_on_devices;
pub use tiling::Tiling;
pub use typed::Launch;
pub use untyped::UntypedLaunch;

use crate::driver::{Address, LaunchShape};
use crate::memory::Access;
use crate::module::Kernel;
use crate::{Error, Module, Result, Stream};

/// A launch whose arguments are complete.
struct Ready<'a> {
    module: &'a Module,
    kernel: usize,
    stream: &'a Stream,
    grid: &'a Grid,
    /// The fewest threads that the grid may have.
    min_threads: usize,
    shared_bytes: usize,
    /// With a place for the control block's address first, if the kernel takes one, and padded with zeros to
    /// [`Kernel::launch_bytes`].
    arguments: &'a mut [u8],
    accesses: &'a [Access<'a>],
}

impl<'a> Ready<'a> {
    /// If the launch meets the preconditions of the kernel's variant, makes it a launch of that.
    #[inline(always)]
    fn specialise(&mut self, shape: &mut LaunchShape) -> Option<&'a Kernel> {
        let general = self.module.kernel(self.kernel);
        let (code, variant) = general.variant.as_deref()?;
        let launch = (variant.launch(self.arguments, shape.blocks, shape.threads)).ok()?;
        // LLVM may have moved more of its private arrays to shared memory.
        self.check_shared_memory(code).ok()?;
        let slots = &code.arguments[general.arguments.len()..];
        for (slot, word) in slots.iter().zip(launch.arguments) {
            self.arguments[slot.offset as usize..][..4].copy_from_slice(&word.to_ne_bytes());
        }
        shape.blocks = launch.blocks;
        Some(code)
    }

    #[inline(always)]
    fn check_shared_memory(&self, kernel: &Kernel) -> Result<(), LaunchError> {
        let limit = self.module.device().properties().shared_memory_per_block;
        let bytes = match self.shared_bytes {
            0 => kernel.static_shared as usize,
            dynamic => (kernel.static_shared as usize)
                .next_multiple_of(16)
                .saturating_add(dynamic),
        };
        if bytes > limit {
            return Err(LaunchError::TooMuchSharedMemory { bytes, limit });
        }
        Ok(())
    }

    /// `None` for an empty grid.
    #[inline(always)]
    fn shape(&self) -> Result<Option<LaunchShape>, LaunchError> {
        let (kernel, device) = (self.module.kernel(self.kernel), self.module.device());
        if self.stream.device() != device {
            return Err(LaunchError::WrongDevice {
                module: device.ordinal(),
                stream: self.stream.device().ordinal(),
            });
        }
        self.check_shared_memory(kernel)?;
        let shape = self
            .grid
            .resolve(kernel.block, kernel.max_threads, self.min_threads)?;
        Ok(shape.map(|shape| LaunchShape {
            shared_bytes: self.shared_bytes as u32,
            ..shape
        }))
    }

    /// # Safety
    /// The kernel must be sound with these arguments, and touch only the memory of `accesses`, as they say.
    unsafe fn submit(&mut self) -> Result<()> {
        let (kernel, device) = (self.module.kernel(self.kernel), self.module.device());
        let shape = self
            .shape()
            .map_err(|reason| Error::launch(&kernel.name, reason))?;
        self.accesses
            .iter()
            .try_for_each(|access| access.allocation.check_reach(device))?;
        let Some(mut shape) = shape else {
            return Ok(());
        };
        let kernel = self.specialise(&mut shape).unwrap_or(kernel);
        // ROCm 7 refuses a block for a kernel that takes no arguments, so there the padding is not counted.
        let len = if kernel.arguments.is_empty() {
            0
        } else {
            kernel.own_bytes()
        };
        let mut launch = |stream, control: Address| {
            if kernel.fingerprint.is_some() {
                self.arguments[..8].copy_from_slice(&(control.0.addr() as u64).to_ne_bytes());
            }
            // SAFETY: the function and the stream are the current device's; the caller vouches for the rest.
            unsafe {
                (device.driver()).launch(kernel.function, &shape, &self.arguments[..len], stream)
            }
        };
        // A runtime allocates a kernel's private memory at its launch.
        device.retry_out_of_memory(|| {
            (self.stream).enqueue_launch(self.accesses, self.module, kernel.prints, &mut launch)
        })
    }
}
