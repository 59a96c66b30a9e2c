//! Faults with signed zeros and NaNs.

use redwave_llvm::{Operation, Value};

use super::{Use, definition, is_intrinsic, moves_lanes, sources};

/// `0.0 - x` can become `-x`, which differs when `x` is zero.
pub(super) fn is_zero_minuend(operand: &Use<'_, '_>) -> bool {
    operand.is_in(Operation::FloatSubtract)
        && operand.index == 0
        && (operand.value().constant_lanes().into_iter()).any(Value::is_zero)
}

/// `if x < 0.0 { NAN } else { x.sqrt() }` becomes the bare root, whose NaN has other bits.
pub(super) fn is_nan_beside_a_root(operand: &Use<'_, '_>) -> bool {
    let is_root = |&arm: &Value<'_>| {
        (sources(arm, moves_lanes).into_iter()).any(|source| is_intrinsic(source, &["sqrt"]))
    };
    operand.is_in(Operation::Select)
        && (operand.value().constant_lanes().into_iter()).any(Value::is_nan)
        && operand.operands.iter().any(is_root)
}

/// `if x < K || x > K { y } else { K }` gives `x` for the second `K`, even when `x` is a NaN.
pub(super) fn is_constant_that_was_compared(operand: &Use<'_, '_>) -> bool {
    operand.is_in(Operation::Select)
        && !operand.value().constant_lanes().is_empty()
        && matches!(
            definition(operand.operands[0]),
            Some((Operation::LessOrGreater, compared)) if compared.contains(&operand.value())
        )
}

/// `(x - x.floor()).min(K)`, where `K` is just below 1, becomes `v_fract`. For an infinity that gives
/// a NaN, and not `K`.
pub(super) fn caps_a_fraction(operand: &Use<'_, '_>) -> bool {
    let is_fraction = |&value: &Value<'_>| {
        matches!(
            definition(value),
            Some((Operation::FloatSubtract, terms)) if is_intrinsic(terms[1], &["floor"])
        )
    };
    is_intrinsic(operand.user.value(), &["minnum", "minimum", "minimumnum"])
        && !operand.value().constant_lanes().is_empty()
        && operand.operands.iter().any(is_fraction)
}
