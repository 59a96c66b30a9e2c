//! What a program prints when it ends with a panic that no call has returned.

use std::process::{self, Command, ExitCode};
use std::{env, mem};

use redwave::{Device, Grid};
use redwave_harness::{Result, Test, ensure};

/// Makes this executable the program that ends in the named way.
const ENDING: &str = "REDWAVE_TEST_ENDING";

pub(crate) fn tests() -> Vec<Test> {
    let endings = [
        ("dropped", 1),
        ("leaked", 1),
        ("exit", 1),
        ("unrelated-download", 1),
        ("shared-by-two-streams", 1),
        ("synchronized", 0),
        ("read-after-the-drop", 0),
    ];
    let test = |(ending, lines)| {
        let name = format!("an_unreported_panic_is_printed_at_the_end({ending})");
        Test::new(name, move || check(ending, lines))
    };
    endings.map(test).into()
}

fn check(ending: &str, lines: usize) -> Result {
    let output = Command::new(env::current_exe()?)
        .env(ENDING, ending)
        .output()?;
    let stderr = String::from_utf8(output.stderr)?;
    let is_the_panic = |line: &&str| {
        line.starts_with("redwave: no call returned this error: kernel `vector_add")
            && line.ends_with("the len is 99 but the index is 99")
    };
    ensure!(
        output.status.success() && stderr.lines().filter(is_the_panic).count() == lines,
        "{}: {stderr}",
        output.status
    );
    Ok(())
}

/// In a process started by `check`, runs the program.
pub(crate) fn run_program() -> Option<ExitCode> {
    program(&env::var(ENDING).ok()?).unwrap();
    Some(ExitCode::SUCCESS)
}

fn program(ending: &str) -> Result {
    let gpu = Device::open(0)?;
    let (kernels, stream, other) = (redwave_kernels::load(&gpu)?, gpu.stream()?, gpu.stream()?);
    let (input, mut sums, mut copy) = (
        stream.zeros::<i32>(100)?,
        stream.zeros(100)?,
        other.zeros(100)?,
    );
    kernels.vector_add(
        &stream,
        Grid::covering(100),
        &input,
        input.slice(1..)?,
        &mut sums,
    )?;
    match ending {
        "leaked" => mem::forget((stream, input, sums)),
        "exit" => process::exit(0),
        "unrelated-download" => drop(stream.download(&input)?),
        "shared-by-two-streams" => other.copy(&sums, &mut copy)?,
        "synchronized" => ensure!(stream.synchronize().is_err(), "no panic"),
        "read-after-the-drop" => {
            drop(stream);
            ensure!(other.download(&sums).is_err(), "no panic");
        }
        _ => {}
    }
    Ok(())
}
