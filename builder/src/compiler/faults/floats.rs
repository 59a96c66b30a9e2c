//! Faults with signed zeros, infinities and NaNs.

use std::collections::HashSet;

use redwave_llvm::{FloatPredicate, Instruction, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, moves_elements, sources},
};

const MIN: &[&str] = &["minnum", "minimumnum"];
const MAX: &[&str] = &["maxnum", "maximumnum"];

/// `0.0 - x` can become `-x`, which differs when `x` is zero.
pub(super) fn is_zero_minuend(operand: &Operand<'_, '_>) -> bool {
    operand.is_in(FSub)
        && operand.index == 0
        && (operand.value().constant_elements().into_iter()).any(Value::is_zero)
}

/// `if x < 0.0 { NAN } else { x.sqrt() }` becomes the bare root, whose NaN has other bits.
pub(super) fn is_nan_beside_a_root(operand: &Operand<'_, '_>) -> bool {
    let is_root = |&arm: &Value<'_>| {
        (sources(arm, moves_elements).into_iter()).any(|source| is_intrinsic(source, &["sqrt"]))
    };
    operand.is_in(Select)
        && (operand.value().constant_elements().into_iter()).any(Value::is_nan)
        && operand.all.iter().any(is_root)
}

/// `if x < K || x > K { y } else { K }` gives `x` for the second `K`, even when `x` is a NaN.
pub(super) fn is_constant_that_was_compared(operand: &Operand<'_, '_>) -> bool {
    operand.is_in(Select)
        && operand.value().is_constant()
        && operand.all[0].as_instruction().is_some_and(|test| {
            matches!(
                test.float_predicate(),
                Some(FloatPredicate::One | FloatPredicate::Ueq)
            ) && test.operands().contains(&operand.value())
        })
}

/// `(x - x.floor()).min(K)`, where `K` is just below 1, becomes `v_fract`. For an infinity that gives
/// a NaN, and not `K`.
pub(super) fn caps_a_fraction(operand: &Operand<'_, '_>) -> bool {
    let is_fraction = |&value: &Value<'_>| {
        matches!(
            definition(value),
            Some((FSub, terms)) if is_intrinsic(terms[1], &["floor"])
        )
    };
    is_intrinsic(operand.user.value(), &["minnum", "minimum", "minimumnum"])
        && operand.value().is_constant()
        && operand.all.iter().any(is_fraction)
}

/// `a.min(b).max(a.max(b).min(c))` becomes `v_med3` once `c` is known to be a number. If `a` or `b` is
/// a NaN, that gives the lesser of the other two, where the methods give the other of `a` and `b`.
pub(super) fn is_part_of_a_median(operand: &Operand<'_, '_>) -> bool {
    let holds = |value: Value<'_>, names| {
        let instruction = value.as_instruction();
        instruction.is_some_and(|it| {
            it.operands()
                .into_iter()
                .any(|part| is_intrinsic(part, names))
        })
    };
    [(MAX, MIN), (MIN, MAX)].into_iter().any(|(outer, inner)| {
        is_intrinsic(operand.user.value(), outer)
            && (operand.all[..2].iter()).all(|&part| is_intrinsic(part, inner))
            && holds(operand.value(), outer)
    })
}

/// `x.max(A).min(B)` becomes `v_med3`, which gives the least operand for a NaN. LLVM moves a negation
/// of it into the operands, which makes `-B` the least. Many instructions can become such a negation.
pub(super) fn is_clamped(operand: &Operand<'_, '_>) -> bool {
    // A negation between the bounds exchanges `min` and `max`.
    let bounded = |value| {
        let (_, operands) =
            definition(value).filter(|_| is_intrinsic(value, &[MIN, MAX].concat()))?;
        operands[1].is_constant().then_some(operands[0])
    };
    !operand.is_in(Store)
        && bounded(operand.value()).is_some_and(|inner| {
            (sources(inner, keeps_magnitude).into_iter()).any(|it| bounded(it).is_some())
        })
}

fn keeps_magnitude(instruction: Instruction<'_>) -> bool {
    instruction.opcode() == FNeg || is_intrinsic(instruction.value(), &["fabs", "canonicalize"])
}

