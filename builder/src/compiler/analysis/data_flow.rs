//! What a value is computed from.

use std::collections::HashSet;

use redwave_llvm::{
    Instruction,
    Opcode::{self, *},
    Value,
};

/// The opcode and the operands of the instruction that makes `value`.
pub(crate) fn definition(value: Value<'_>) -> Option<(Opcode, Vec<Value<'_>>)> {
    let instruction = value.as_instruction()?;
    Some((instruction.opcode(), instruction.operands()))
}

/// `value`, and all that it is made from by way of the instructions that `through` accepts.
pub(crate) fn sources<'m>(
    value: Value<'m>,
    through: impl Fn(Instruction<'m>) -> bool,
) -> HashSet<Value<'m>> {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value)
            && let Some(instruction) = value.as_instruction().filter(|&it| through(it))
        {
            pending.extend(instruction.operands());
        }
    }
    seen
}

/// Whether an instruction passes values on as they are, perhaps into a vector or out of one.
pub(crate) fn moves_elements(instruction: Instruction<'_>) -> bool {
    matches!(
        instruction.opcode(),
        InsertElement | ExtractElement | ShuffleVector | Freeze
    )
}
