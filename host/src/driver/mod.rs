//! One narrow interface over HIP and the CUDA driver, with codes turned into `Result`.
//!
//! [`Runtime::driver`](crate::Runtime::driver) gives it. Arguments reach the library unchecked, and an error has
//! the library's own code.

/// Calls a required function of `$driver.table`, and checks its code.
macro_rules! call {
    ($driver:ident.$name:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: out-pointers are to the method's own locals; its caller vouches for the other arguments.
        $driver.check(stringify!($name), unsafe { ($driver.table.$name)($($argument),*) })
    };
}

/// As `call!`, for an optional function.
macro_rules! call_optional {
    ($driver:ident.$name:ident($($argument:expr),* $(,)?)) => {
        match $driver.table.$name {
            // SAFETY: out-pointers are to the method's own locals; its caller vouches for the other arguments.
            Some(function) => $driver.check(stringify!($name), unsafe { function($($argument),*) }),
            None => Err(DriverError::absent(stringify!($name))),
        }
    };
}

mod calls;
#[cfg(feature = "nvidia")]
mod cuda;
mod error;
mod hip;
mod types;

pub use calls::{Devices, Memory, Modules, Streams};
#[cfg(feature = "nvidia")]
pub(crate) use cuda::CudaDriver;
pub use error::DriverError;
pub(crate) use hip::HipDriver;
pub use types::*;

/// The result of a driver call.
pub type Result<T> = std::result::Result<T, DriverError>;

pub(crate) mod sealed {
    use super::Result;

    /// What was current on a thread before [`Switch::enter`].
    #[derive(Clone, Copy)]
    pub struct Previous(pub(super) usize);

    /// Changes the current device for a while, so that other users of the library find it as they left it.
    pub trait Switch {
        fn enter(&self, device: u32) -> Result<Option<Previous>>;
        /// `previous` must come from this driver's `enter`: CUDA follows it as a pointer.
        unsafe fn leave(&self, previous: Previous) -> Result<()>;
    }
}

/// The calls that Redwave makes, each named here by its HIP function. They act on the thread's current device.
///
/// # Safety
/// Every `unsafe` method has the contract of the C function: handles are live and belong to the current device, and
/// memory is valid, and used by nothing that conflicts, until the work has finished. None of them tells the safe
/// layer what it did.
pub trait Driver: Devices + Memory + Streams + Modules + Send + Sync {}
