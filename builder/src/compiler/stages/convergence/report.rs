//! What a failed check says: the collective's line, and the branch at which the threads diverged.

use std::collections::BTreeSet;

use hsaco_loader::signature::Site;
use redwave_llvm::{Frame, Instruction};

use crate::compiler::analysis::{
    primitives::{self, Scope},
    source::{panic_site, users_frame},
};

/// `branches` are those that may have kept some threads from the collective.
pub(super) fn site(
    kernel: &str,
    collective: Instruction<'_>,
    branches: &[Instruction<'_>],
) -> Site {
    let mut message = match collective.as_call().and_then(primitives::collective) {
        Some(Scope::Wave) => "only some of the wave's lanes reach this wave operation",
        _ => "only some of the block's threads reach this barrier",
    }
    .to_owned();
    let places: BTreeSet<_> = (branches.iter().copied().filter_map(branch_frame))
        .map(|frame| (frame.file, frame.line, frame.column))
        .collect();
    let places: Vec<_> = (places.into_iter())
        .map(|(file, line, column)| format!("{file}:{line}:{column}"))
        .collect();
    if !places.is_empty() {
        message += &format!(": they part at the branch at {}", places.join(" or "));
    }

    let mut site = panic_site(kernel, collective, &message);
    site.convergence = true;
    site
}

/// A branch that LLVM made of several has no line, but its condition may.
fn branch_frame(branch: Instruction<'_>) -> Option<Frame> {
    users_frame(branch).or_else(|| users_frame(branch.operands().first()?.as_instruction()?))
}
