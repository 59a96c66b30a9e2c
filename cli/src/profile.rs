//! `cargo redwave profile`.

mod summary;
mod text;

use std::{
    ffi::OsString,
    fs::File,
    io::{self, BufReader, Write},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use hsaco_loader::TargetId;
use serde_json::json;

/// The version of the JSON format. Adding a field does not change it.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The processor to simulate [default: REDWAVE_SIM_ARCH, else gfx1100]
    #[arg(long, value_name = "ARCH")]
    arch: Option<TargetId>,
    /// How many of each kernel's costliest lines to show. JSON has them all
    #[arg(long, value_name = "N", default_value_t = 12)]
    lines: usize,
    /// Print JSON. The program's own output then goes to standard error
    #[arg(long)]
    json: bool,
    /// The program and its arguments, such as `cargo run`
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    program: Vec<OsString>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let launches = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    let name = options.program[0].display();
    let mut program = Command::new(&options.program[0]);
    program
        .args(&options.program[1..])
        .env("REDWAVE_PLATFORM", "sim")
        .env("REDWAVE_SIM_PROFILE", launches.path())
        // This reaches the build, if the program is Cargo.
        .env("REDWAVE_LINE_TABLES", "1")
        .envs(
            options
                .arch
                .iter()
                .map(|arch| ("REDWAVE_SIM_ARCH", arch.to_string())),
        );
    if options.json {
        program.stdout(io::stderr());
    }
    let status = program
        .status()
        .with_context(|| format!("cannot run `{name}`"))?;

    let kernels = summary::read(BufReader::new(File::open(&launches)?))
        .context("cannot read the simulator's counts")?;
    // What ran before a failure is still worth seeing.
    let mut out = anstream::stdout().lock();
    match (kernels.is_empty(), options.json) {
        (true, _) => {}
        (_, true) => writeln!(
            out,
            "{:#}",
            json!({ "version": VERSION, "note": text::NOTE, "kernels": kernels })
        )?,
        (_, false) => text::write(&mut out, &kernels, options.lines)?,
    }
    ensure!(status.success(), "`{name}` failed ({status})");
    ensure!(
        !kernels.is_empty(),
        "`{name}` ran no kernel on the simulator"
    );
    Ok(())
}
