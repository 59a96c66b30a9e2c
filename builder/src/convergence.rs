//! Seeing to it that threads reach each barrier and wave operation together.
//!
//! Such a call is a *collective* of its [`Scope`]. [`uniformity`] finds the branches that the
//! scope's threads may take differently. Where none of them decides whether, or how often, a
//! collective is reached, the kernel is proved and stays as it is. Otherwise [`votes`] makes the
//! threads agree before they go on, or panic.
//!
//! This happens before LLVM optimises in earnest, so it sees the source's own branches and loops,
//! and LLVM sees only kernels whose meaning is defined.

mod graph;
mod primitives;
mod report;
mod uniformity;
mod votes;

use hsaco_loader::signature::{Signature, Site};
use redwave_llvm::{Block, Function, Module};

use self::graph::Graph;
pub(crate) use self::{
    primitives::{holds_collective, is_collective},
    votes::HELPERS,
};
use crate::{Error, Result, symbols};

/// Marks a function whose collectives went unchecked. Optimisation must not leave it in a kernel.
pub(crate) const UNCHECKED: &str = "__redwave_unchecked_collective";

/// Keeps a loop's header where it is.
const LOOP_PIN: &str = "__redwave_pin_loop";

/// Takes counters and flags out of private memory, where the analysis cannot follow them. The
/// votes also need a function to have a single `ret`.
const SHARPEN: &str =
    "gvn,sroa<modify-cfg>,instcombine<no-verify-fixpoint>,simplifycfg,mergereturn";

/// Gives every cycle one entry. Only the state machine of an `async` block should need it.
const MAKE_REDUCIBLE: &str = "lower-switch,fix-irreducible";

/// The threads that a collective needs together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Wave,
    Block,
}

impl Scope {
    /// A block that is together has its waves together, so its votes come first and save theirs.
    const ALL: [Self; 2] = [Self::Block, Self::Wave];

    /// The metadata of a branch that the scope's threads may take differently. Unlike a handle, it
    /// outlasts LLVM's passes and goes with copies of the branch.
    fn mark(self) -> &'static str {
        match self {
            Self::Wave => "redwave.divergent.wave",
            Self::Block => "redwave.divergent.block",
        }
    }

    fn may_part_at(self, block: Block<'_>) -> bool {
        (block.terminator()).is_some_and(|branch| branch.has_metadata(self.mark()))
    }
}

/// Proves or checks a kernel, and returns the checks' sites. Their code is left as calls of the
/// [`HELPERS`].
pub(crate) fn enforce(module: &mut Module, kernel: &Signature) -> Result<Vec<Site>> {
    let symbol = &symbols::of(kernel);
    if !holds_collective(defined(module, symbol)?) {
        return Ok(Vec::new());
    }
    let mut sites = Vec::new();
    let is_proved = prove(module, symbol)? || {
        forget_marks(defined(module, symbol)?);
        module.run_passes_on(symbol, SHARPEN)?;
        prove(module, symbol)?
    };
    if !is_proved {
        // With every value that crosses a block in memory, edges can move freely.
        module.run_passes_on(symbol, "reg2mem")?;
        sites = votes::insert(module, defined(module, symbol)?, &kernel.name)?;
    }
    let function = defined(module, symbol)?;
    pin_loops(module, &graph(function, Scope::Wave)?);
    forget_marks(function);
    Ok(sites)
}

/// Marks the divergent branches, and tells whether every collective is proved.
fn prove(module: &mut Module, symbol: &str) -> Result<bool> {
    if Graph::new(defined(module, symbol)?, Scope::Wave).is_none() {
        module.run_passes_on(symbol, MAKE_REDUCIBLE)?;
    }
    let function = defined(module, symbol)?;
    let mut is_proved = true;
    for scope in Scope::ALL {
        let graph = graph(function, scope)?;
        if graph.ids().any(|node| graph.needs_all(node)) {
            is_proved &= uniformity::mark_divergent_branches(&graph)?;
        }
    }
    Ok(is_proved)
}

/// Lanes that part within a round of a loop meet again before the next. LLVM may change what a
/// round is, by merging the header with an inner loop's or by letting some ways skip it, and on AMD
/// the lanes would then reach the loop's collectives apart. It cannot do so with a convergent
/// instruction in the header.
fn pin_loops<'m>(module: &'m Module, graph: &Graph<'m>) {
    for cycle in graph.loops().filter(|cycle| graph.needs_all(cycle.header)) {
        let header = graph.block(cycle.header);
        let may_part = cycle.nodes().any(|node| graph.is_divergent(node));
        if may_part
            && !primitives::holds_barrier(header)
            && let Some(end) = header.terminator()
        {
            end.insert_call_before(module.procedure(LOOP_PIN), &[]);
        }
    }
}

fn forget_marks(function: Function<'_>) {
    for branch in function.blocks().into_iter().filter_map(Block::terminator) {
        for scope in Scope::ALL {
            branch.remove_metadata(scope.mark());
        }
    }
}

fn graph(function: Function<'_>, scope: Scope) -> Result<Graph<'_>> {
    let irreducible = || Error::Llvm(format!("`{}` has a loop with two entries", function.name()));
    Graph::new(function, scope).ok_or_else(irreducible)
}

fn defined<'m>(module: &'m Module, symbol: &str) -> Result<Function<'m>> {
    let missing = || Error::mismatch(&format!("`{symbol}` is missing"));
    module.function(symbol).ok_or_else(missing)
}
