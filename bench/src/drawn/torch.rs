//! PyTorch as a peer, in a process of its own that times one case for each line that it is sent.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{FLUSH_BYTES, RUNS};

#[derive(Default)]
pub(crate) enum Torch {
    #[default]
    NotStarted,
    Missing,
    Running(Child),
}

impl Torch {
    /// The time of a case that `torch.py` describes, or `None` if PyTorch is not installed.
    pub(crate) fn time(&mut self, case: Value) -> Result<Option<f64>> {
        if let Self::NotStarted = self {
            let mut python = Command::new("python3");
            python
                .args(["-u", "-c", include_str!("torch.py")])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped());
            *self = python.spawn().map_or(Self::Missing, Self::Running);
            if self.answer(json!([RUNS, FLUSH_BYTES])).is_err() {
                *self = Self::Missing;
            }
        }
        match self {
            Self::Running(_) => self.answer(case).map(Some),
            _ => Ok(None),
        }
    }

    fn answer(&mut self, request: Value) -> Result<f64> {
        let Self::Running(Child {
            stdin: Some(input),
            stdout: Some(output),
            ..
        }) = self
        else {
            anyhow::bail!("Python is not running");
        };
        writeln!(input, "{request}")?;
        let mut line = String::new();
        BufReader::new(output).read_line(&mut line)?;
        line.trim().parse().context("PyTorch failed")
    }
}
