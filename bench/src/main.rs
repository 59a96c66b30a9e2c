//! The benchmarks. Each checks its result, and stands beside a peer from the same run.

mod chart;
mod counts;
mod data;
#[cfg(feature = "drawn")]
mod drawn;
mod launch;
mod peers;
mod plain;
#[cfg(feature = "products")]
mod products;
mod quality;
mod report;
mod simulator;
#[cfg(feature = "sweep")]
mod sweep;
mod timing;
mod workload;
mod workloads;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use redwave::{Platform, Runtime};

use crate::{report::Report, workload::Workload};

/// Measures Redwave beside its peers. REDWAVE_PLATFORM chooses the device.
///
/// It fails if a result is wrong, but not if a target is missed or a peer is not installed.
#[derive(Parser)]
#[command(name = "bench", args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Run only what has one of these in its name: plain/counts/KERNEL, plain/times/KERNEL,
    /// quality/WORKLOAD, timing/WORKLOAD, timing/launch, sweep/ALGORITHM, products/WORK or simulator. On a GPU, the last runs only if it is named
    filter: Vec<String>,
    /// Also write the figures to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draws the cases of the sweep and the products
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases they have for each algorithm
    #[arg(long, default_value_t = 24)]
    cases: usize,
    #[command(subcommand)]
    task: Option<Task>,
}

#[derive(Subcommand)]
enum Task {
    /// Print a section of what --json wrote as an SVG chart
    Chart {
        json: PathBuf,
        /// plain/counts, plain/times, quality, timing, launch, sweep, products or simulator
        #[arg(default_value = "timing")]
        section: String,
    },
    #[command(hide = true)]
    Count {
        workload: String,
        #[arg(long)]
        twin: bool,
    },
    #[command(hide = true)]
    Check { kernel: String },
    #[command(hide = true)]
    Simulate { len: usize },
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    match arguments.task {
        Some(Task::Chart { json, section }) => {
            print_chart(&json, &section).with_context(|| format!("cannot chart {}", json.display()))
        }
        Some(Task::Count { workload, twin }) => quality::count(&workload, twin),
        Some(Task::Check { kernel }) => plain::check(&kernel),
        Some(Task::Simulate { len }) => simulator::simulate(len),
        None => {
            let report = measure(&arguments)?;
            print!("{report}");
            if let Some(path) = arguments.json {
                fs::write(&path, serde_json::to_string_pretty(&report)? + "\n")
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            ensure!(report.failures() == 0, "a benchmark failed");
            Ok(())
        }
    }
}

fn measure(arguments: &Arguments) -> Result<Report> {
    let filter = &arguments.filter;
    let is_named = |name: &str| {
        filter
            .iter()
            .any(|part| name.contains(&part.to_lowercase()))
    };
    let is_wanted = |name: &str| filter.is_empty() || is_named(name);
    let workloads_in = |section: &str| -> Option<Vec<&Workload>> {
        let chosen = workloads::ALL
            .iter()
            .filter(|workload| is_wanted(&format!("{section}/{}", workload.name)));
        Some(Vec::from_iter(chosen)).filter(|chosen| !chosen.is_empty())
    };
    let on_simulator = Runtime::global()?.platform() == Platform::Sim;

    #[cfg(feature = "drawn")]
    let draw = drawn::Draw {
        seed: arguments.seed,
        cases: arguments.cases,
    };
    let sections = [
        plain::count(|kernel| is_wanted(&format!("plain/counts/{kernel}"))),
        plain::time(|kernel| !on_simulator && is_wanted(&format!("plain/times/{kernel}")))?,
        workloads_in("quality").map(|chosen| quality::measure(&chosen)),
        workloads_in("timing")
            .map(|chosen| timing::measure(&chosen))
            .transpose()?,
        is_wanted("timing/launch")
            .then(launch::measure)
            .transpose()?,
        #[cfg(feature = "sweep")]
        sweep::measure(|name| is_wanted(&format!("sweep/{name}")), draw)?,
        #[cfg(feature = "products")]
        products::measure(|name| is_wanted(&format!("products/{name}")), draw)?,
        (is_named("simulator") || filter.is_empty() && on_simulator).then(simulator::measure),
    ];
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    let names: Vec<_> = workloads::ALL
        .iter()
        .map(|workload| workload.name)
        .collect();
    ensure!(
        !sections.is_empty(),
        "no benchmark matches {filter:?}; try plain, quality, timing, launch, simulator, {}, or sweep and products, which need an NVIDIA GPU",
        names.join(", ")
    );
    Ok(Report {
        version: report::VERSION,
        sections,
    })
}

fn print_chart(json: &Path, name: &str) -> Result<()> {
    let report: Report = serde_json::from_slice(&fs::read(json)?)?;
    ensure!(
        report.version == report::VERSION,
        "its version is {}, not {}",
        report.version,
        report::VERSION
    );
    let section = report.sections.iter().find(|section| section.name == name);
    print!(
        "{}",
        chart::svg(section.with_context(|| format!("it has no section `{name}`"))?)?
    );
    Ok(())
}
