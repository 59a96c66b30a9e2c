//! `cargo xtask build`.

use anyhow::Result;
use cargo_metadata::MetadataCommand;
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

pub(crate) fn run(options: &Options) -> Result<()> {
    let target = MetadataCommand::new()
        .current_dir(crate::root())
        .no_deps()
        .exec()?
        .target_directory;
    let built = Builder::new(crate::root().join("device-kernels"))
        .targets(options.targets.clone())
        .line_tables(options.line_tables)
        .target_directory(&target)
        .progress(|step| eprintln!("   Compiling {step}"))
        .build(target.join("redwave/device-kernels.hipfb"))?;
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
