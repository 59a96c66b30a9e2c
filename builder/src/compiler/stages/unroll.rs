//! Unrolling the loops that `redwave-device` asks to have unrolled, whatever their size.
//!
//! Their counts depend on the processor. As straight-line code with a guard for each round, they would
//! be simplified again at every level of inlining, which takes minutes for a matrix product.

use redwave_abi::symbol;
use redwave_llvm::{Function, Opcode};

use crate::{
    Result,
    compiler::unit::{Backend, Unit},
};

/// Is called in each round, with the counter.
const REQUEST: &str = symbol!(primitive unroll_loop);

/// Makes the counts constants, unrolls, and then takes the arrays that the loops index out of memory.
const PASSES: &str = "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,\
    sroa<modify-cfg>,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate,loop-unroll-full),\
    instsimplify,simplifycfg,sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let kernels = unit
        .kernel_functions()?
        .into_iter()
        .filter(|&kernel| mark_loops(kernel));
    let symbols = Vec::from_iter(kernels.map(Function::name));
    if !symbols.is_empty() {
        unit.module.run_passes("always-inline", None)?;
        unit.module
            .run_passes_on(&symbols, PASSES, Some(&backend.machine))?;
    }
    Ok(())
}

/// Turns each request into LLVM's metadata, and says whether there was one.
fn mark_loops(kernel: Function<'_>) -> bool {
    let requests = Vec::from_iter(kernel.calls().filter(|call| call.is_to(REQUEST)));
    for request in &requests {
        // A short loop may have been unrolled already.
        let counter = request.arguments()[0].as_instruction();
        if let Some(counter) = counter.filter(|it| it.opcode() == Opcode::Phi) {
            let latches = counter
                .incoming()
                .into_iter()
                .filter(|(value, _)| value.as_integer().is_none());
            latches
                .filter_map(|(_, latch)| latch.terminator())
                .for_each(|it| it.request_full_unrolling());
            // With no loop left, a pin would only keep the scheduler from moving accesses.
            let pins = counter
                .block()
                .calls()
                .filter(|call| call.is_to(symbol!(primitive pin_loop)));
            pins.for_each(|pin| pin.instruction().discard());
        }
        request.instruction().discard();
    }
    !requests.is_empty()
}
