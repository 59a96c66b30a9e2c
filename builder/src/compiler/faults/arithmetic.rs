//! Faults with integer arithmetic.

use std::collections::HashSet;

use redwave_llvm::{Instruction, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, moves_elements, sources},
    ranges::may_fit,
};

/// LLVM divides values that fit 24 bits as floats, which can round a quotient up. There, and where
/// it divides an `i64` as an `i32`, the least value divided by -1 also stays negative.
pub(super) fn divides_narrow_values(operand: &Operand<'_, '_>) -> bool {
    let width = operand.value().element_bits();
    let bits = match (operand.user.opcode(), width) {
        (SDiv | SRem, 33..=64) => 32,
        (UDiv | URem | SDiv | SRem, 17..=64) => 24,
        _ => return false,
    };
    // A division by a constant becomes a multiplication, which is right.
    let multiplies = width <= 32 && operand.all[1].is_constant();
    operand.index == 0 && !multiplies && (operand.all.iter()).all(|&value| may_fit(value, bits))
}

/// LLVM turns `(a + b) + 0 + carry` into one addition with carry, which then also carries out where
/// `a + b` wraps. A wide addition has that form if a word of one operand is itself a sum, as in a
/// product, and the same word of the other is zero.
pub(super) fn carries_out_of_a_sum(operand: &Operand<'_, '_>) -> bool {
    let (value, width) = (operand.value(), operand.value().element_bits());
    if width <= 32 || operand.index > 1 {
        return false;
    }
    let other = || operand.all[1 - operand.index];
    let is_short = |value| may_fit(value, 32);
    match operand.user.opcode() {
        Add | Sub => width > 64 && may_hold_a_sum(value),
        // These comparisons become the carry of the addition, unless an operand is hidden.
        ICmp => match definition(other()) {
            Some((Add, terms)) if terms.contains(&value) => {
                terms.iter().any(|&term| may_hold_a_sum(term)) && terms.into_iter().any(is_short)
            }
            _ => other().as_integer() == Some(u64::MAX) && may_hold_a_sum(value),
        },
        _ => {
            // Those that saturate, and those that report an overflow.
            let calls = |names: &[&str]| is_intrinsic(operand.user.value(), names);
            let carries = match width {
                ..=64 => calls(&["uadd", "usub"]) && is_short(other()),
                _ => calls(&["uadd", "usub", "sadd", "ssub"]),
            };
            carries && may_hold_a_sum(value)
        }
    }
}

/// An addition of over 64 bits is one of each half, joined by a carry. LLVM picks the scalar or the
/// vector unit for each alone, but their carry flags differ. So no low half may stay uniform.
pub(super) fn carries_into_a_high_half(operand: &Operand<'_, '_>) -> bool {
    if operand.value().element_bits() <= 64 || operand.value().is_constant() {
        return false;
    }
    match operand.user.opcode() {
        Add | Sub => operand.index == 0 || operand.all[0].is_constant(),
        // Instruction selection may make an addition out of any of these.
        Mul | ICmp => operand.all[1 - operand.index].is_constant(),
        UDiv | URem | SDiv | SRem | Call => true,
        _ => false,
    }
}

/// `s_absdiff` is moved to the vector unit with an operand that it cannot take, and the build fails.
pub(super) fn is_absolute_difference(operand: &Operand<'_, '_>) -> bool {
    matches!(definition(operand.value()), Some((Sub, _)))
        && operand.value().element_bits() == 32
        && is_intrinsic(operand.user.value(), &["abs"])
}

/// A wide `abs_diff` becomes `abs(a - b)` where LLVM knows which is the greater, though the difference
/// may have its top bit set.
pub(super) fn is_part_of_a_wide_distance(operand: &Operand<'_, '_>) -> bool {
    // The numbers that an arm of a choice takes the difference of. One with a constant is an addition.
    let variables = |arm| {
        let (opcode, mut terms) = definition(arm)?;
        match opcode {
            Add | Sub => {}
            ExtractValue => terms = terms[0].as_instruction()?.as_call()?.arguments(),
            _ => return None,
        }
        terms.retain(|term| !term.is_constant());
        Some(HashSet::<_>::from_iter(terms))
    };
    operand.value().element_bits() > 32
        && match operand.user.opcode() {
            Select if operand.index == 1 => {
                variables(operand.all[1]).is_some_and(|it| Some(it) == variables(operand.all[2]))
                    && (operand.all.iter()).any(|&it| matches!(definition(it), Some((Sub, _))))
            }
            Sub => {
                is_intrinsic(operand.value(), &["umax"]) && is_intrinsic(operand.all[1], &["umin"])
            }
            _ => {
                operand.value().element_bits() > 64 && is_intrinsic(operand.user.value(), &["abs"])
            }
        }
}

/// On NVIDIA, `if n < 64 { x << n } else { 0 }` loses its test, since a longer shift gives zero anyway.
/// But the shift reads only the low word of `n`.
pub(super) fn is_wide_shift_distance(operand: &Operand<'_, '_>) -> bool {
    let is_cast = |it: Instruction<'_>| matches!(it.opcode(), Trunc | ZExt) || moves_elements(it);
    let is_wide = |it: Value<'_>| it.element_bits() > 32 && !it.is_constant();
    (operand.is_in(Shl) || operand.is_in(LShr))
        && operand.index == 1
        && sources(operand.value(), is_cast).into_iter().any(is_wide)
}

/// On NVIDIA, `(x << 31) as i64` becomes a signed product with `1 << 31`, which is negative itself.
pub(super) fn extends_a_shift_into_the_sign(operand: &Operand<'_, '_>) -> bool {
    let sign = u64::from(operand.value().element_bits() - 1);
    let is_sign = |distance: Value<'_>| distance.as_integer() == Some(sign);
    operand.is_in(SExt)
        && matches!(
            definition(operand.value()),
            Some((Shl, operands)) if operands[1].constant_elements().into_iter().any(is_sign)
        )
}

/// Whether a word of `value` may be computed by a 32-bit addition or subtraction.
fn may_hold_a_sum(value: Value<'_>) -> bool {
    let passes_words = |instruction: Instruction<'_>| {
        matches!(
            instruction.opcode(),
            Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt | BitCast
        ) || moves_elements(instruction)
            || is_intrinsic(instruction.value(), &["fshl", "fshr"])
    };
    let is_sum = |source: Value<'_>| match definition(source) {
        Some((Add | Sub | Mul, _)) => true,
        // These expand to sums. An `extractvalue` may be the result of `mul.with.overflow`.
        Some((UDiv | URem | SDiv | SRem | ExtractValue, _)) => true,
        _ => is_intrinsic(source, &["abs", "ctpop", "ctlz", "cttz"]),
    };
    // The lowest word takes no carry.
    let is_low_word =
        matches!(definition(value), Some((ZExt, from)) if from[0].element_bits() <= 32);
    !is_low_word && sources(value, passes_words).into_iter().any(is_sum)
}
