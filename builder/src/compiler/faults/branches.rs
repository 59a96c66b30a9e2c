//! The fault with values that leave a branch.
//!
//! While it structurises control flow, LLVM hoists an instruction that costs nothing, such as a
//! `trunc`, out of an `else` block, as if that were one side of a plain `if`. Where it is not, some
//! lanes then give the next phi the value of a different branch.

use redwave_llvm::{BasicBlock, Function, Instruction, Opcode::*, Value};

use crate::{
    Target,
    compiler::analysis::{control_flow::Predecessors, data_flow::may_be_free},
};

/// Puts an instruction that LLVM will not move between each such value and its phi.
pub(super) fn pin_values(function: Function<'_>, _: &Target) {
    let predecessors = Predecessors::new(function);
    let before = |block| predecessors.of(block);
    // Whether every path from the basic block's one predecessor comes straight to `end`.
    let is_plain_branch = |block, end| match *before(block) {
        [] => true,
        [fork] => (fork.successors().into_iter())
            .all(|side| side == end || side.successors() == [end] && before(side) == [fork]),
        _ => false,
    };
    for phi in function.instructions() {
        let incoming = phi.incoming();
        for (index, &(value, from)) in incoming.iter().enumerate() {
            let is_irregular = from.successors().len() == 1 && !is_plain_branch(from, phi.block());
            // LLVM may give the edges that bring one value a basic block of their own.
            let is_shared = (incoming.iter()).any(|&(it, other)| it == value && other != from);
            let is_exposed =
                |it| (is_irregular || is_shared && from != phi.block()) && may_move(it, from);
            if value.as_instruction().is_some_and(is_exposed)
                && let Some(end) = from.terminator()
            {
                // Two edges from one block must bring the same value.
                let earlier = incoming[..index].iter().position(|it| it.1 == from);
                let pinned = match earlier {
                    Some(earlier) => phi.operands()[earlier],
                    None => end.insert_costly_copy_before(value),
                };
                phi.set_operand(index, pinned);
            }
        }
    }
}

/// Whether `instruction` may cost nothing, and need nothing that only `block` has.
fn may_move(instruction: Instruction<'_>, block: BasicBlock<'_>) -> bool {
    let value = instruction.value();
    let is_bound = |operand: Value<'_>| {
        let source = operand.as_instruction();
        source.is_some_and(|it| it.block() == block && matches!(it.opcode(), Phi | Load))
    };
    let is_free = may_be_free(instruction) || instruction.opcode() == ExtractValue;
    // LLVM splits all phis of vectors into elements. Any other vector then gets `extractelement`s, which are free.
    let is_split = value.elements() > 1 && instruction.opcode() != Phi;
    is_split && instruction.block() != block
        || is_free && !instruction.operands().into_iter().any(is_bound)
}
