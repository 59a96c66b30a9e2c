//! Ending the rest of an NVIDIA wave when one of its lanes has panicked.
//!
//! There a panic ends only its thread, and a wave operation that then misses a lane gives the others
//! undefined values. So the first one that can follow a panic ends the wave if a lane is missing.

use std::collections::HashSet;

use redwave_llvm::{Block, Call, Function, Module};

use super::{helper, panics::BARRIER_MARK};
use crate::{Result, flow::reachable};

const WAVE_INTRINSICS: [&str; 4] = [
    "llvm.nvvm.shfl",
    "llvm.nvvm.vote",
    "llvm.nvvm.mma",
    "llvm.nvvm.ldmatrix",
];

/// The blocks that hold a wave operation.
pub(super) fn wave_blocks(kernel: Function<'_>) -> HashSet<Block<'_>> {
    let operations = kernel.calls().filter(|&call| is_wave_operation(call));
    operations.map(|call| call.instruction().block()).collect()
}

/// The wave operations among `at_risk` that lanes reach first from `after_panics`. A barrier on the
/// way does as well, since it ends the whole block.
pub(super) fn first_operations<'m>(
    after_panics: Vec<Block<'m>>,
    at_risk: &HashSet<Block<'m>>,
) -> Vec<Call<'m>> {
    let first_stop = |block: Block<'m>| {
        let mut calls = block
            .instructions()
            .into_iter()
            .filter_map(|it| it.as_call());
        calls.find(|&call| is_wave_operation(call) || call.is_to(BARRIER_MARK))
    };
    let blocks = reachable(after_panics, |block| match first_stop(block) {
        Some(_) => Vec::new(),
        None => block.successors(),
    });
    let blocks = blocks.into_iter().filter(|block| at_risk.contains(block));
    let stops = blocks.filter_map(first_stop);
    stops.filter(|&call| is_wave_operation(call)).collect()
}

pub(super) fn guard<'m>(
    module: &'m Module,
    kernel: Function<'m>,
    operations: &[Call<'m>],
) -> Result<()> {
    let Some(start) = super::panics::start(kernel).filter(|_| !operations.is_empty()) else {
        return Ok(());
    };
    let lanes = start.insert_call_before(helper(module, "__redwave_live_lanes")?, &[]);
    let check = helper(module, "__redwave_exit_unless_live")?;
    for operation in operations {
        (operation.instruction()).insert_call_before(check, &[lanes.instruction().value()]);
    }
    Ok(())
}

fn is_wave_operation(call: Call<'_>) -> bool {
    let symbol = call.callee().map(Function::name).unwrap_or_default();
    WAVE_INTRINSICS.iter().any(|name| symbol.starts_with(name))
}
