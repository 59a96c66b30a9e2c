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
    /// Draws the sweep's cases [default: 1]
    #[arg(long)]
    seed: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(
    Options {
        filter,
        json,
        seed,
        selection,
    }: &Options,
) -> Result<bool> {
    // These sections' kernels take minutes to build, and their peers are NVIDIA's.
    let is_wanted = |section: &&str| {
        (filter.as_ref()).is_none_or(|filter| filter.to_lowercase().contains(section))
    };
    let drawn = ["sweep", "products"]
        .into_iter()
        .filter(is_wanted)
        .filter(|_| selection.features() == "nvidia");
    let features = &Vec::from_iter(drawn.chain([selection.features()])).join(",");
    let arguments = [
        "run",
        "--release",
        "--package",
        "redwave-bench",
        "--features",
        features,
        "--",
    ];
    let json = json.iter().flat_map(|file| ["--json", file]);
    let seed = seed.iter().flat_map(|seed| ["--seed", seed]);
    let command = cargo(
        arguments
            .into_iter()
            .chain(filter.as_deref())
            .chain(json)
            .chain(seed),
    );
    Ok(selection.apply(command).unchecked().run()?.status.success())
}
