//! This repository's commands.

mod bench;
mod build;
mod run;
mod selection;
mod setup;
mod test;

use std::{env, path::Path, process::ExitCode};

use clap::Parser;

/// Builds, runs and tests Redwave. Every command does the set-up that it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Verb {
    /// Build the kernels and run the 23 scenarios
    Run(run::Options),
    /// Run every test
    Test(test::Options),
    /// Write the kernels' code objects and their bundle to target/redwave
    Build(build::Options),
    /// Run the benchmarks, each beside its peer
    Bench(bench::Options),
    /// Install the toolchain that builds kernels, and its source of `core`
    Setup,
}

fn main() -> anyhow::Result<ExitCode> {
    let verb = Verb::parse();
    let library = setup::provide()?;
    let succeeded = match verb {
        Verb::Run(options) => run::run(&options)?,
        Verb::Test(options) => test::run(&options)?,
        Verb::Build(options) => build::run(&options).map(|()| true)?,
        Verb::Bench(options) => bench::run(&options)?,
        Verb::Setup => {
            println!("rust-src: {}", library.display());
            true
        }
    };
    Ok(if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The repository's root.
fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo, in the directory that the user is in, so that their relative paths keep their meaning.
fn cargo(arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) -> duct::Expression {
    let mut cargo = duct::cmd(
        env::var_os("CARGO").unwrap_or_else(|| "cargo".into()),
        arguments,
    );
    // `cargo run` set these for this program. Build scripts that watch them would run again.
    for (name, _) in env::vars_os().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|ours| name.to_string_lossy().starts_with(ours))
    }) {
        cargo = cargo.env_remove(name);
    }
    cargo
}
