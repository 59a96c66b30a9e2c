//! Dropping the quieting of NaNs that `stand_ins.ll` added, where it is not needed.
//!
//! It costs an instruction, and keeps two `min`s or `max`es from becoming one. Their own results
//! are quiet already, and RDNA4's instructions pass over any kind of NaN.

use redwave_llvm::{Call, Function, Instruction};

use crate::Target;

pub(super) fn trim(kernel: Function<'_>, target: &Target) {
    let takes_any_nan = target.processor().starts_with("gfx12");
    for quieting in kernel.calls().filter(|&call| is_of(call, "canonicalize")) {
        let operand = quieting.arguments()[0];
        let source = operand.as_instruction().and_then(Instruction::as_call);
        let is_quiet =
            source.is_some_and(|call| is_of(call, "minimumnum") || is_of(call, "maximumnum"));
        if takes_any_nan || is_quiet {
            quieting.instruction().replace_with(operand);
        }
    }
}

/// Whether it calls that intrinsic, for any type.
fn is_of(call: Call<'_>, intrinsic: &str) -> bool {
    let name = call.callee().map(Function::name).unwrap_or_default();
    name.starts_with(&format!("llvm.{intrinsic}."))
}
