//! Reads, validates, selects and writes AMD GPU code objects and offload bundles.
//!
//! HIP's `hipModuleLoadData` takes a pointer and no length, and checks no bounds. An image that
//! [`CodeObject::parse`] accepts keeps every table, name and address that HIP follows inside its own bytes.
//! Nothing here panics on bad input, and [`limits`] bounds the work that any input can cause.
//!
//! ```
//! # let image: &[u8] = include_bytes!("../tests/fixtures/bundle.hipfb");
//! let device = "gfx942:sramecc+:xnack-".parse()?;
//! let object = hsaco_loader::select(image, &device)?;
//! for kernel in object.kernels() {
//!     println!("{} uses {} vector registers", kernel.name, kernel.vgpr_count);
//! }
//! # Ok::<(), hsaco_loader::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bundle;
mod code_object;
mod descriptor;
mod elf;
mod error;
mod image;
mod kernel;
pub mod limits;
mod metadata;
mod occupancy;
mod processor;
pub mod signature;
mod source;
mod target;

pub use bundle::{Bundle, BundleEntry, HOPPER_BUNDLE_ID, PTX_BUNDLE_ID};
pub use code_object::{CodeObject, Global};
pub use descriptor::Descriptor;
pub use error::{Error, Result};
pub use image::{image_length, select};
pub use kernel::{Argument, ArgumentKind, Kernel};
pub use occupancy::Occupancy;
pub use processor::{
    ByteDot, Dpp, Generation, InstructionSet, MatrixUnit, Processor, WaitCounters,
};
pub use target::{TargetId, names_in};
