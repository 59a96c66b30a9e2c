//! `cargo xtask run`.

use anyhow::Result;

use crate::{cargo, selection::Selection};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the scenarios whose names contain this
    filter: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(Options { filter, selection }: &Options) -> Result<bool> {
    let arguments = [
        "run",
        // For so few kernels, optimising the builder takes longer than it saves.
        "--config=profile.dev.package.redwave-build.opt-level=0",
        "--config=profile.dev.package.redwave-llvm.opt-level=0",
        "--package",
        "redwave-tests",
        "--bin",
        "scenarios",
        "--features",
        selection.features(),
        "--",
    ];
    let command = cargo(arguments.into_iter().chain(filter.as_deref()));
    Ok(selection.apply(command).unchecked().run()?.status.success())
}
