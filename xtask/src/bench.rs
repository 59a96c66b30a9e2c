//! `cargo xtask bench`.

use anyhow::Result;

use crate::{cargo, selection::Selection};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the benchmarks whose names contain this
    filter: Option<String>,
    /// Also write the figures to this file
    #[arg(long, value_name = "FILE")]
    json: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(
    Options {
        filter,
        json,
        selection,
    }: &Options,
) -> Result<bool> {
    let arguments = [
        "run",
        "--release",
        "--package",
        "redwave-bench",
        "--features",
        selection.features(),
        "--",
    ];
    let json = json.iter().flat_map(|file| ["--json", file]);
    let command = cargo(arguments.into_iter().chain(filter.as_deref()).chain(json));
    Ok(selection.apply(command).unchecked().run()?.status.success())
}
