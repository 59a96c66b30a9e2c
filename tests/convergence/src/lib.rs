//! The random kernels, which the build script writes.

#![no_std]

redwave_device::kernels!();

#[allow(warnings, clippy::all, reason = "random code has every smell")]
mod random {
    use redwave_device::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

pub use random::SEEDS;

/// The kernels' source, in which their panics name lines.
#[cfg(not(gpu))]
pub const SOURCE: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.rs"));
