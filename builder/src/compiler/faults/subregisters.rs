//! The fault with values that share a wide register.
//!
//! On gfx9, LLVM works out anew where each register of a memory clause is live. If a basic block
//! leaves part of the register undefined, LLVM then takes that part for undefined at the block's
//! start too, and drops the value that came in. The undefined parts come from phis, most of which
//! the structuriser makes.

use redwave_llvm::{Attribute, Function, Instruction, Value};

/// Without clauses, some neighbouring loads get an `s_nop` between them.
pub(super) fn forbid_clauses(function: Function<'_>) {
    if function.instructions().any(may_be_undefined) {
        function.add(Attribute::Text("amdgpu-max-memory-clause", "1"));
    }
}

fn may_be_undefined(phi: Instruction<'_>) -> bool {
    // A constant flag may mark an `else`, around which a later pass adds such phis of its own.
    let is_suspect = |it: Value<'_>| it.is_undefined() || it.integer_bits() == Some(1);
    (phi.incoming().into_iter())
        .any(|(value, _)| value.constant_elements().into_iter().any(is_suspect))
}
