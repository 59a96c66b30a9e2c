//! The faults with indices that are computed in fewer bits than an address has.
//!
//! Three passes work out how far apart two addresses are from such narrow indices. Each can be
//! wrong, and the access then misses its element, and may miss its slice.
//!
//! - Straight-line strength reduction takes `p + sext(i + k)` to lie `k` elements after
//!   `p + sext(i)`, even where the narrow sum wraps.
//! - The separation of constant offsets moves the `k` out of `zext(trunc(i + k) + j)`.
//! - The vectoriser of loads and stores overlooks a wrap too. It also computes the distance in bytes
//!   in the narrow type, so that rows of 256 bytes with a `u8` index all seem to be the same.

use std::collections::HashSet;

use redwave_llvm::{Function, Instruction, Operation::*, Value};

use super::sources;

/// Keeps those passes from seeing how a doubtful part of an index was computed. Instruction
/// selection still sees it, so this costs only what the passes would have saved.
pub(super) fn hide_narrow_arithmetic(function: Function<'_>) {
    let mut doubtful = HashSet::new();
    for address in function.instructions() {
        let Some(stride) = address.stride() else {
            continue;
        };
        let indices = address.operands().split_off(1);
        let terms = (indices.into_iter()).flat_map(|index| sources(index, is_split_into_terms));
        for term in terms.filter_map(Value::as_instruction) {
            match term.operation() {
                Some(SignExtend) => doubtful.extend([(term, 0)]),
                Some(ZeroExtend) => doubtful.extend(doubtful_offsets(term, stride)),
                _ => {}
            }
        }
    }
    for user in function.instructions() {
        for (index, operand) in user.operands().into_iter().enumerate() {
            if doubtful.contains(&(user, index)) {
                user.set_operand(index, user.insert_costly_copy_before(operand));
            }
        }
    }
}

/// Whether LLVM may make an operand of this part of an index into an index of its own.
fn is_split_into_terms(instruction: Instruction<'_>) -> bool {
    matches!(
        instruction.operation(),
        Some(Add | Subtract | Or | Truncate | ZeroExtend)
    )
}

/// The operands below a `zext` that add a constant which LLVM may misjudge. The sums that it judges
/// well are left, since `x[i + 1]` owes them its offset in the instruction and its wide load.
fn doubtful_offsets(extension: Instruction<'_>, stride: usize) -> Vec<(Instruction<'_>, usize)> {
    // Half of what a signed distance can hold, since two offsets may add up.
    let limit = 1_u128
        << extension.operands()[0]
            .lane_bits()
            .saturating_sub(2)
            .min(64);
    let is_near = |offset: u64| u128::from(offset) * (stride as u128) < limit;
    let is_safe = |sum: Instruction<'_>| {
        (sum.is_sum_without_carry() || sum.operation() == Some(Or))
            && (sum.operands().into_iter().filter_map(Value::as_integer)).all(is_near)
    };
    let is_followed = |it| it == extension || is_safe(it);
    let followed = (sources(extension.value(), is_followed).into_iter())
        .filter_map(Value::as_instruction)
        .filter(|&it| is_followed(it));
    let mut found = Vec::new();
    for user in followed {
        for (index, operand) in user.operands().into_iter().enumerate() {
            if (operand.as_instruction()).is_some_and(|it| !is_safe(it) && adds_a_constant(it)) {
                found.push((user, index));
            }
        }
    }
    found
}

fn adds_a_constant(instruction: Instruction<'_>) -> bool {
    // To LLVM, an `xor` with the sign bit is a sum too.
    let is_sum =
        |it: Instruction<'_>| matches!(it.operation(), Some(Add | Subtract | Or | Xor | Truncate));
    (sources(instruction.value(), is_sum).into_iter()).any(|term| term.as_integer().is_some())
}
