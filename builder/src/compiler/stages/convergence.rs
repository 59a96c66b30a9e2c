//! Seeing to it that threads reach each collective, a barrier or a wave operation, together.
//!
//! The uniformity analysis finds the branches that the threads may take differently. Where none of
//! them decides whether, or how often, a collective is reached, the kernel is proved and stays as it
//! is. Otherwise [`votes`] makes the threads agree before they go on, or panic.
//!
//! This comes before `-O3`, so it sees the source's own branches and loops, and the optimiser sees
//! only kernels whose meaning is defined.

mod marks;
mod report;
mod votes;

use hsaco_loader::signature::{Signature, Site};
use redwave_abi::symbol;
use redwave_llvm::Module;

use self::marks::{SCOPES, graph};
use crate::{
    Result,
    compiler::{
        analysis::{
            acyclic::Graph,
            primitives::{self, Scope},
            uniformity,
        },
        symbols::{self, function},
        unit::Unit,
    },
};

/// Takes counters and flags out of private memory, where the analysis cannot follow them. The
/// votes also need a function to have a single `ret`.
const SHARPEN: &str =
    "gvn,sroa<modify-cfg>,instcombine<no-verify-fixpoint>,simplifycfg,mergereturn";

/// Gives every cycle one entry. Only the state machine of an `async` block should need it.
const MAKE_REDUCIBLE: &str = "lower-switch,fix-irreducible";

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    for kernel in &unit.kernels {
        unit.sites.extend(prove_or_check(&mut unit.module, kernel)?);
    }
    Ok(())
}

/// Returns the sites of the checks.
fn prove_or_check(module: &mut Module, kernel: &Signature) -> Result<Vec<Site>> {
    let symbol = &symbols::of(kernel);
    if !primitives::holds_collective(function(module, symbol)?) {
        return Ok(Vec::new());
    }
    let mut sites = Vec::new();
    let is_proved = prove(module, symbol)? || {
        marks::clear(function(module, symbol)?);
        module.run_passes_on(&[symbol], SHARPEN, None)?;
        prove(module, symbol)?
    };
    if !is_proved {
        // Once every value that crosses between basic blocks is in memory, edges can move freely.
        module.run_passes_on(&[symbol], "reg2mem", None)?;
        sites = votes::insert(module, function(module, symbol)?, &kernel.name)?;
    }
    let function = function(module, symbol)?;
    pin_loops(module, &graph(function, Scope::Wave)?);
    marks::clear(function);
    Ok(sites)
}

/// Marks the divergent branches, and tells whether every collective is proved.
fn prove(module: &mut Module, symbol: &str) -> Result<bool> {
    if Graph::new(function(module, symbol)?, Scope::Wave).is_none() {
        module.run_passes_on(&[symbol], MAKE_REDUCIBLE, None)?;
    }
    let function = function(module, symbol)?;
    let mut is_proved = true;
    for scope in SCOPES {
        let graph = graph(function, scope)?;
        if graph.ids().any(|node| graph.needs_all(node)) {
            let branches = uniformity::convergent::branches(&graph)?;
            is_proved &= branches.reconverge_in_time;
            for branch in branches.divergent {
                marks::add(branch, scope);
            }
        }
    }
    Ok(is_proved)
}

/// The proof assumes that lanes which diverge within one iteration of a loop reconverge before the
/// next. LLVM may change what an iteration is, by merging the header with an inner loop's or by
/// letting some paths skip it. On AMD the lanes would then reach the loop's collectives at different
/// times. A convergent instruction in the header forbids both, so a loop without one gets one.
fn pin_loops<'m>(module: &'m Module, graph: &Graph<'m>) {
    for cycle in graph.loops().filter(|cycle| graph.needs_all(cycle.header)) {
        let header = graph.block(cycle.header);
        if cycle.nodes().any(|node| marks::is_divergent(graph, node))
            && !primitives::holds_barrier(header)
            && let Some(end) = header.terminator()
        {
            end.insert_call_before(module.procedure(symbol!(primitive pin_loop)), &[]);
        }
    }
}
