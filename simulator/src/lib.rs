//! HIP's functions over simulated AMD GPUs.

// For the C library, which exports these functions under HIP's names.
mod engine;
#[doc(hidden)]
pub mod hip;
mod memory;
mod played;
mod runtime;
mod settings;

use std::ffi::c_void;

/// Finds one of the simulator's C functions by name, as `dlsym` would in a HIP library.
///
/// The function has HIP's own signature and lives as long as the process.
///
/// ```
/// assert!(redwave_sim_core::symbol("hipMalloc").is_some());
/// assert!(redwave_sim_core::symbol("cuMemAlloc").is_none());
/// ```
pub fn symbol(name: &str) -> Option<*const c_void> {
    hip::symbol(name)
}
