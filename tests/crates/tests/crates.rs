//! Each case gives the CPU's bits, on whichever device the suite is given.

use std::{array, collections::HashSet, process::ExitCode, sync::LazyLock};

use fastrand::Rng;
use redwave::Device;
use redwave_crates::{CASES, Case, Kernels, Words};
use redwave_harness::{Result, Test, ensure};

fn main() -> ExitCode {
    let test = |case: &'static Case| Test::new(case.name, || matches_the_cpu(case));
    redwave_harness::run(CASES.iter().map(test).collect())
}

/// Two blocks and part of a third. Neighbours differ in kind, so the lanes of a wave part ways.
fn inputs() -> Vec<Words> {
    const EDGES: [u32; 8] = [
        0,
        1,
        0x7f,
        0x80,
        0x7f80_0000,
        0x7fff_ffff,
        0x8000_0000,
        u32::MAX,
    ];
    let mut rng = Rng::with_seed(1);
    let input = |index: usize| {
        let mut words = array::from_fn(|_| rng.u32(..));
        match index % 8 {
            0 => words.sort_unstable(),
            1 => words.sort_unstable_by(|a, b| b.cmp(a)),
            2 => words = words.map(|word| EDGES[word as usize % EDGES.len()]),
            3 => words[..index % 64].sort_unstable(),
            _ => {}
        }
        Words(words)
    };
    (0..150).map(input).collect()
}

fn matches_the_cpu(case: &Case) -> Result {
    static KERNELS: LazyLock<redwave::Result<Kernels>> =
        LazyLock::new(|| redwave_crates::load(&Device::open(0)?));
    let kernels = KERNELS.clone()?;
    let (stream, inputs) = (kernels.module().device().stream()?, inputs());
    let mut outputs = stream.upload(&vec![Words([0xdead_beef; 64]); inputs.len()])?;
    (case.launch)(&kernels, &stream, &stream.upload(&inputs)?, &mut outputs)?;

    let mut distinct = HashSet::new();
    for (thread, (input, found)) in inputs.iter().zip(stream.download(&outputs)?).enumerate() {
        let expected = (case.on_cpu)(input);
        ensure!(
            found == expected,
            "thread {thread}\n   input {input:x?}\n   found {found:x?}\nexpected {expected:x?}"
        );
        distinct.insert(expected.0);
    }
    ensure!(
        distinct.len() > inputs.len() / 2 || case.name == "sorts::length_0",
        "the case hardly depends on its input"
    );
    Ok(())
}
