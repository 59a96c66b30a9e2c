//! `cargo xtask test`.

mod tally;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message};
use duct::{Expression, cmd};

use self::tally::Tally;
use crate::{
    cargo,
    selection::{FAMILIES, Platform, Selection},
};

/// The PTX path is built everywhere, so that a machine without an NVIDIA GPU still checks it. GPT-2
/// fetches a model, and has a command of its own.
const CARGO_TEST: [&str; 6] = [
    "test",
    "--workspace",
    "--exclude=redwave-gpt2*",
    "--features",
    "nvidia",
    "--no-fail-fast",
];

/// The test binaries that run kernels on whichever device they are given.
const GPU_SUITES: [&str; 5] = [
    "conformance",
    "convergence",
    "crates",
    "library",
    "products",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Write the device, the ROCm version and each result to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(crate) fn run(Options { selection, report }: &Options) -> Result<bool> {
    let write_report = |text: &str| {
        report.iter().try_for_each(|path| {
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
        })
    };
    // Better to learn of a bad path now than after the tests.
    write_report("")?;

    let programs = Programs::build(selection)?;
    let mut tally = Tally::default();
    tally.suite("all tests", &selection.apply(cargo(CARGO_TEST)))?;
    programs.run(&mut tally, "", |program| selection.apply(program))?;

    if matches!(selection.platform, None | Some(Platform::Sim)) {
        let chosen = selection.arch.as_ref().map(|arch| vec![arch.to_string()]);
        for arch in chosen.unwrap_or_else(|| FAMILIES.map(str::to_owned).into()) {
            // In duct a variable keeps the value that was set first, so these override `selection`.
            let sanitized = |program: Expression| {
                let settings = [
                    ("REDWAVE_PLATFORM", "sim"),
                    ("REDWAVE_SIM_ARCH", &arch),
                    ("REDWAVE_SIM_CHECK", "all"),
                    ("REDWAVE_SIM_MEMORY", "256M"),
                ];
                selection.apply(
                    settings
                        .into_iter()
                        .fold(program, |program, (name, value)| program.env(name, value)),
                )
            };
            let place = format!(" on simulated {arch} with every check");
            let suites = GPU_SUITES.into_iter().flat_map(|suite| ["--test", suite]);
            tally.suite(
                &format!("GPU suites{place}"),
                &sanitized(cargo(CARGO_TEST.into_iter().chain(suites))),
            )?;
            programs.run(&mut tally, &place, sanitized)?;
        }
    }

    if report.is_some() {
        let machine = selection
            .apply(cmd!(programs.named("cargo-redwave")?, "doctor"))
            .stderr_to_stdout()
            .unchecked()
            .read()?;
        write_report(&format!("{machine}\n{}", tally.report()))?;
    }
    print!("{}", tally.summary());
    Ok(tally.succeeded())
}

/// The executables that `cargo test` builds but does not run.
struct Programs {
    built: Vec<Artifact>,
    /// Where the examples may write.
    directory: tempfile::TempDir,
}

impl Programs {
    fn build(selection: &Selection) -> Result<Self> {
        let build = cargo(
            CARGO_TEST
                .into_iter()
                .chain(["--no-run", "--message-format=json-render-diagnostics"]),
        );
        let messages = selection
            .apply(build)
            .read()
            .context("the tests do not build")?;
        let artifacts =
            Message::parse_stream(messages.as_bytes()).filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact))
                    if artifact.executable.is_some() && !artifact.profile.test =>
                {
                    Some(artifact)
                }
                _ => None,
            });
        let mut built: Vec<Artifact> = artifacts.collect();
        built.sort_by(|left, right| left.target.name.cmp(&right.target.name));
        Ok(Self {
            built,
            directory: tempfile::tempdir()?,
        })
    }

    fn named(&self, name: &str) -> Result<PathBuf> {
        let artifact = self
            .built
            .iter()
            .find(|artifact| artifact.target.name == name);
        artifact
            .and_then(|artifact| Some(artifact.executable.clone()?.into()))
            .with_context(|| format!("`{name}` was not built"))
    }

    /// Runs the scenarios and each example.
    fn run(
        &self,
        tally: &mut Tally,
        place: &str,
        configure: impl Fn(Expression) -> Expression,
    ) -> Result<()> {
        tally.suite(
            &format!("scenarios{place}"),
            &configure(cmd!(self.named("scenarios")?)),
        )?;
        for name in self
            .built
            .iter()
            .filter(|artifact| artifact.target.is_example())
            .map(|example| &example.target.name)
        {
            tally.program(
                &format!("example {name}{place}"),
                &configure(cmd!(self.named(name)?).dir(self.directory.path())),
            )?;
        }
        Ok(())
    }
}
