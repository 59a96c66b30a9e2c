//! Remembering which branches are divergent.
//!
//! The marks are metadata. Unlike a handle, that outlasts LLVM's passes and goes with a branch's copies.

use redwave_llvm::{BasicBlock, Function, Instruction};

use crate::{
    Error, Result,
    compiler::analysis::{
        acyclic::{Graph, NodeId},
        primitives::Scope,
    },
};

/// A block that is together has its waves together, so its votes come first and make theirs needless.
pub(super) const SCOPES: [Scope; 2] = [Scope::Block, Scope::Wave];

fn kind(scope: Scope) -> &'static str {
    match scope {
        Scope::Wave => "redwave.divergent.wave",
        Scope::Block => "redwave.divergent.block",
    }
}

/// Says that the scope's threads may take `branch` differently.
pub(super) fn add(branch: Instruction<'_>, scope: Scope) {
    branch.add_metadata(kind(scope));
}

pub(super) fn ends_in_mark(block: BasicBlock<'_>, scope: Scope) -> bool {
    (block.terminator()).is_some_and(|branch| branch.has_metadata(kind(scope)))
}

/// Whether the node is a branch that is marked for the graph's scope.
pub(super) fn is_divergent(graph: &Graph<'_>, node: NodeId) -> bool {
    graph.is_branch(node) && ends_in_mark(graph.block(node), graph.scope)
}

pub(super) fn clear(function: Function<'_>) {
    for branch in function
        .blocks()
        .into_iter()
        .filter_map(BasicBlock::terminator)
    {
        for scope in SCOPES {
            branch.remove_metadata(kind(scope));
        }
    }
}

/// The graph on which to read the marks. The kernel must have been made reducible.
pub(super) fn graph(function: Function<'_>, scope: Scope) -> Result<Graph<'_>> {
    let irreducible = || Error::Llvm(format!("`{}` has a loop with two entries", function.name()));
    Graph::new(function, scope).ok_or_else(irreducible)
}
