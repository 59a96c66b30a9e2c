//! Builds a Rust kernel crate into AMD GPU code objects, with nothing but the Rust toolchain.
//!
//! A kernel crate's `build.rs` needs one line:
//!
//! ```no_run
//! redwave_build::embed();
//! ```
//!
//! [`Builder`] does the same work for tools that want the files. Of this crate, a kernel crate's own
//! build script can use only [`embed`](fn@embed) and [`embed_for`].

#![forbid(unsafe_code)]
#![allow(
    clippy::mutable_key_type,
    reason = "an LLVM handle hashes by its address alone"
)]

#[cfg(not(redwave_nested))]
mod builder;
#[cfg(not(redwave_nested))]
mod cargo;
#[cfg(not(redwave_nested))]
mod embed;
#[cfg(not(redwave_nested))]
mod error;
#[cfg(not(redwave_nested))]
mod files;
#[cfg(not(redwave_nested))]
mod finish;
mod gpu_cfg;
#[cfg(not(redwave_nested))]
mod inputs;
#[cfg(redwave_nested)]
mod nested;
#[cfg(not(redwave_nested))]
mod prepare;
#[cfg(not(redwave_nested))]
mod project;
#[cfg(not(redwave_nested))]
pub mod rust_src;
#[cfg(not(redwave_nested))]
mod sysroot;
#[cfg(not(redwave_nested))]
mod target;
#[cfg(not(redwave_nested))]
mod toolchain;

#[cfg(redwave_nested)]
pub use nested::{embed, embed_for};
#[cfg(not(redwave_nested))]
pub use {
    builder::{Artifacts, Builder},
    embed::{embed, embed_for},
    error::Error,
    target::Target,
    toolchain::{RUST_VERSION, Toolchain},
};

#[cfg(not(redwave_nested))]
type Result<T> = std::result::Result<T, Error>;
