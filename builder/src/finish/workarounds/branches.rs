//! The fault with values that leave a branch.
//!
//! While it structures control flow, LLVM moves an instruction that costs nothing, such as a
//! `trunc`, out of an `else` block, as if it were one side of a plain `if`. Where it is not, some
//! lanes then give the next block's phi the value of a different branch.

use std::collections::HashMap;

use redwave_llvm::{Block, Function, Instruction, Opcode, Operation::*, Value};

/// Puts an instruction that LLVM will not move between each such value and its phi.
pub(super) fn pin_values(function: Function<'_>) {
    let mut predecessors: HashMap<Block<'_>, Vec<Block<'_>>> = HashMap::new();
    for block in function.blocks() {
        for next in block.successors() {
            predecessors.entry(next).or_default().push(block);
        }
    }
    let before = |block| predecessors.get(&block).map_or(&[][..], Vec::as_slice);
    // Whether every way on from the block's one predecessor comes straight to `end`.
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
            // LLVM may give the edges that bring one value a block of their own.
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
fn may_move(instruction: Instruction<'_>, block: Block<'_>) -> bool {
    let value = instruction.value();
    let is_bound = |operand: Value<'_>| {
        let source = operand.as_instruction();
        source.is_some_and(|it| {
            it.block() == block && matches!(it.opcode(), Opcode::Phi | Opcode::Load)
        })
    };
    let is_free = matches!(
        instruction.operation(),
        Some(Truncate | ZeroExtend | SignExtend | BitCast | Field | Insert | Move | Reinterpret)
    ) || super::is_intrinsic(value, &["fabs"]);
    // Phis of vectors are split into lanes, all together, and taking a lane of anything else is free.
    let is_split = value.lanes() > 1 && instruction.opcode() != Opcode::Phi;
    is_split && instruction.block() != block
        || is_free && !instruction.operands().into_iter().any(is_bound)
}
