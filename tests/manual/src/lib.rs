//! The code samples of the README and `docs/`, which the build script gathers.

#![no_std]
#![allow(
    missing_docs,
    unused_imports,
    reason = "samples are short, and share one preamble"
)]

#[cfg(test)]
#[macro_use(format, vec)]
extern crate std;

redwave_device::kernels!();

include!(concat!(env!("OUT_DIR"), "/samples.rs"));
