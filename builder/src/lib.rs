//! Builds a Rust kernel crate into AMD GPU code objects, with nothing but Rust's own tools.
//!
//! A kernel crate's `build.rs` needs one line:
//!
//! ```no_run
//! redwave_build::embed();
//! ```
//!
//! Any Rust from 1.95 on can compile this crate. The kernels themselves are compiled by one release,
//! [`RUST_VERSION`], which must be installed too.
//!
//! [`Builder`] does the same work for tools that want the files. Of this crate, a kernel crate's own
//! build script can use only [`embed`](fn@embed) and [`embed_for`].

#![forbid(unsafe_code)]
#![allow(
    clippy::mutable_key_type,
    reason = "an LLVM handle hashes by its address alone"
)]

mod gpu_cfg;
#[cfg(redwave_nested)]
mod nested;

#[cfg(redwave_nested)]
pub use nested::*;
#[cfg(not(redwave_nested))]
pub use outer::*;

/// All that the nested build leaves out. Its files lie beside this one.
#[cfg(not(redwave_nested))]
#[path = ""]
mod outer {
    pub(crate) mod builder;
    pub(crate) mod cargo;
    pub(crate) mod compiler;
    pub(crate) mod config;
    pub(crate) mod dependent;
    pub(crate) mod embed;
    pub(crate) mod error;
    pub(crate) mod files;
    pub(crate) mod inputs;
    pub(crate) mod lockfile;
    pub(crate) mod profile;
    pub(crate) mod project;
    pub(crate) mod script;
    pub mod setup;
    pub(crate) mod sysroot;
    pub(crate) mod target;
    pub(crate) mod toolchain;

    pub use builder::{Artifacts, Builder};
    #[doc(hidden)]
    pub use compiler::faults::{FAULTS, Fault, Reproducer, Symptom, Upstream};
    #[doc(hidden)]
    pub use config::{Config, Variable};
    pub use embed::{embed, embed_for};
    pub use error::Error;
    pub use redwave_llvm::{MissingToolchain, RUST_VERSION};
    pub use target::Target;
    pub use toolchain::Toolchain;

    pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

    pub(crate) type Result<T> = std::result::Result<T, Error>;
}
