//! The fault with values that leave a branch.
//!
//! While it structurises control flow, LLVM hoists an instruction that costs nothing, such as a
//! `trunc`, out of an `else` block, as if that were one side of a plain `if`. Where it is not, some
//! lanes then give the next phi the value of a different branch.
//!
//! Many of the back end's own passes make such instructions and phis, so the remedy follows them.
//! The few passes between it and the structuriser put an instruction only beside its operand.

use std::collections::HashMap;

use redwave_llvm::{Function, Instruction, Opcode::Phi};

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
        for phi in (next.instructions().into_iter()).take_while(|it| it.opcode() == Phi) {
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