/// A clamp to 0..=1 is a `max` of one register with itself. LLVM takes a clamped `a.max(-a)` for one too.
pub(super) fn is_compared_with_itself(operand: &Operand<'_, '_>) -> bool {
    operand.index == 1 && is_intrinsic(operand.user.value(), &[MIN, MAX].concat()) && {
        let [left, right] = [0, 1].map(|index| sources(operand.all[index], keeps_magnitude));
        left.intersection(&right).any(|it| it.element_bits() > 0)
    }
}

/// `a > k || b > k || c > k` becomes a comparison of `v_max3`, which loses an operand beside a
/// signalling NaN. This picks the `k`s.
pub(super) fn is_bound_of_three(operand: &Operand<'_, '_>) -> bool {
    let combines = |it: Instruction<'_>| {
        let moves = moves_elements(it) || matches!(it.opcode(), And | Or | Xor | Select | BitCast);
        (moves || is_intrinsic(it.value(), &["vector.reduce"])) && it.value().element_bits() == 1
    };
    let bound = operand.value();
    if !operand.is_in(FCmp)
        || bound.element_bits() != 32
        || is_quiet(operand.all[1 - operand.index])
    {
        return false;
    }
    let (mut pending, mut wholes) = (vec![operand.user], HashSet::new());
    while let Some(part) = pending.pop() {
        let users = part.value().users().into_iter();
        pending.extend(users.filter(|&it| combines(it) && wholes.insert(it)));
    }
    // The elements of a vector may all be one number, which any other comparison may have too.
    let may_share = |it: &Instruction<'_>| {
        it.opcode() == FCmp
            && (it.operands().contains(&bound) || bound.elements() > 1 || it.value().elements() > 1)
    };
    let has_three = |whole: Value<'_>| {
        let parts = sources(whole, combines).into_iter();
        let tests = parts.filter_map(Value::as_instruction).filter(may_share);
        tests.map(|it| it.value().elements()).sum::<u32>() > 2
    };
    // The last of a chain holds all the others.
    let is_last = |it: &Value<'_>| it.elements() == 1 && !it.users().into_iter().any(combines);
    let wholes = wholes.into_iter().map(Instruction::value);
    wholes.filter(is_last).any(has_three)
}

/// Whether it is sure not to be a signalling NaN.
fn is_quiet(value: Value<'_>) -> bool {
    match definition(value) {
        Some((opcode, _)) => matches!(opcode, FAdd | FSub | FMul | FDiv | SIToFP | UIToFP),
        None => value.as_float().is_some_and(|it| !it.is_nan()),
    }
}

/// `K / n as f32` becomes a change of the exponent if `n` is a power of two, or was one before it
/// was truncated.
pub(super) fn divides_a_constant_by_an_integer(operand: &Operand<'_, '_>) -> bool {
    let is_integer = |it| matches!(definition(it), Some((UIToFP | SIToFP, _)));
    operand.is_in(FDiv)
        && operand.index == 1
        && sources(operand.all[0], moves_elements)
            .into_iter()
            .any(Value::is_constant)
        && sources(operand.value(), moves_elements)
            .into_iter()
            .any(is_integer)
}

/// `if x < 0.0 { x } else { 0.0 }` becomes a minimum, which gives -0.0 for -0.0.
pub(super) fn is_zero_beside_a_compared_float(operand: &Operand<'_, '_>) -> bool {
    use FloatPredicate::{Ogt, Olt, Ugt, Ult};

    let elements = || operand.value().constant_elements().into_iter();
    let zeros = || {
        elements()
            .filter_map(Value::as_float)
            .filter(|&it| it == 0.0)
    };
    let test = || operand.all[0].as_instruction()?.float_predicate();
    operand.is_in(Select)
        // A NaN has to give the zero, as it does in a minimum.
        && match (test(), operand.index) {
            // For a positive zero these are right, and common.
            (Some(Ogt), 2) | (Some(Ugt), 1) => zeros().any(f64::is_sign_negative),
            (Some(Olt), 2) | (Some(Ult), 1) => zeros().next().is_some(),
            _ => false,
        }
        && definition(operand.all[0])
            .is_some_and(|(_, compared)| compared[0] == operand.all[3 - operand.index])
}
