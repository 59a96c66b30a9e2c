//! The faults with values that leave a branch.

use std::collections::HashMap;

use redwave_llvm::{BasicBlock, Function, Instruction, Opcode::Phi, Value};

use crate::compiler::analysis::{calls::is_intrinsic, data_flow::sources};

/// The back end marks each branch with this that may test the scalar flag.
const UNIFORM: &str = "amdgpu.uniform";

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

/// Has a uniform branch test a lane mask, where a flag of its basic block goes on to a phi.
///
/// LLVM merges such a flag into the phi's mask just ahead of a scalar branch's comparison, so as not to
/// disturb that. The flag itself may be computed only later.
pub(super) fn branch_on_masks(function: Function<'_>) {
    for block in function.blocks() {
        let is_local = |it: Instruction<'_>| it.block() == block && it.opcode() != Phi;
        let is_flag = |(value, from): (Value<'_>, _)| {
            from == block
                && value.element_bits() == 1
                && value.as_instruction().is_some_and(is_local)
        };
        let phis = block.successors().into_iter().flat_map(BasicBlock::phis);
        if let Some(end) = block.terminator().filter(|it| it.has_metadata(UNIFORM))
            && phis.flat_map(Instruction::incoming).any(is_flag)
        {
            end.remove_metadata(UNIFORM);
            // A branch on a ballot is scalar whenever the vote is uniform.
            let parts = sources(end.operands()[0], |it| {
                is_local(it) && it.opcode().is_pure()
            });
            let ballots = parts
                .into_iter()
                .filter(|&it| is_intrinsic(it, &["amdgcn.ballot"]));
            for ballot in ballots
                .filter_map(Value::as_instruction)
                .filter(|&it| is_local(it))
            {
                ballot.set_operand(
                    0,
                    ballot.insert_opaque_copy_before(ballot.operands()[0], "v"),
                );
            }
        }
    }
}
