//! `cargo xtask setup`.

use std::path::PathBuf;

use anyhow::Result;
use redwave_build::setup;

pub(crate) fn provide() -> Result<PathBuf> {
    let report = |what: &str| eprintln!("  Installing {what}");
    Ok(setup::provide(crate::root(), report)?)
}
