//! What a rule for hiding is shown.

use redwave_llvm::{Instruction, Opcode, Value};

/// One operand of an instruction. It is a number or a vector of numbers.
pub(crate) struct Operand<'a, 'm> {
    pub(crate) user: Instruction<'m>,
    /// All the user's operands.
    pub(crate) all: &'a [Value<'m>],
    pub(crate) index: usize,
}

impl<'m> Operand<'_, 'm> {
    pub(super) fn value(&self) -> Value<'m> {
        self.all[self.index]
    }

    pub(super) fn is_in(&self, opcode: Opcode) -> bool {
        self.user.opcode() == opcode
    }
}
