//! The reference: a batch's functions, built for the CPU with `template/model.rs` in place of
//! `redwave-device`.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use redwave_harness::{Context, Result, output_of, tool};

use crate::batch::Batch;
use crate::case::{Buffers, Case, Memory};

/// The running program, which `template/cpu.rs` makes answer one launch after another.
pub(crate) struct Reference(Child);

impl Reference {
    pub(crate) fn start(batch: &Batch) -> Result<Self> {
        Self::build(batch)?;
        Self::start_built(batch)
    }

    /// rustc does not optimise this build, so that a fault in LLVM's optimiser cannot appear on
    /// both sides.
    pub(crate) fn build(batch: &Batch) -> Result {
        let source = format!(
            "#![allow(warnings)]\n{}{}const FUNCTIONS: &[Function] = &[\n{}];\n{}",
            include_str!("../template/model.rs"),
            include_str!("../template/cpu.rs"),
            batch.for_each(adapter),
            batch.source(),
        );
        let source = batch.write("cpu.rs", &source)?;
        output_of(
            tool("rustc")?
                .args(["--edition=2024", "-Cpanic=abort", "-Cdebug-assertions=off"])
                .args(["-Ccodegen-units=1", "-Cstrip=symbols", "-o"])
                .args([program(batch), source]),
        )?;
        Ok(())
    }

    /// Starts the program that [`build`](Self::build) made.
    pub(crate) fn start_built(batch: &Batch) -> Result<Self> {
        Ok(Self(
            Command::new(program(batch))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        ))
    }

    /// What the batch's function number `index` leaves in `buffers`, with waves of this size.
    pub(crate) fn run(
        &mut self,
        (index, case): (usize, &Case),
        wave_size: usize,
        mut buffers: Buffers,
    ) -> Result<Buffers> {
        let (input, output) = (self.0.stdin.as_mut().zip(self.0.stdout.as_mut()))
            .context("the CPU's program has no pipes")?;
        let header = [
            index,
            case.blocks,
            case.block_size,
            wave_size,
            buffers.len(),
        ];
        input.write_all(bytemuck::cast_slice(&header))?;
        for words in &buffers {
            input.write_all(&words.len().to_ne_bytes())?;
            input.write_all(bytemuck::cast_slice(words))?;
        }
        for words in &mut buffers {
            (output.read_exact(bytemuck::cast_slice_mut(words)))
                .with_context(|| format!("{} failed on the CPU", case.name))?;
        }
        case.quiet_nans(&mut buffers);
        Ok(buffers)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // This closes the program's input, which ends it. Any failure has shown in `run`.
        let _ = self.0.wait();
    }
}

fn program(batch: &Batch) -> PathBuf {
    batch.directory().join("cpu")
}

/// An entry of `FUNCTIONS`, which gives the function one thread's arguments.
fn adapter(case: &Case) -> String {
    let mut buffer = 1;
    let arguments = case.parameters.iter().map(|parameter| {
        buffer += usize::from(parameter.memory != Memory::Shared);
        match parameter.memory {
            Memory::Input | Memory::Atomics => {
                format!(", unsafe {{ &*(t.buffers[{buffer}] as *const _) }}")
            }
            Memory::Output => format!(", unsafe {{ t.element({buffer}) }}"),
            Memory::Shared => ", Shared::new()".to_owned(),
        }
    });
    let call = format!(
        "functions::{}::run(t.x, t.u{})",
        case.name,
        arguments.collect::<String>()
    );
    if case.source.contains("async fn") {
        format!("Function::Waiting(|t| Box::pin({call})),\n")
    } else {
        format!("Function::Plain(|t| {call}),\n")
    }
}
