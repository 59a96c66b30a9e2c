//! `cargo redwave doctor`: whether the project in the current directory can build and run kernels.

mod devices;
mod project;
mod report;
mod settings;
mod toolchains;

use std::io::Write;

use anyhow::{Result, ensure};
use redwave::Platform;

use self::report::Report;

pub(crate) fn run() -> Result<()> {
    let mut report = Report::default();
    report.ok("tool", concat!("cargo-redwave ", env!("CARGO_PKG_VERSION")));
    let needs = project::check(&mut report);
    let host = toolchains::host(&mut report, &needs);
    let kernels = toolchains::kernels(&mut report, &needs);
    let simulator = toolchains::simulator(&mut report, &needs);
    let platforms = [
        devices::amd(&mut report),
        devices::nvidia(&mut report),
        simulator,
    ];
    let usable: Vec<_> = platforms.into_iter().flatten().collect();
    let settings = settings::check(&mut report, &usable);

    let mut names: Vec<_> = usable.iter().map(Platform::to_string).collect();
    names.dedup();
    let mut out = anstream::stdout();
    writeln!(out, "{report}")?;
    if !(needs.is_sound && host && kernels && settings) {
        writeln!(out, "Kernels cannot be built until the failures are fixed.")?;
    }
    ensure!(!names.is_empty(), "no platform can run kernels");
    Ok(writeln!(out, "Kernels can run on: {}", names.join(", "))?)
}
