//! Compares a batch's results on GPUs with the CPU's: at once, or by way of files, for a GPU whose
//! machine has no Rust.

use std::collections::hash_map::{Entry, HashMap};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use redwave_build::Target;
use redwave_harness::{Context, Result, ensure};

use crate::batch::Batch;
use crate::case::{Buffers, Case};
use crate::cpu::Reference;
use crate::gpu::{self, Gpu};

pub(crate) fn compare(batch: &Batch, targets: &[Target]) -> Result {
    let mut reference = Reference::start(batch)?;
    let gpus = Gpu::load_all(targets, &gpu::build(batch, targets)?)?;
    let mut failures = Vec::new();
    for (index, case) in batch.cases.iter().enumerate() {
        let (buffers, mut by_wave_size) = (case.buffers(), HashMap::new());
        for gpu in &gpus {
            let size = gpu::wave_size(&gpu.target);
            let expected = match by_wave_size.entry(case.source.contains("wave").then_some(size)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(reference.run((index, case), size, buffers.clone())?)
                }
            };
            failures.extend(failure(gpu, case, &buffers, |actual| {
                case.difference(actual, expected)
            }));
        }
    }
    conclude(&failures).with_context(|| format!("The source is in {}", batch.directory().display()))
}

/// Writes the bundle, and a digest of the right buffers for each case and target.
pub(crate) fn export(batch: &Batch, targets: &[Target], directory: &Path) -> Result {
    let mut reference = Reference::start(batch)?;
    let mut digests = String::new();
    for (index, case) in batch.cases.iter().enumerate() {
        for target in targets {
            let expected = reference.run((index, case), gpu::wave_size(target), case.buffers())?;
            digests += &(digest(case, target, &expected) + "\n");
        }
    }
    let path = directory.join(&batch.name);
    fs::create_dir_all(directory)?;
    fs::write(path.with_extension("hipfb"), gpu::build(batch, targets)?)?;
    Ok(fs::write(path.with_extension("digests"), digests)?)
}

/// Runs what [`export`] wrote.
pub(crate) fn import(batch: &Batch, targets: &[Target], directory: &Path) -> Result {
    let read = |extension| {
        let path = directory.join(&batch.name).with_extension(extension);
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    };
    let digests = String::from_utf8(read("digests")?)?;
    let mut failures = Vec::new();
    for gpu in Gpu::load_all(targets, &read("hipfb")?)? {
        for case in &batch.cases {
            failures.extend(failure(&gpu, case, &case.buffers(), |actual| {
                let line = digest(case, &gpu.target, actual);
                let is_right = digests.lines().any(|right| right == line);
                (!is_right).then(|| "the results differ from the exported ones".to_owned())
            }));
        }
    }
    conclude(&failures)
}

fn digest(case: &Case, target: &Target, buffers: &Buffers) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(buffers);
    format!("{} {target} {hash:016x}", case.name)
}

pub(crate) fn failure(
    gpu: &Gpu,
    case: &Case,
    buffers: &Buffers,
    difference: impl FnOnce(&Buffers) -> Option<String>,
) -> Option<String> {
    let reason = match gpu.run(case, buffers) {
        Ok(actual) => difference(&actual)?,
        Err(error) => format!("{error:#}"),
    };
    Some(format!("{} on {}: {reason}", case.name, gpu.target))
}

fn conclude(failures: &[String]) -> Result {
    ensure!(
        failures.is_empty(),
        "\n{}\nRun one function with REDWAVE_DIFF_FUNCTIONS=1, and its REDWAVE_DIFF_KINDS and REDWAVE_DIFF_SEED.",
        failures.join("\n"),
    );
    Ok(())
}
