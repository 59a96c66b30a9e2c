//! The benchmarks. Each checks its result, and stands beside a peer from the same run.

#![allow(dead_code)]

mod data;
mod peers;
mod quality;
mod report;
mod timing;
mod workload;
mod workloads;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use crate::report::Report;

/// Measures Redwave beside its peers. REDWAVE_PLATFORM chooses the device.
#[derive(Parser)]
#[command(name = "bench", args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Runs what has one of these in its name: quality/WORKLOAD or timing/WORKLOAD
    filter: Vec<String>,
    /// Also writes the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(subcommand)]
    task: Option<Task>,
}

#[derive(Subcommand)]
enum Task {
    #[command(hide = true)]
    Count {
        workload: String,
        #[arg(long)]
        twin: bool,
    },
}

fn main() -> Result<()> {
    let Arguments { filter, json, task } = Arguments::parse();
    match task {
        Some(Task::Count { workload, twin }) => quality::count(&workload, twin),
        None => {
            let report = measure(&filter)?;
            print!("{report}");
            json.map_or(Ok(()), |path| {
                fs::write(&path, serde_json::to_string_pretty(&report)? + "\n")
                    .with_context(|| format!("cannot write {}", path.display()))
            })
        }
    }
}

fn measure(filter: &[String]) -> Result<Report> {
    let wanted = |name: &str| {
        filter.is_empty()
            || filter
                .iter()
                .any(|part| name.contains(&part.to_lowercase()))
    };
    let mut sections = Vec::new();
    for (section, measure) in [
        ("quality", quality::measure as fn(&[&_]) -> _),
        ("timing", timing::measure),
    ] {
        let chosen: Vec<_> = workloads::ALL
            .iter()
            .filter(|workload| wanted(&format!("{section}/{}", workload.name)))
            .collect();
        if !chosen.is_empty() {
            sections.push(measure(&chosen)?);
        }
    }
    ensure!(
        !sections.is_empty(),
        "nothing matches {filter:?}; see --help for the names"
    );
    Ok(Report {
        version: report::VERSION,
        sections,
    })
}
