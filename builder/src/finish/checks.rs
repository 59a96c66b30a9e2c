//! Refusing what a GPU would run wrongly, or LLVM would drop in silence.

use hsaco_loader::{
    ArgumentKind, CodeObject,
    signature::{Signature, Signatures},
};
use redwave_abi::symbol;
use redwave_llvm::{Call, Function, Module};

use crate::{
    Error, Result, convergence,
    prepare::{ORIGIN, demangled},
    symbols,
};

/// The back ends abort on these, lose them, or replace them by rough approximations.
const INEXACT_INTRINSICS: [&str; 18] = [
    "sin", "cos", "sincos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp",
    "exp2", "exp10", "log", "log2", "log10", "pow",
];

fn is_inexact_intrinsic(symbol: &str) -> bool {
    symbol
        .strip_prefix("llvm.")
        .and_then(|rest| rest.split('.').next())
        .is_some_and(|operation| INEXACT_INTRINSICS.contains(&operation))
}

/// Whether a call to `callee` is an error if optimisation leaves it.
pub(crate) fn may_be_refused(callee: Function<'_>) -> bool {
    let symbol = callee.name();
    callee.is_declaration()
        && (is_inexact_intrinsic(&symbol)
            || !(symbol.starts_with("llvm.") || symbol.starts_with(symbol!(prefix))))
}

/// By now every call that a GPU can make has been inlined.
pub(super) fn check_calls(module: &Module, kernels: &[Signature]) -> Result<()> {
    for kernel in kernels
        .iter()
        .filter_map(|kernel| symbols::function(module, kernel))
    {
        if let Some(reason) = kernel.calls().find_map(objection) {
            return Err(Error::Unsupported {
                kernel: symbols::kernel_name(kernel),
                reason,
            });
        }
    }
    let is_undefined = |name: &String| name != "__redwave_dynamic_shared";
    match module
        .globals()
        .iter()
        .filter(|global| global.is_declaration())
        .map(|global| global.value().name())
        .find(is_undefined)
    {
        Some(name) => Err(Error::Llvm(format!("undefined symbol `{name}`"))),
        None => Ok(()),
    }
}

fn objection(call: Call<'_>) -> Option<String> {
    let place = call
        .text(ORIGIN)
        .map(|function| format!(" in `{function}`"))
        .unwrap_or_default();
    let Some(callee) = call.callee() else {
        return (!call.is_assembly())
            .then(|| format!("calls through `dyn` or a function pointer{place}, which needs a stack of unknown size: use generics or an enum"));
    };
    let name = demangled(callee);
    if !callee.is_declaration() {
        Some(format!(
            "calls the recursive function `{name}`, which needs a stack of unknown size: use a loop"
        ))
    } else if name == convergence::UNCHECKED {
        Some("reaches a barrier or a wave operation through `dyn`, a function pointer or recursion, where it cannot be checked that the threads are together: use generics, an enum or a loop".to_owned())
    } else if is_inexact_intrinsic(&name) {
        Some(format!(
            "uses `{name}`{place}, which a GPU cannot compute accurately: use `redwave_device::math::Float`"
        ))
    } else {
        (!name.starts_with("llvm."))
            .then(|| format!("calls `{name}`{place}, which is not defined for the GPU"))
    }
}

/// Holds the finished code object against what the host will expect of it.
pub(super) fn check_code_object(image: &[u8], signatures: &Signatures) -> Result<()> {
    for kernel in CodeObject::parse(image)?.kernels() {
        let needs_hostcall = kernel
            .arguments
            .iter()
            .any(|argument| argument.kind == ArgumentKind::HiddenHostcallBuffer);
        if kernel.uses_dynamic_stack || needs_hostcall {
            return Err(Error::Unsupported {
                kernel: kernel.name.clone(),
                reason: "needs a stack of unknown size, or hostcall".to_owned(),
            });
        }
        signatures
            .kernel(&kernel.name)
            .map(|signature| signature.check(kernel))
            .transpose()?;
    }
    Ok(())
}
