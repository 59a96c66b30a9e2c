//! The fault with the median of three floats.

use redwave_llvm::Value;

use super::{Use, is_intrinsic};

const MIN: &[&str] = &["minnum", "minimumnum"];
const MAX: &[&str] = &["maxnum", "maximumnum"];

/// `a.min(b).max(a.max(b).min(c))` becomes `v_med3` once `c` is known to be a number. If `a` or `b` is
/// a NaN, that gives the lesser of the other two, where the methods give the other of `a` and `b`.
pub(super) fn is_part_of_a_median(operand: &Use<'_, '_>) -> bool {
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
            && (operand.operands[..2].iter()).all(|&part| is_intrinsic(part, inner))
            && holds(operand.value(), outer)
    })
}
