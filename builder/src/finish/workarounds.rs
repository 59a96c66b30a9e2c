//! Keeping LLVM 22's AMD back end away from two patterns that it miscompiles.
//!
//! In each, empty assembly hides a value from instruction selection.
//! `tests/differential` has a function that shows each.

use redwave_llvm::{Function, Instruction, Opcode, Value};

pub(super) fn apply(kernel: Function<'_>) {
    for instruction in kernel.instructions() {
        let operands = instruction.operands();
        for (index, &operand) in operands.iter().enumerate() {
            if is_zero_minuend(instruction, index, operand)
                || takes_sign_extended_bits(instruction, operand)
            {
                let hidden = instruction.insert_opaque_copy_before(operand, "v");
                instruction.map_operands(|old| (old == operand).then_some(hidden));
            }
        }
    }
}

/// `0.0 - x` can become `-x`, which differs when `x` is zero.
fn is_zero_minuend(instruction: Instruction<'_>, index: usize, operand: Value<'_>) -> bool {
    instruction.opcode() == Opcode::FloatSubtract && index == 0 && operand.is_zero()
}

/// A sign extension can be folded into a float instruction's SDWA operand, which has no such mode.
fn takes_sign_extended_bits(user: Instruction<'_>, operand: Value<'_>) -> bool {
    let cast = operand
        .as_instruction()
        .filter(|cast| cast.opcode() == Opcode::BitCast && operand.float_bits() == Some(32));
    let bits = cast.and_then(|cast| cast.operands()[0].as_instruction());
    user.opcode() != Opcode::Phi && bits.is_some_and(|bits| bits.opcode() == Opcode::SignExtend)
}
