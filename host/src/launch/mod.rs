mod arguments;
mod error;
mod grid;
mod multi_device;
mod typed;
mod untyped;

pub use error::LaunchError;
pub use grid::{Dims, Grid};
pub use multi_device::launch_on_devices;
pub use typed::Launch;
pub use untyped::UntypedLaunch;

use crate::driver::LaunchShape;
use crate::memory::Access;
use crate::{Error, Module, Result, Stream};

/// A launch whose arguments are complete.
struct Ready<'a> {
    module: &'a Module,
    kernel: usize,
    stream: &'a Stream,
    grid: Grid,
    /// The fewest threads that the grid may have.
    min_threads: usize,
    shared_bytes: usize,
    arguments: &'a [u8],
    accesses: &'a [Access<'a>],
}

impl Ready<'_> {
    /// `None` for an empty grid.
    fn shape(&self) -> Result<Option<LaunchShape>, LaunchError> {
        let (kernel, device) = (self.module.kernel(self.kernel), self.module.device());
        if self.stream.device() != device {
            return Err(LaunchError::WrongDevice {
                module: device.ordinal(),
                stream: self.stream.device().ordinal(),
            });
        }
        let limit = device.properties().shared_memory_per_block;
        let bytes = match self.shared_bytes {
            0 => kernel.static_shared as usize,
            dynamic => (kernel.static_shared as usize)
                .next_multiple_of(16)
                .saturating_add(dynamic),
        };
        if bytes > limit {
            return Err(LaunchError::TooMuchSharedMemory { bytes, limit });
        }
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
    unsafe fn submit(&self) -> Result<()> {
        let (kernel, device) = (self.module.kernel(self.kernel), self.module.device());
        let shape = self
            .shape()
            .map_err(|reason| Error::launch(&kernel.name, reason))?;
        self.accesses
            .iter()
            .try_for_each(|access| access.allocation.check_reach(device))?;
        let Some(shape) = shape else { return Ok(()) };
        self.stream.queue().prepare_for(kernel)?;
        self.stream.enqueue(
            self.accesses,
            Some((self.module, self.kernel)),
            &mut |stream| {
                // SAFETY: the function and the stream are the current device's; the caller vouches for the rest.
                unsafe {
                    device
                        .driver()
                        .launch(kernel.function, &shape, self.arguments, stream)
                }
            },
        )
    }
}
