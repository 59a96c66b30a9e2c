//! The profile, for people. Names come from the program, so they are escaped.

use std::{
    env,
    io::{Result, Write},
    path::Path,
};

use super::summary::{Counts, Kernel};
use crate::terminal::{BOLD, GOOD, WARNING};

pub(super) const NOTE: &str = "These are counts from the simulator, not times.";

const HEADINGS: [&str; 7] = [
    "instructions",
    "share",
    "global bytes",
    "cache lines",
    "shared bytes",
    "bank conflicts",
    "idle lanes",
];

pub(super) fn write(out: &mut dyn Write, kernels: &[Kernel], most_lines: usize) -> Result<()> {
    writeln!(out, "{NOTE}")?;
    for kernel in kernels {
        write_kernel(out, kernel, most_lines)?;
    }
    if (kernels.iter().flat_map(|kernel| &kernel.lines)).all(|line| line.file.is_none()) {
        writeln!(
            out,
            "\nThe kernels have no line tables. Profile `cargo run`, or build with REDWAVE_LINE_TABLES=1."
        )?;
    }
    Ok(())
}

fn write_kernel(out: &mut dyn Write, kernel: &Kernel, most_lines: usize) -> Result<()> {
    let code = if kernel.specialised {
        "specialised"
    } else {
        "general"
    };
    let launches = if kernel.launches == 1 {
        "launch"
    } else {
        "launches"
    };
    let (name, processor) = (kernel.name.escape_debug(), kernel.processor.escape_debug());
    writeln!(
        out,
        "\n{GOOD}{name}{GOOD:#} on {processor}: {} {launches} of its {code} code",
        kernel.launches
    )?;
    for purpose in &kernel.unmet {
        writeln!(
            out,
            "  {WARNING}not specialised{WARNING:#}: a launch lacks the precondition for {}",
            purpose.escape_debug()
        )?;
    }

    writeln!(out, "  {BOLD}{}{BOLD:#}", HEADINGS.join("  "))?;
    let mut row = |counts: &Counts, place: &str| {
        let cells = cells(counts, &kernel.counts).into_iter().zip(HEADINGS);
        let cells =
            String::from_iter(cells.map(|(cell, heading)| format!("  {cell:>0$}", heading.len())));
        writeln!(out, "{cells}  {}", place.escape_debug())
    };
    row(&kernel.counts, "in all")?;
    if kernel.lines.iter().any(|line| line.file.is_some()) {
        for line in kernel.lines.iter().take(most_lines) {
            let place = line
                .file
                .as_deref()
                .zip(line.line)
                .map(|(file, line)| format!("{}:{line}", nearby(file)));
            row(&line.counts, place.as_deref().unwrap_or("no single line"))?;
        }
    }

    writeln!(out, "  checks left in this code: {}", kernel.checks.len())?;
    for check in &kernel.checks {
        let place = format!("{}:{}:{}", nearby(&check.file), check.line, check.column);
        writeln!(
            out,
            "    {}  {}",
            place.escape_debug(),
            check.message.escape_debug()
        )?;
    }
    Ok(())
}

fn cells(counts: &Counts, all: &Counts) -> [String; HEADINGS.len()] {
    let percent =
        |part: u64, whole: u64| format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64);
    let available = counts.get("available_lanes");
    [
        counts.get("instructions").to_string(),
        percent(counts.get("instructions"), all.get("instructions")),
        (counts.get("global_bytes_read") + counts.get("global_bytes_written")).to_string(),
        counts.get("cache_lines").to_string(),
        counts.get("shared_bytes").to_string(),
        counts.get("bank_conflicts").to_string(),
        percent(
            available.saturating_sub(counts.get("active_lanes")),
            available,
        ),
    ]
}

/// The path from the current directory, if the file is under it.
fn nearby(file: &str) -> String {
    let (file, here) = (Path::new(file), env::current_dir().unwrap_or_default());
    file.strip_prefix(here)
        .unwrap_or(file)
        .display()
        .to_string()
}
