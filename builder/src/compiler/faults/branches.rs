//! The faults with values that leave a branch.

use std::collections::HashMap;

use redwave_llvm::{BasicBlock, Function, Instruction, Opcode::*};

use crate::compiler::analysis::{calls::is_intrinsic, data_flow::sources};

/// While it structurises control flow, LLVM hoists an instruction that costs nothing, such as a
/// `trunc`, out of an `else` block, as if that were one side of a plain `if`. Where it is not, some
/// lanes then give the next phi the value of a different branch.
///
/// Many of the back end's own passes make such instructions and phis, so the remedy follows them.
/// The few passes between it and the structuriser put an instruction only beside its operand.
///
/// The structuriser hoists only a phi's operand, only out of a basic block with one successor, and
/// never ahead of its own operands. So a copy between each such value and its phi keeps both in place.
pub(super) fn pin_values(function: Function<'_>) {
    for block in function.blocks() {
        let ([next], Some(end)) = (&block.successors()[..], block.terminator()) else {
            continue;
        };
        let may_move = |it: Instruction<'_>| it.block() == block && it.opcode() != Phi;
        // Phis with the same operands share a register only while they stay the same.
        let mut copies = HashMap::new();
        for phi in next.phis() {
            for (index, (value, from)) in phi.incoming().into_iter().enumerate() {
                if from == block && value.as_instruction().is_some_and(may_move) {
                    let copy = copies.entry(value);
                    phi.set_operand(
                        index,
                        *copy.or_insert_with(|| end.insert_copy_before(value)),
                    );
                }
            }
        }
    }
}

/// Moves what decides each branch to the end of its basic block, where a flag goes on to a phi.
///
/// LLVM merges the flag into the phi's mask just ahead of a scalar branch's comparison, so as not to
/// disturb that. The flag itself may be computed only later.
pub(super) fn compare_last(function: Function<'_>) {
    for block in function.blocks() {
        let takes_a_flag =
            |next: &BasicBlock<'_>| next.phis().any(|it| it.value().element_bits() == 1);
        let Some(end) = block.terminator().filter(|it| it.opcode() == Br) else {
            continue;
        };
        if !matches!(&block.successors()[..], both @ [_, _] if both.iter().any(takes_a_flag)) {
            continue;
        }
        // Only a comparison that nothing else uses stays in the scalar flag.
        let decides = |it: Instruction<'_>| {
            let is_vote = is_intrinsic(it.value(), &["amdgcn.ballot"]);
            let is_logic = it.opcode().is_pure() && it.value().element_bits() == 1;
            it.block() == block && (is_vote || is_logic) && it.value().users().len() == 1
        };
        let parts = sources(end.operands()[0], decides);
        for part in block.instructions() {
            if parts.contains(&part.value()) && decides(part) {
                end.before().take(part);
            }
        }
    }
}
