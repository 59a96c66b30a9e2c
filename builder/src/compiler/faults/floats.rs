//! Faults with signed zeros, infinities and NaNs.

use redwave_llvm::{FloatPredicate, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, moves_elements, sources},
};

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
        && !operand.value().constant_elements().is_empty()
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
        && !operand.value().constant_elements().is_empty()
        && operand.all.iter().any(is_fraction)
}

/// `a.min(b).max(a.max(b).min(c))` becomes `v_med3` once `c` is known to be a number. If `a` or `b` is
/// a NaN, that gives the lesser of the other two, where the methods give the other of `a` and `b`.
pub(super) fn is_part_of_a_median(operand: &Operand<'_, '_>) -> bool {
    const MIN: &[&str] = &["minnum", "minimumnum"];
    const MAX: &[&str] = &["maxnum", "maximumnum"];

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
