//! `cargo xtask setup`.

use std::path::PathBuf;

use anyhow::Result;
use redwave_build::{Toolchain, rust_src};

pub(crate) fn provide() -> Result<PathBuf> {
    let toolchain = Toolchain::find(crate::root())?;
    Ok(rust_src::find(&toolchain).or_else(|_| {
        eprintln!("    Fetching rust-src");
        rust_src::provide(&toolchain)
    })?)
}
