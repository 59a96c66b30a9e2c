//! Faults with integer arithmetic.

use redwave_llvm::{Instruction, Opcode, Operation::*, Value};

use super::{Use, definition, is_intrinsic, sources};

/// How far back LLVM looks for what it knows of a value's bits.
const DEPTH: u32 = 6;

/// Values that are known to fit 24 bits are divided as floats, which can round up from 23 bits.
/// That way, and where an `i64` is divided as an `i32`, the least value over -1 also stays negative.
pub(super) fn divides_narrow_values(operand: &Use<'_, '_>) -> bool {
    let width = operand.value().lane_bits();
    let bits = match (operand.user.operation(), width) {
        (Some(DivideSigned), 33..=64) => 32,
        (Some(Divide | DivideSigned), 17..=64) => 24,
        _ => return false,
    };
    let multiplies = width <= 32 && !operand.operands[1].constant_lanes().is_empty();
    operand.index == 0
        && !multiplies
        && (operand.operands.iter()).all(|&value| may_fit(value, bits, DEPTH))
}

/// `(a + b) + 0 + carry` becomes one addition, which also carries out where `a + b` wraps. In a wide
/// sum, that takes one word that is itself a sum, as in a product, and one that is zero.
pub(super) fn carries_out_of_a_sum(operand: &Use<'_, '_>) -> bool {
    let (value, width) = (operand.value(), operand.value().lane_bits());
    if width <= 32 || operand.index > 1 {
        return false;
    }
    let other = || operand.operands[1 - operand.index];
    let is_short = |value| may_fit(value, 32, DEPTH);
    match operand.user.operation() {
        Some(Add | Subtract) => width > 64 && may_hold_a_sum(value),
        // These comparisons become the carry of the addition, unless an operand is hidden.
        Some(CompareIntegers) => match definition(other()) {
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

/// `s_absdiff` is moved to the vector unit with an operand that it cannot take, and the build fails.
pub(super) fn is_absolute_difference(operand: &Use<'_, '_>) -> bool {
    matches!(definition(operand.value()), Some((Subtract, _)))
        && operand.value().lane_bits() == 32
        && is_intrinsic(operand.user.value(), &["abs"])
}

/// On NVIDIA, `(x << 31) as i64` becomes a signed product with `1 << 31`, which is negative itself.
pub(super) fn extends_a_shift_into_the_sign(operand: &Use<'_, '_>) -> bool {
    let sign = u64::from(operand.value().lane_bits() - 1);
    let is_sign = |distance: Value<'_>| distance.as_integer() == Some(sign);
    operand.is_in(SignExtend)
        && matches!(
            definition(operand.value()),
            Some((ShiftLeft, operands)) if operands[1].constant_lanes().into_iter().any(is_sign)
        )
}

/// Whether a word of `value` may be computed by a 32-bit addition or subtraction.
fn may_hold_a_sum(value: Value<'_>) -> bool {
    let passes_words = |instruction: Instruction<'_>| {
        matches!(
            instruction.operation(),
            Some(
                ShiftLeft
                    | ShiftRight
                    | ShiftRightSigned
                    | And
                    | Or
                    | Xor
                    | Truncate
                    | ZeroExtend
                    | SignExtend
                    | BitCast
                    | Insert
                    | Move
            )
        ) || is_intrinsic(instruction.value(), &["fshl", "fshr"])
    };
    let is_sum = |source: Value<'_>| match definition(source) {
        Some((Add | Subtract | Multiply, _)) => true,
        // These expand to sums. An `extractvalue` may be the result of `mul.with.overflow`.
        Some((Divide | DivideSigned | Field, _)) => true,
        _ => is_intrinsic(source, &["abs", "ctpop", "ctlz", "cttz"]),
    };
    // The lowest word takes no carry.
    let is_low_word =
        matches!(definition(value), Some((ZeroExtend, from)) if from[0].lane_bits() <= 32);
    !is_low_word && sources(value, passes_words).into_iter().any(is_sum)
}

/// Whether LLVM may know that `value` fits so many bits, with or without a sign.
fn may_fit(value: Value<'_>, bits: u32, depth: u32) -> bool {
    let width = value.lane_bits();
    if width <= bits {
        return true;
    }
    let Some(instruction) = value.as_instruction() else {
        let fits = |constant: u64| i64::from(constant as i32).unsigned_abs() <= 1 << bits;
        let lanes = value.constant_lanes();
        return lanes.iter().any(|lane| lane.as_integer().is_none_or(fits));
    };
    let Some(depth) = depth.checked_sub(1) else {
        return true;
    };
    let operands = instruction.operands();
    let fits = |&operand: &Value<'_>| may_fit(operand, bits, depth);
    match instruction.operation() {
        Some(Add | Subtract | Multiply | Or | Xor) => operands.iter().all(fits),
        Some(Select) => operands[1..].iter().all(fits),
        Some(And) => operands.iter().any(fits),
        Some(ZeroExtend | SignExtend | ShiftLeft) => fits(&operands[0]),
        Some(Truncate) if operands[0].as_instruction().is_none() => false,
        Some(Truncate | Move) => fits(&operands[0]),
        _ => instruction.opcode() != Opcode::Load,
    }
}
