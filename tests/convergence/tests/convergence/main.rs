//! Each random kernel gives the model's results, or panics exactly when the model's threads part.
//!
//! | Variable, at build time | Default | Meaning |
//! |---|---|---|
//! | `REDWAVE_CONVERGENCE_KERNELS` | 60 | How many kernels |
//! | `REDWAVE_CONVERGENCE_SEED` | 0 | The first one's seed |

mod model;
#[path = "../../random/program.rs"]
mod program;

use std::{array, process::ExitCode};

use fastrand::Rng;
use model::{Block, Stop};
use program::{Program, WORDS};
use redwave::{Device, Error, Grid, KernelPanic, Module};
use redwave_convergence::{SEEDS, SOURCE};
use redwave_harness::{Result, bail, ensure, tests};

const BLOCKS: usize = 2;
const LAUNCHES: usize = 24;

fn main() -> ExitCode {
    redwave_harness::run(tests![kernels_panic_exactly_when_their_threads_part])
}

fn kernels_panic_exactly_when_their_threads_part() -> Result {
    let kernels = redwave_convergence::load(&Device::open(0)?)?;
    let (mut outcomes, mut failures) = (Vec::new(), Vec::new());
    for program in SEEDS.map(Program::random) {
        let mut rng = Rng::with_seed(!program.seed);
        let launch = |_| compare(kernels.module(), &program, &mut rng);
        match (0..LAUNCHES).map(launch).collect::<Result<Vec<_>>>() {
            Ok(more) => outcomes.extend(more),
            Err(error) => failures.push(format!("seed {}: {error:#}", program.seed)),
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));

    let count = |wanted| outcomes.iter().filter(|&&it| it == wanted).count();
    let [ended, parted, panicked] = [None, Some(Stop::Parted), Some(Stop::Panicked)].map(count);
    println!(
        "seeds {SEEDS:?}: {ended} launches ended, {parted} parted and {panicked} panicked on purpose"
    );
    // The few launches of a seed or two may well all go one way.
    ensure!(
        SEEDS.count() < 20 || ended.min(parted) > outcomes.len() / 8,
        "the kernels try too little of one outcome"
    );
    Ok(())
}

/// Launches the kernel once, and tells how it stopped.
fn compare(module: &Module, program: &Program, rng: &mut Rng) -> Result<Option<Stop>> {
    let stream = module.device().stream()?;
    let wave_size = module.device().properties().wave_size as usize;
    let size = (program.block).unwrap_or_else(|| [7, 34, 64, 128, 162, 256][rng.usize(..6)]);
    let (parameter, words) = (rng.u32(..), words(rng, size, wave_size));
    let blocks = words.chunks(size).enumerate().map(|(index, words)| {
        let block = Block {
            index,
            wave_size,
            parameter,
            words,
        };
        block.run(program)
    });
    let expected = blocks.collect::<std::result::Result<Vec<_>, _>>();

    let (x, mut out) = (
        stream.upload(words.as_flattened())?,
        stream.zeros::<u32>(words.len())?,
    );
    let name = format!("seed_{}", program.seed);
    let launch = module
        .launch(&name, &stream, Grid::new(BLOCKS, size))
        .value(parameter);
    // SAFETY: the kernel is safe Rust. It takes these arguments, and has a thread for each result.
    unsafe {
        launch
            .read(&x)
            .value(x.len())
            .write(&mut out)
            .value(words.len())
            .submit()
    }?;
    match (stream.synchronize(), expected) {
        (Ok(()), Ok(results)) => {
            ensure!(
                stream.download(&out)? == results.concat(),
                "wrong results in blocks of {size}"
            );
            Ok(None)
        }
        (Err(Error::Panic(panic)), Err(stop)) => check_lines(&panic).map(|()| Some(stop)),
        (Ok(()), Err(stop)) => bail!("no panic in blocks of {size}, where the model has {stop:?}"),
        (Err(error), _) => bail!("in blocks of {size}: {error}"),
    }
}

/// Each of the words is the same in a block, in a wave or in all threads but one, or differs freely.
fn words(rng: &mut Rng, size: usize, wave_size: usize) -> Vec<[u32; WORDS]> {
    let columns: [Vec<u32>; WORDS] = array::from_fn(|_| {
        let sort = rng.u32(..8);
        let sharers = match sort {
            0 => 1,
            1 => wave_size,
            _ => size,
        };
        let mut column = vec![0; BLOCKS * size];
        let groups = column
            .chunks_mut(size)
            .flat_map(|block| block.chunks_mut(sharers));
        groups.for_each(|group| group.fill(rng.u32(..)));
        if sort == 2 {
            column[rng.usize(..BLOCKS * size)] = rng.u32(..);
        }
        column
    });
    (0..BLOCKS * size)
        .map(|thread| array::from_fn(|word| columns[word][thread]))
        .collect()
}

/// A failed check is at a collective, and blames branches.
fn check_lines(panic: &KernelPanic) -> Result {
    if panic.message == "on purpose" {
        return Ok(());
    }
    let has = |line: usize, comment| {
        (SOURCE.lines().nth(line.wrapping_sub(1))).is_some_and(|text| text.ends_with(comment))
    };
    let file = format!("{}:", panic.file);
    let places = panic.message.split(&file).skip(1);
    let branches: Vec<usize> =
        (places.filter_map(|place| place.split(':').next()?.parse().ok())).collect();
    ensure!(
        has(panic.line as usize, "// meets"),
        "not at a collective: {panic}"
    );
    ensure!(
        !branches.is_empty() && branches.iter().all(|&line| has(line, "// parts")),
        "no branch is blamed: {panic}"
    );
    Ok(())
}
