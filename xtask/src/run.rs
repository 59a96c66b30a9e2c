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
