//! The fault with cycles that have several entries, as jump threading makes of a state machine or of recursion.
//!
//! The back end leads all entries through one new block, and moves their phis there. Where a block has
//! one edge that goes through it and another that does not, both lose their values. No block has that
//! once critical edges are split, but the back end would join those again. So the builder does both.

use redwave_llvm::Function;

use crate::compiler::analysis::control_flow::natural_loops;

pub(super) const MAKE_REDUCIBLE: &str = "lower-switch,break-crit-edges,fix-irreducible";

pub(super) fn is_irreducible(function: Function<'_>) -> bool {
    natural_loops(function, &function.blocks().into_iter().collect()).is_none()
}
