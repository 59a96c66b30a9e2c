//! Runs the scenarios and prints a table. It holds its kernels, so it can be copied to a machine without Rust.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use redwave::{Device, Platform};
use redwave_harness::{Test, run_if_alone};
use redwave_tests::{Machine, SCENARIOS, Scale, Scenario};

/// Runs AMD's HIP test scenarios with Rust kernels, on the platform that REDWAVE_PLATFORM names, else on a GPU, else
/// on the simulator.
#[derive(Parser)]
#[command(name = "scenarios")]
struct Arguments {
    /// Run only the cases whose name, or whose original's name, contains this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
}

fn main() -> Result<ExitCode> {
    let Arguments { filter } = Arguments::parse();
    let chosen: Vec<_> = SCENARIOS
        .iter()
        .filter(|scenario| scenario.matches(&filter))
        .collect();
    let names = || {
        SCENARIOS
            .iter()
            .flat_map(|scenario| ["\n  ", scenario.name])
            .collect::<String>()
    };
    ensure!(
        !chosen.is_empty(),
        "no case matches `{filter}`; the cases are:{}",
        names()
    );

    let machine = Arc::new(Machine::open(Scale::Original, redwave_kernels::load)?);
    let mut tests = chosen
        .into_iter()
        .map(|scenario| test(scenario, machine.clone()))
        .collect();
    if let Some(exit) = run_if_alone(&mut tests) {
        return Ok(exit);
    }
    describe(&machine)?;
    run(&machine, tests)
}

fn test(scenario: &'static Scenario, machine: Arc<Machine>) -> Test {
    let test = Test::new(scenario.name, move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| (scenario.run)(&machine)))
            .unwrap_or_else(|_| Err(anyhow!("it panicked")));
        // A failure inside a drop belongs to this case, not to the next.
        let devices = machine.gpus().iter().map(|gpu| &gpu.device);
        let settled = devices.map(Device::synchronize).fold(Ok(()), Result::and);
        outcome.and(settled.map_err(Into::into))
    });
    if scenario.runs_alone() {
        test.alone(&[])
    } else {
        test
    }
}

fn describe(machine: &Machine) -> Result<()> {
    let runtime = machine.first().device.runtime();
    let (platform, version) = (runtime.platform(), runtime.driver().version()?);
    let kind = match platform {
        Platform::Sim => "simulated on the CPU, no GPU in use; answers as HIP",
        Platform::Nvidia => "real GPU; CUDA driver",
        _ => "real GPU; HIP",
    };
    let mut out = io::stdout();
    writeln!(out, "platform {platform} ({kind} {version})")?;
    for device in machine.gpus().iter().map(|gpu| &gpu.device) {
        let properties = device.properties();
        let (lanes, mebibytes) = (properties.wave_size, properties.total_memory >> 20);
        writeln!(out, "  {device}, waves of {lanes}, {mebibytes} MiB")?;
    }
    Ok(())
}

fn run(machine: &Machine, tests: Vec<Test>) -> Result<ExitCode> {
    let mut out = io::stdout();
    let width = tests
        .iter()
        .map(|test| test.name().len())
        .fold(4, usize::max);
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    writeln!(out, "\n{:width$}  result       time  note", "case")?;
    for test in tests {
        // Before the case, so that a hang or an abort inside the runtime shows where.
        write!(out, "{:width$}  ", test.name())?;
        out.flush()?;
        let start = Instant::now();
        let outcome = test.run();
        let (seconds, notes) = (start.elapsed().as_secs_f64(), machine.take_notes());
        let (count, result, note) = match outcome {
            Ok(None) => (&mut passed, "passed", notes.join("; ")),
            Ok(Some(reason)) => (&mut skipped, "skipped", reason),
            Err(error) => (&mut failed, "FAILED", format!("{error:#}")),
        };
        *count += 1;
        writeln!(
            out,
            "{}",
            format!("{result:7}  {seconds:6.2} s  {note}").trim_end()
        )?;
    }
    writeln!(out, "\n{passed} passed, {failed} failed, {skipped} skipped")?;
    Ok(if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
