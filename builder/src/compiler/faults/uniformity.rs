//! The faults with values that LLVM wrongly takes to be the same in all of a wave's lanes.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{BasicBlock, Function, Instruction, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    control_flow::is_in_cycle,
    data_flow::{definition, moves_elements, sources},
    divergence::Divergence,
    uniformity::back_end,
};

/// `thread & mask` counts as uniform if the mask's low bits are zero, even where the lanes' masks
/// differ. Every lane then gets the first one's result.
pub(super) fn is_masked_thread_index(operand: &Operand<'_, '_>) -> bool {
    operand.is_in(And)
        && is_intrinsic(operand.value(), &["amdgcn.workitem.id"])
        && !operand.all[1 - operand.index].is_constant_or_parameter()
}

/// A branch on a ballot, and a scalar addition of a flag, test whether any bit of its mask is set. But
/// a scalar comparison sets the bits of inactive lanes too, which a vector one clears. Only an `xor` of
/// the two can be true for those lanes and false for all active ones.
pub(super) fn is_flag_with_stray_lanes(operand: &Operand<'_, '_>) -> bool {
    let is_variable = |value: &Value<'_>| !value.is_constant();
    let is_logic = |it: Instruction<'_>| {
        let is_flag = |it: &Value<'_>| it.element_bits() == 1;
        moves_elements(it) || it.opcode().is_pure() && it.operands().iter().all(is_flag)
    };
    let is_difference = |flag: Value<'_>| match definition(flag) {
        Some((Xor | ICmp, both)) => both[0].element_bits() == 1 && both.iter().all(is_variable),
        _ => false,
    };
    let tests_the_mask = match operand.user.opcode() {
        ZExt | SExt => true,
        Select => {
            operand.user.value().element_bits() > 1 && !operand.all[1..].iter().any(is_variable)
        }
        _ => is_intrinsic(operand.user.value(), &["amdgcn.ballot"]),
    };
    tests_the_mask
        && operand.value().element_bits() == 1
        && sources(operand.value(), is_logic)
            .into_iter()
            .any(is_difference)
}

/// Whether a loop that lanes leave at different times computes something for the code after it alone.
///
/// LLVM sinks such an instruction out of the loop if it reads each lane's own copy of a scalar. A later
/// pass then has it read the scalar itself, which holds the last iteration's value.
///
/// The kernel must be structurised. Each such loop then has one exit, whose phis take all that leaves it.
pub(super) fn may_sink_out_of_a_loop(function: Function<'_>) -> bool {
    let joins = |it: &Instruction<'_>| it.opcode() == Phi && it.operands().len() > 1;
    let is_copy = |it: Instruction<'_>| it.opcode() == Phi && !joins(&it);
    let ends = (function.instructions()).filter(|it| is_intrinsic(it.value(), &["amdgcn.loop"]));
    ends.map(|end| end.block().successors()[0]).any(|exit| {
        // A value that one of the loop's own phis needs must stay in it.
        let is_held = |value: Value<'_>| {
            value
                .users()
                .iter()
                .any(|it| joins(it) && it.block() != exit)
        };
        let leaving = exit
            .phis()
            .flat_map(Instruction::operands)
            .flat_map(|it| sources(it, is_copy));
        let mut made = leaving.filter_map(Value::as_instruction);
        made.any(|it| it.opcode() != Phi && !is_held(it.value()))
    })
}

/// Puts into a vector register each word that a loop may compute on the scalar unit, though LLVM
/// first took it to be divergent.
///
/// Lanes leave a loop at different times, so each needs its own copy of a scalar that is read
/// afterwards. LLVM keeps such copies of the values that it knew to be uniform from the start. But
/// instruction selection finds more, such as the low word of a product whose factors differ between
/// lanes only in their high words. All lanes then read the value from the loop's last iteration.
pub(super) fn pin_values_that_leave_loops(function: Function<'_>) {
    let divergent = back_end::divergence(function);
    let mut words = HashSet::new();
    for block in function.blocks() {
        let mut found = partly_uniform_values(block, &divergent);
        found.retain(|value| (2..=32).contains(&(value.elements() * value.element_bits())));
        if !found.is_empty() && is_in_cycle(block) {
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
/// selection works on one basic block at a time, and takes what comes from elsewhere as it is.
fn partly_uniform_values<'m>(
    block: BasicBlock<'m>,
    divergent: &Divergence<'m>,
) -> HashSet<Value<'m>> {
    let mut found = HashSet::new();
    for instruction in block.instructions() {
        let value = instruction.value();
        if !divergent.contains(value) || !back_end::is_arithmetic(instruction) {
            continue;
        }
        let mut variables = instruction.operands();
        variables.retain(|operand| !operand.is_constant());
        let may_be_uniform = |it: &Value<'m>| !divergent.contains(*it) || found.contains(it);
        let has_such_a_word = if value.elements() > 1 || value.element_bits() > 32 {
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
