//! `cargo redwave`: the commands for a project that has kernels.

#![forbid(unsafe_code)]

mod build;
mod doctor;
mod init;
mod inspect;
mod new;
mod profile;
mod project;
mod starter;
mod terminal;

use std::{env, io, process::ExitCode};

use clap::Parser;

/// GPU kernels in safe Rust
#[derive(Parser)]
#[command(
    bin_name = "cargo redwave",
    version,
    propagate_version = true,
    after_help = "To start:\n  cargo redwave new demo && cd demo\n  cargo run"
)]
enum Command {
    /// Create a program with a kernel crate, ready for `cargo run`
    New(new::Options),
    /// Add a kernel crate to the package or workspace that you are in
    Init(init::Options),
    /// Write a kernel crate's code objects and their bundle
    Build(build::Options),
    /// Describe the kernels in a code object, a bundle or a program
    Inspect(inspect::Options),
    /// Run a program on the simulator, and count what each line of its kernels does
    Profile(profile::Options),
    /// Check this project, the toolchains, ROCm and the GPUs, and say how to fix each fault
    #[command(after_help = "Exits with 0 if some platform can run kernels.")]
    Doctor,
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name first.
    let arguments = env::args_os()
        .enumerate()
        .filter(|(index, argument)| *index != 1 || argument != "redwave")
        .map(|(_, argument)| argument);
    match run(Command::parse_from(arguments)) {
        Err(error) if !is_broken_pipe(&error) => {
            terminal::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    project::adopt_variables()?;
    match command {
        Command::New(options) => new::run(&options),
        Command::Init(options) => init::run(&options),
        Command::Build(options) => build::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Profile(options) => profile::run(&options),
        Command::Doctor => doctor::run(),
    }
}

/// A reader such as `head` closed the pipe, which is no failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
}
