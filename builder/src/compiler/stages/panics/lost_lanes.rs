//! Finding where to end the rest of an NVIDIA wave when one of its lanes has panicked.
//!
//! There a panic ends only its thread, and a wave operation that then misses a lane gives the others
//! undefined values. So the first one that can follow a panic ends the wave if a lane is missing.

use std::collections::HashSet;

use redwave_llvm::{BasicBlock, Call, Function};

use crate::compiler::{analysis::control_flow::reachable, symbols::BARRIER_MARK};

const WAVE_INTRINSICS: [&str; 4] = [
    "llvm.nvvm.shfl",
    "llvm.nvvm.vote",
    "llvm.nvvm.mma",
    "llvm.nvvm.ldmatrix",
];

/// The basic blocks that hold a wave operation.
pub(super) fn wave_blocks(kernel: Function<'_>) -> HashSet<BasicBlock<'_>> {
    let operations = kernel.calls().filter(|&call| is_wave_operation(call));
    operations.map(|call| call.instruction().block()).collect()
}

/// The wave operations among `at_risk` that lanes reach first from `after_panics`. The search also
/// stops at a barrier, since that ends the whole block.
pub(super) fn first_operations<'m>(
    after_panics: Vec<BasicBlock<'m>>,
    at_risk: &HashSet<BasicBlock<'m>>,
) -> Vec<Call<'m>> {
    let first_stop = |block: BasicBlock<'m>| {
        block
            .calls()
            .find(|&call| is_wave_operation(call) || call.is_to(BARRIER_MARK))
    };
    let blocks = reachable(after_panics, |block| match first_stop(block) {
        Some(_) => Vec::new(),
        None => block.successors(),
    });
    let blocks = blocks.into_iter().filter(|block| at_risk.contains(block));
    let stops = blocks.filter_map(first_stop);
    stops.filter(|&call| is_wave_operation(call)).collect()
}

fn is_wave_operation(call: Call<'_>) -> bool {
    let symbol = call.callee().map(Function::name).unwrap_or_default();
    WAVE_INTRINSICS.iter().any(|name| symbol.starts_with(name))
}
