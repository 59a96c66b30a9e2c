//! Hiding operands from instruction selection.

use redwave_llvm::{Function, Instruction, Opcode, Value};

use crate::target::Architecture;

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

/// Passes each operand that `rule` picks through empty assembly.
pub(crate) fn hide(
    function: Function<'_>,
    architecture: Architecture,
    rule: impl Fn(&Operand<'_, '_>) -> bool,
) {
    // All are found first, so that the rule need not see through the copies made for another.
    let mut found = Vec::new();
    // Instruction selection sees one basic block at a time, and so nothing of a phi's operands.
    for user in function
        .instructions()
        .filter(|it| it.opcode() != Opcode::Phi)
    {
        let all = &user.operands();
        let is_picked =
            |&index: &usize| all[index].element_bits() > 0 && rule(&Operand { user, all, index });
        found.extend((0..all.len()).filter(is_picked).map(|index| (user, index)));
    }
    for (user, index) in found {
        let hidden =
            user.insert_opaque_copy_before(user.operands()[index], register_class(architecture));
        user.set_operand(index, hidden);
    }
}

/// The constraint of assembly for a register that each thread has to itself.
pub(super) fn register_class(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Amdgcn => "v",
        Architecture::Nvptx => "r",
    }
}
