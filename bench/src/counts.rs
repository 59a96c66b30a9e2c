//! Counting what launches do, on a simulated processor.

use std::{collections::BTreeMap, env, process::Command};

use anyhow::{Result, ensure};
use serde::Deserialize;

/// One of each family.
pub(crate) const PROCESSORS: [&str; 3] = ["gfx1100", "gfx1201", "gfx942"];
const COUNTERS_LINE: &str = "redwave-sim: counters: ";

/// What the simulator says of a launch.
#[derive(Deserialize)]
pub(crate) struct Counted {
    pub(crate) kernel: String,
    pub(crate) block: [u32; 3],
    counts: BTreeMap<String, u64>,
}

impl Counted {
    pub(crate) fn instructions(&self) -> f64 {
        self.counts["instructions"] as f64
    }
}

/// The launches of this program when it is given `arguments`. It gets a process of its own, since
/// the simulator reads its settings once.
pub(crate) fn of_launches(arguments: &[&str], arch: &str) -> Result<Vec<Counted>> {
    let output = Command::new(env::current_exe()?)
        .args(arguments)
        .envs([
            ("REDWAVE_PLATFORM", "sim"),
            ("REDWAVE_SIM_ARCH", arch),
            ("REDWAVE_SIM_COUNTERS", "1"),
            // Blocks then run in order, so a count includes no waiting for another block.
            ("RAYON_NUM_THREADS", "1"),
        ])
        .output()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    let (launches, messages): (Vec<_>, Vec<_>) = printed
        .lines()
        .partition(|line| line.starts_with(COUNTERS_LINE));
    ensure!(output.status.success(), "{}", messages.join("\n"));
    ensure!(!launches.is_empty(), "no launch was counted");
    let parse = |line: &str| Ok(serde_json::from_str(&line[COUNTERS_LINE.len()..])?);
    launches.into_iter().map(parse).collect()
}
