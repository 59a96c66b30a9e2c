//! The faults with values that LLVM wrongly takes to be the same in all of a wave's lanes.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Block, Function, Instruction, Opcode, Operation, Value};

use super::{Use, is_intrinsic};
use crate::flow::reachable;

/// `thread & mask` counts as uniform if the mask's low bits are zero, even where the lanes' masks
/// differ. Every lane then gets the first one's result.
pub(super) fn is_masked_thread_index(operand: &Use<'_, '_>) -> bool {
    operand.is_in(Operation::And)
        && is_intrinsic(operand.value(), &["amdgcn.workitem.id"])
        && !operand.operands[1 - operand.index].is_constant_or_parameter()
}

/// Puts into a vector register each word that a loop may compute on the scalar unit by surprise.
///
/// Lanes leave a loop at different times, so each needs its own copy of a scalar that is read
/// afterwards. LLVM keeps such copies of the values that it knew to be uniform from the start. But
/// instruction selection finds more, such as the low word of a product whose factors differ between
/// lanes only in their high words. All lanes then read the value from the loop's last round.
pub(super) fn pin_values_that_leave_loops(function: Function<'_>) {
    let divergent = divergent_values(function);
    let mut words = HashSet::new();
    for block in function.blocks() {
        let mut found = partly_uniform_values(block, &divergent);
        found.retain(|value| (2..=32).contains(&(value.lanes() * value.lane_bits())));
        if !found.is_empty() && reachable(block.successors(), Block::successors).contains(&block) {
            words.extend(found);
        }
    }
    let mut copies = HashMap::new();
    for user in Vec::from_iter(function.instructions()) {
        for (index, word) in user.operands().into_iter().enumerate() {
            if words.contains(&word)
                && let Some(block) = word.as_instruction().map(Instruction::block)
                && block != user.block()
                && let Some(end) = block.terminator()
            {
                let copy = copies.entry(word);
                let copy = copy.or_insert_with(|| end.insert_opaque_copy_before(word, "v"));
                user.set_operand(index, *copy);
            }
        }
    }
}

/// The divergent values of `block` of which a word may depend on uniform values alone. Instruction
/// selection works on one block at a time, and takes what comes from elsewhere as it is.
fn partly_uniform_values<'m>(
    block: Block<'m>,
    divergent: &HashSet<Value<'m>>,
) -> HashSet<Value<'m>> {
    let mut found = HashSet::new();
    for instruction in block.instructions() {
        let value = instruction.value();
        if !divergent.contains(&value) || !is_arithmetic(instruction) {
            continue;
        }
        let mut variables = instruction.operands();
        variables.retain(|operand| operand.constant_lanes().is_empty());
        let may_be_uniform = |it: &Value<'m>| !divergent.contains(it) || found.contains(it);
        let has_such_a_word = if value.lanes() > 1 || value.lane_bits() > 32 {
            variables.iter().any(may_be_uniform)
        } else {
            variables.iter().all(may_be_uniform)
        };
        if has_such_a_word {
            found.insert(value);
        }
    }
    found
}

fn is_arithmetic(instruction: Instruction<'_>) -> bool {
    match instruction.as_call() {
        Some(call) => !call.is_assembly() && !is_intrinsic(instruction.value(), &["amdgcn"]),
        None => instruction.opcode() == Opcode::Pure,
    }
}

/// An estimate of the values that LLVM takes to differ between lanes.
fn divergent_values(function: Function<'_>) -> HashSet<Value<'_>> {
    let instructions = Vec::from_iter(function.instructions());
    let mut divergent = HashSet::new();
    // The blocks in which lanes meet again after a divergent branch.
    let mut joins = HashSet::new();
    loop {
        let known = divergent.len();
        for &instruction in &instructions {
            let value = instruction.value();
            let is_divergent = match instruction.opcode() {
                Opcode::Phi if joins.contains(&instruction.block()) => true,
                _ => diverges(instruction, &divergent),
            };
            if is_divergent && divergent.insert(value) && instruction.opcode() == Opcode::Branch {
                let sides = instruction.block().successors();
                joins.extend(meeting_place(sides[0], sides[1]));
            }
        }
        if divergent.len() == known {
            return divergent;
        }
    }
}

/// Where the two sides of a plain `if` meet again.
fn meeting_place<'m>(then: Block<'m>, otherwise: Block<'m>) -> Option<Block<'m>> {
    let way = |side: Block<'m>| match side.successors()[..] {
        [next] => [side, next],
        _ => [side; 2],
    };
    way(then).into_iter().find(|it| way(otherwise).contains(it))
}

fn diverges<'m>(instruction: Instruction<'m>, divergent: &HashSet<Value<'m>>) -> bool {
    const GENERIC: u32 = 0;
    const PRIVATE: u32 = 5;
    const UNIFORM_INTRINSICS: &[&str] = &[
        "amdgcn.ballot",
        "amdgcn.dispatch",
        "amdgcn.implicitarg",
        "amdgcn.readfirstlane",
        "amdgcn.readlane",
        "amdgcn.workgroup.id",
    ];

    let operands = instruction.operands();
    match instruction.opcode() {
        Opcode::Load if matches!(operands[0].address_space(), Some(GENERIC | PRIVATE)) => true,
        Opcode::Call if !is_arithmetic(instruction) => {
            !is_intrinsic(instruction.value(), UNIFORM_INTRINSICS)
        }
        // Of these, only atomics have a result.
        Opcode::Other => true,
        _ => operands.iter().any(|operand| divergent.contains(operand)),
    }
}
