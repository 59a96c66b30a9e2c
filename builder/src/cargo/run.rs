//! Running the nested Cargo, and reading what it prints.

use std::{
    io::{self, BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
};

use cargo_metadata::Message;

use super::diagnostics;
use crate::{Error, Result};

/// Returns Cargo's messages if every crate compiles, and calls `report` as it starts on each.
///
/// A script cannot tell whether the outer build was given `--offline`. But that build has already
/// fetched the dependencies, so the network is used only for one that the GPU alone needs.
pub(super) fn offline_first(
    mut cargo: Command,
    kernels: &Path,
    report: &(dyn Fn(&str) + Sync),
) -> Result<Vec<Message>> {
    let mut offline = Command::new(cargo.get_program());
    offline.args(cargo.get_args()).arg("--offline");
    cargo.get_current_dir().map(|it| offline.current_dir(it));
    for (name, value) in cargo.get_envs() {
        match value {
            Some(value) => offline.env(name, value),
            None => offline.env_remove(name),
        };
    }

    let mut run = Run::of(&mut offline, report)?;
    // Cargo resolves and downloads everything before its first message.
    if run.messages.is_empty() {
        run = Run::of(&mut cargo, report)?;
    }
    run.outcome(kernels)
}

struct Run {
    succeeded: bool,
    messages: Vec<Message>,
    /// Cargo's standard error, without its lines of progress.
    log: Vec<String>,
}

impl Run {
    fn of(cargo: &mut Command, report: &(dyn Fn(&str) + Sync)) -> Result<Self> {
        let (reader, writer) = io::pipe().map_err(Error::io("cargo"))?;
        let mut log = Vec::new();
        let output = thread::scope(|scope| {
            scope.spawn(|| {
                for line in BufReader::new(reader).split(b'\n').flatten() {
                    let line = String::from_utf8_lossy(&line).into_owned();
                    match line.strip_prefix("   Compiling ") {
                        Some(package) => report(package),
                        None => log.push(line),
                    }
                }
            });
            let output = cargo.stderr(writer).output();
            // The command still holds the pipe's writing end, which would keep the reader waiting.
            cargo.stderr(Stdio::null());
            output
        })
        .map_err(Error::io("cargo"))?;
        Ok(Self {
            succeeded: output.status.success(),
            messages: Message::parse_stream(output.stdout.as_slice())
                .flatten()
                .collect(),
            log,
        })
    }

    fn outcome(self, kernels: &Path) -> Result<Vec<Message>> {
        if let Some(failure) = diagnostics::failure(&self.messages, kernels) {
            Err(failure)
        } else if self
            .log
            .iter()
            .any(|line| line.contains("no library targets"))
        {
            Err(Error::NoLibrary(kernels.to_owned()))
        } else if !self.succeeded {
            Err(Error::Tool {
                program: "cargo".to_owned(),
                output: self.log.join("\n"),
            })
        } else {
            Ok(self.messages)
        }
    }
}
