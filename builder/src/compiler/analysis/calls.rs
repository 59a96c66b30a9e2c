//! What a call calls.

use redwave_abi::symbol;
use redwave_llvm::{Function, Value};

/// The back ends abort on these, lose them, or replace them by rough approximations.
const INEXACT_INTRINSICS: [&str; 18] = [
    "sin", "cos", "sincos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp",
    "exp2", "exp10", "log", "log2", "log10", "pow",
];

pub(crate) fn is_inexact_intrinsic(symbol: &str) -> bool {
    symbol
        .strip_prefix("llvm.")
        .and_then(|rest| rest.split('.').next())
        .is_some_and(|operation| INEXACT_INTRINSICS.contains(&operation))
}

/// Whether a call to `callee` is an error if optimisation leaves it.
pub(crate) fn may_be_unsupported(callee: Function<'_>) -> bool {
    let symbol = callee.name();
    callee.is_declaration()
        && (is_inexact_intrinsic(&symbol)
            || !(symbol.starts_with("llvm.") || symbol.starts_with(symbol!(prefix))))
}

/// Whether `value` is the result of one of these overloaded intrinsics, such as `sqrt`, or of one
/// in such a group, such as `amdgcn`.
pub(crate) fn is_intrinsic(value: Value<'_>, names: &[&str]) -> bool {
    let callee = value.as_instruction().and_then(|it| it.as_call()?.callee());
    callee.is_some_and(|callee| {
        let symbol = callee.name();
        let rest = symbol.strip_prefix("llvm.").unwrap_or_default();
        (names.iter()).any(|name| {
            rest.strip_prefix(name)
                .is_some_and(|it| it.starts_with('.'))
        })
    })
}
