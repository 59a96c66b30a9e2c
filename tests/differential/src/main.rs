//! Runs random Rust functions on simulated GPUs and on the CPU, and compares the results bit for bit.
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `REDWAVE_DIFF_FUNCTIONS` | 40 | How many seeds. Each gives a general function, and one of loops |
//! | `REDWAVE_DIFF_SEED` | 0 | The first seed |
//! | `REDWAVE_DIFF_ARCH` | `gfx1100,gfx1201,gfx942` | The processors |

mod batch;
mod generator;
mod grammar;
mod loops;
mod types;

use std::env;
use std::process::ExitCode;

use batch::{BLOCK, Batch, Case, THREADS, Words};
use redwave::{Grid, Module, Platform, Runtime, Stream};
use redwave_harness::{Context, Result, Test, bail, ensure};

/// How many seeds share one build.
const BATCH: u64 = 40;

/// Seeds whose functions LLVM has miscompiled. `template/miscompiled.rs` has each fault in a few
/// lines, which outlast a change of the grammar.
const ONCE_MISCOMPILED: &[u64] = &[335, 829, 1333, 1739, 1954, 1956, 2414, 3775, 3788, 4041];
/// The same for functions of loops.
const LOOPS_ONCE_MISCOMPILED: &[u64] = &[4524];

fn main() -> Result<ExitCode> {
    let first = setting("REDWAVE_DIFF_SEED", 0)?;
    let end = first.saturating_add(setting("REDWAVE_DIFF_FUNCTIONS", BATCH)?);
    let processors =
        env::var("REDWAVE_DIFF_ARCH").unwrap_or_else(|_| "gfx1100,gfx1201,gfx942".to_owned());
    let count = processors.split(',').count().to_string();
    let test = |name: String, cases: Vec<Case>| {
        let names = processors.clone();
        Test::new(name.clone(), move || {
            check(&Batch::create(&name, cases)?, &names)
        })
        .alone(&[
            ("REDWAVE_SIM_ARCH", &processors),
            ("REDWAVE_SIM_DEVICES", &count),
        ])
    };
    let random = (first..end).step_by(BATCH as usize).map(|start| {
        let seeds = start..end.min(start.saturating_add(BATCH));
        let name = format!("seeds_{start}_to_{}", seeds.end - 1);
        let cases = seeds.flat_map(|seed| [Case::random(seed), Case::loops(seed)]);
        test(name, cases.collect())
    });
    let seeds = ONCE_MISCOMPILED.iter().copied().map(Case::random);
    let seeds = seeds.chain(LOOPS_ONCE_MISCOMPILED.iter().copied().map(Case::loops));
    let known = [
        test("miscompiled_seeds".to_owned(), seeds.collect()),
        test("miscompiled_reduced".to_owned(), Case::reduced().collect()),
    ];
    Ok(redwave_harness::run(random.chain(known).collect()))
}

fn setting(name: &str, default: u64) -> Result<u64> {
    env::var(name).map_or(Ok(default), |text| {
        text.parse()
            .with_context(|| format!("{name} is not a number"))
    })
}

fn check(batch: &Batch, processors: &str) -> Result {
    let processors: Vec<_> = processors.split(',').collect();
    let expected = batch.run_on_cpu()?;
    ensure!(
        expected.len() == batch.cases.len() * THREADS,
        "the CPU's results are incomplete"
    );
    let bundle = batch.build_for(&processors)?;

    let mut failures = Vec::new();
    for (ordinal, processor) in processors.iter().enumerate() {
        let device = Runtime::open(Platform::Sim)?.device(ordinal)?;
        // SAFETY: the builder made this bundle, and it has no initialisers.
        let module = unsafe { Module::load(&device, &bundle) }?;
        for (case, expected) in batch.cases.iter().zip(expected.chunks(THREADS)) {
            if let Err(error) = compare(&module, &device.stream()?, case, expected) {
                failures.push(format!("{} on {processor}: {error:#}", case.name));
            }
        }
    }
    ensure!(
        failures.is_empty(),
        "{}\nThe source is in {}. Run one seed with REDWAVE_DIFF_FUNCTIONS=1 and its REDWAVE_DIFF_SEED.",
        failures.join("\n"),
        batch.directory.display(),
    );
    Ok(())
}

fn compare(module: &Module, stream: &Stream, case: &Case, expected: &[Words]) -> Result {
    let inputs = case.inputs();
    let (uploaded, mut results) = (stream.upload(&inputs)?, stream.zeros::<Words>(THREADS)?);
    let name = format!("run_{}", case.name);
    let launch = module.launch(&name, stream, Grid::new(THREADS / BLOCK, BLOCK));
    // SAFETY: the kernel is safe Rust. It takes these two slices, and has a thread for each result.
    unsafe {
        launch
            .read(&uploaded)
            .value(inputs.len())
            .write(&mut results)
            .value(THREADS)
            .submit()
    }?;
    let results = stream.download(&results)?;
    let wrong: Vec<_> = (0..THREADS)
        .filter(|&thread| results[thread] != expected[thread])
        .collect();
    if let Some(&thread) = wrong.first() {
        bail!(
            "{} threads differ. Thread {thread} has x = {:x?} and u = {:x?}, and gave {:x?} instead of {:x?}",
            wrong.len(),
            inputs[thread],
            inputs[THREADS + thread / BLOCK],
            results[thread],
            expected[thread],
        );
    }
    Ok(())
}
