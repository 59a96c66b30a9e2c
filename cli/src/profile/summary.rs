//! Adding up the launches of each kernel. The fields' names are those of the JSON.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    io::Read,
};

use anyhow::Result;
use hsaco_loader::signature::Site;
use serde::{Deserialize, Serialize};

/// The simulator's counters, by name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Counts(BTreeMap<String, u64>);

impl Counts {
    pub(super) fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    fn add(&mut self, other: &Self) {
        for (name, count) in &other.0 {
            *self.0.entry(name.clone()).or_default() += count;
        }
    }
}

/// What the simulator writes for each launch.
#[derive(Deserialize)]
struct Launch {
    kernel: String,
    processor: String,
    specialised: bool,
    unmet: Option<String>,
    lines: Vec<LaunchLine>,
    checks: Vec<Site>,
}

#[derive(Deserialize)]
struct LaunchLine {
    place: Option<(String, u32)>,
    counts: Counts,
}

/// All the launches that ran the same code.
#[derive(Default, Serialize)]
pub(super) struct Kernel {
    pub(super) name: String,
    pub(super) processor: String,
    /// Whether that was the kernel's variant.
    pub(super) specialised: bool,
    /// The preconditions of the variant that these launches failed.
    pub(super) unmet: BTreeSet<String>,
    pub(super) launches: u64,
    pub(super) counts: Counts,
    /// The costliest first.
    pub(super) lines: Vec<Line>,
    pub(super) checks: BTreeSet<Check>,
}

#[derive(Serialize)]
pub(super) struct Line {
    /// `None`, with no line, for the instructions that the line tables do not place.
    pub(super) file: Option<String>,
    pub(super) line: Option<u32>,
    pub(super) counts: Counts,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Check {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) message: String,
}

/// The kernels, the costliest first.
pub(super) fn read(launches: impl Read) -> Result<Vec<Kernel>> {
    let mut totals: BTreeMap<_, (Kernel, BTreeMap<_, Counts>)> = BTreeMap::new();
    for launch in serde_json::Deserializer::from_reader(launches).into_iter() {
        let launch: Launch = launch?;
        let (kernel, lines) = totals
            .entry((launch.kernel, launch.processor, launch.specialised))
            .or_default();
        kernel.launches += 1;
        kernel.unmet.extend(launch.unmet);
        kernel
            .checks
            .extend(launch.checks.into_iter().map(|site| Check {
                file: site.file,
                line: site.line,
                column: site.column,
                message: site.format,
            }));
        for LaunchLine { place, counts } in launch.lines {
            kernel.counts.add(&counts);
            lines.entry(place).or_default().add(&counts);
        }
    }
    let mut kernels = Vec::new();
    for ((name, processor, specialised), (kernel, lines)) in totals {
        let mut lines = Vec::from_iter(lines.into_iter().map(|(place, counts)| {
            let (file, line) = place.unzip();
            Line { file, line, counts }
        }));
        lines.sort_by_key(|line| Reverse(line.counts.get("instructions")));
        kernels.push(Kernel {
            name,
            processor,
            specialised,
            lines,
            ..kernel
        });
    }
    kernels.sort_by_key(|kernel| Reverse(kernel.counts.get("instructions")));
    Ok(kernels)
}
