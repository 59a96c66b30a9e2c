//! Builds a Rust kernel crate into AMD GPU code objects, with nothing but the Rust toolchain.
//!
//! A kernel crate's `build.rs` needs one line:
//!
//! ```no_run
//! redwave_build::embed();
//! ```
//!
//! [`Builder`] does the same work for tools that want the files.

#![forbid(unsafe_code)]
#![allow(
    clippy::mutable_key_type,
    reason = "an LLVM handle hashes by its address alone"
)]

mod builder;
mod cargo;
mod embed;
mod error;
mod files;
mod finish;
mod prepare;
pub mod rust_src;
mod sysroot;
mod target;
mod toolchain;

pub use builder::{Artifacts, Builder};
pub use embed::{embed, embed_for};
pub use error::Error;
pub use target::Target;
pub use toolchain::{RUST_VERSION, Toolchain};

type Result<T> = std::result::Result<T, Error>;
