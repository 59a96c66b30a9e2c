//! The faults with indices that are computed in fewer bits than an address has.
//!
//! Straight-line strength reduction takes `p + sext(i + k)` to lie `k` elements after `p + sext(i)`,
//! even where the narrow sum wraps. The access then misses its element, and may miss its slice.

use std::collections::HashSet;

use redwave_llvm::{Function, Instruction, Operation::*, Value};

use super::sources;

/// Keeps the passes that rearrange addresses from seeing how a narrow index was computed.
/// Instruction selection still sees it, so this costs only what those passes would have saved.
pub(super) fn hide_narrow_arithmetic(function: Function<'_>) {
    let terms: HashSet<Value<'_>> = (function.instructions().flat_map(indices))
        .flat_map(|index| sources(index, is_split_into_terms))
        .collect();
    for term in (function.instructions()).filter(|it| terms.contains(&it.value())) {
        if term.operation() == Some(SignExtend) {
            term.set_operand(0, term.insert_costly_copy_before(term.operands()[0]));
        }
    }
}

/// The indices of a `getelementptr`. Empty for other instructions.
fn indices(instruction: Instruction<'_>) -> Vec<Value<'_>> {
    let mut operands = instruction.operands();
    match instruction.operation() {
        Some(Reinterpret) if operands[0].address_space().is_some() => operands.split_off(1),
        _ => Vec::new(),
    }
}

/// Whether LLVM may make an operand of this part of an index into an index of its own.
fn is_split_into_terms(instruction: Instruction<'_>) -> bool {
    matches!(
        instruction.operation(),
        Some(Add | Subtract | Or | Truncate | ZeroExtend)
    )
}
