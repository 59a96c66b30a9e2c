//! Tuned GPU kernels in safe Rust.
//!
//! Each algorithm is a method of [`Kernels`] that picks its own launch shape, and queues its work
//! on a stream. All take any length, and views at any offset. For other types, and many more
//! algorithms, see `redwave-algorithms`.
//!
//! ```
//! let gpu = redwave::Device::open(0)?;
//! let (kernels, stream) = (redwave_kernels::load(&gpu)?, gpu.stream()?);
//! let a = stream.upload(&[1, 2, 3])?;
//! let mut doubled = stream.zeros::<i32>(3)?;
//! kernels.add(&stream, &a, &a, &mut doubled)?;
//! assert_eq!(stream.download(&doubled)?, [2, 4, 6]);
//! # Ok::<(), redwave_kernels::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![allow(
    private_bounds,
    reason = "a generic host function takes the types that its private kernel has instances for"
)]

pub mod add;
pub mod fill;
#[cfg(feature = "algorithms")]
mod gemm;
#[cfg(feature = "algorithms")]
mod instances;

pub mod square;

#[cfg(not(gpu))]
pub use redwave_algorithms::{Error, Result};
pub use redwave_device::{
    f16,
    operator::{Max, Min, Sum},
};

redwave_device::kernels!();
