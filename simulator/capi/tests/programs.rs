//! Programs in other languages, run on the library.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use redwave_harness::{Context, Result, ensure, output_of, tests, tool};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(name)
}

/// Cargo builds the library beside this test.
fn library() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("libredwave_sim.so"))
}

/// Runs a program that takes the code object as its last argument, and checks all that it prints.
fn run(program: &mut Command, processor: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let object = folder.path().join("scale.hsaco");
    output_of(
        tool("clang-22")?
            .args(["--cuda-device-only", "-nogpuinc", "-nogpulib", "-O2"])
            .arg(format!("--offload-arch={processor}"))
            .arg(source("scale.hip"))
            .arg("-o")
            .arg(&object),
    )?;
    let output = program
        .arg(object)
        .env("REDWAVE_SIM_ARCH", processor)
        .output()?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
    let (stdout, stderr) = (stdout?, stderr?);
    ensure!(output.status.success(), "{}: {stderr}", output.status);
    assert_eq!(stdout, "7 14 21 hipErrorIllegalAddress\n");
    let finding = stderr
        .lines()
        .find(|line| line.starts_with("redwave-sim: hipDeviceSynchronize: "));
    let finding = finding.with_context(|| format!("no finding in: {stderr}"))?;
    ensure!(
        finding.contains("offset 12") && finding.contains("kernel `scale`"),
        "{finding}"
    );
    Ok(())
}

fn c_program() -> Result {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("scale");
    output_of(
        tool("cc")?
            .arg(source("scale.c"))
            .arg(library()?)
            .arg("-o")
            .arg(&program),
    )?;
    run(&mut Command::new(program), "gfx942")
}

fn python_program() -> Result {
    run(
        tool("python3")?.arg(source("scale.py")).arg(library()?),
        "gfx1100",
    )
}

fn main() -> ExitCode {
    redwave_harness::run(tests![c_program, python_program])
}
