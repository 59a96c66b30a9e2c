//! Seeded property tests of each algorithm, against the standard library.
//!
//! `REDWAVE_LIBRARY_SEED`, `REDWAVE_LIBRARY_CASES` and `REDWAVE_LIBRARY_LONGEST` choose other and more cases.

mod case;
mod errors;
mod histograms;
mod maps;
mod matrices;
mod reductions;
mod scans;
mod selections;
mod sorts;

use redwave::{Grid, Platform};
use redwave_harness::{Result, Skip, Test, ensure, tests};
use redwave_library::Kernels;

use self::case::{Case, Property};
use crate::support::Gpu;

pub(crate) fn tests() -> Vec<Test> {
    let properties = [
        histograms::PROPERTIES,
        maps::PROPERTIES,
        matrices::PROPERTIES,
        reductions::PROPERTIES,
        scans::PROPERTIES,
        selections::PROPERTIES,
        sorts::PROPERTIES,
    ];
    let test = |property: &'static Property| Test::new(property.0, || Case::check_many(property));
    let fallback = Test::new(
        "look_backs_work_out_what_no_block_has_published",
        fallbacks_are_right,
    );
    let mut tests = Vec::from_iter(properties.into_iter().flatten().map(test));
    tests.push(fallback.alone(&[("REDWAVE_SIM_BLOCKS", "last-first")]));
    tests.extend(tests![
        long_merges_search_beforehand,
        no_kernel_uses_scratch_memory
    ]);
    tests.extend(errors::tests());
    tests
}

/// With the last block first, and one at a time, a look-back finds nothing that it can wait for.
fn fallbacks_are_right() -> Result {
    let gpu = Gpu::open()?;
    if gpu.stream.device().platform() != Platform::Sim {
        return Err(
            Skip::Hardware("only the simulator can choose the order of blocks".into()).into(),
        );
    }
    let (mut tickets, mut next) = (gpu.stream.zeros(3)?, gpu.stream.zeros(1)?);
    gpu.own
        .take_tickets(&gpu.stream, Grid::auto(), &mut tickets, &mut next)?;
    ensure!(gpu.stream.download(&tickets)? == [2, 1, 0]);

    let looking_back = [
        scans::PROPERTIES,
        selections::PROPERTIES,
        sorts::LOOKING_BACK,
    ];
    (looking_back.into_iter().flatten())
        .try_for_each(|property| Case::check_with_tiles(&gpu, property, 2))
}

fn long_merges_search_beforehand() -> Result {
    let gpu = Gpu::open()?;
    let multiprocessors = gpu.stream.device().properties().multiprocessors as usize;
    (sorts::MERGING.iter()).try_for_each(|(property, tiles)| {
        Case::check_with_tiles(&gpu, property, tiles * multiprocessors)
    })
}

fn no_kernel_uses_scratch_memory() -> Result {
    let mut users = Vec::new();
    for bundle in [Kernels::bundle(), redwave_kernels::Kernels::bundle()] {
        let entries = hsaco_loader::Bundle::parse(bundle)?;
        for arch in entries.entries().iter().filter_map(|entry| entry.target()) {
            let object = hsaco_loader::select(bundle, &arch)?;
            let kernels = object
                .kernels()
                .iter()
                .filter(|kernel| kernel.private_segment_size > 0);
            users.extend(kernels.map(|kernel| format!("{} on {arch}", kernel.name)));
        }
    }
    ensure!(users.is_empty(), "{users:?}");

    Ok(())
}
