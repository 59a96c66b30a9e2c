//! `cargo xtask build`.

use std::{env, path::PathBuf};

use anyhow::Result;
use redwave_build::{Builder, Target};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A processor to build for, such as gfx1100, or ptx [default: twelve, and those in this machine]
    #[arg(long = "arch", value_name = "ARCH", value_delimiter = ',')]
    targets: Vec<Target>,
    /// Add line tables, so that the simulator's findings name source lines
    #[arg(long)]
    line_tables: bool,
}

pub(crate) fn target_directory() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| "target".into(), PathBuf::from)
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let built = Builder::new("device-kernels")
        .targets(options.targets.clone())
        .line_tables(options.line_tables)
        .target_directory(target_directory())
        .progress(|step| eprintln!("   Compiling {step}"))
        .build(target_directory().join("redwave/device-kernels.hipfb"))?;
    for path in built
        .images
        .iter()
        .map(|(_, path)| path)
        .chain([&built.bundle])
    {
        println!("{}", path.display());
    }
    Ok(())
}
