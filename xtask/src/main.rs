//! This repository's commands.

mod build;
mod setup;

use std::path::Path;

use clap::Parser;

/// Builds, runs and tests Redwave. Every command does the set-up that it needs.
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Verb {
    /// Write the kernels' code objects and their bundle to target/redwave
    Build(build::Options),
    /// Provide the source of `core`, which kernels are built against
    Setup,
}

fn main() -> anyhow::Result<()> {
    let verb = Verb::parse();
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let library = setup::provide()?;
    match verb {
        Verb::Build(options) => build::run(&options),
        Verb::Setup => Ok(println!("rust-src: {}", library.display())),
    }
}
