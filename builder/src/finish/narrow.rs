//! Working in 32 bits on the 64-bit numbers that are known to fit.
//!
//! Rust indexes with `usize`, but a GPU's registers have 32 bits, and AMD's scalar unit cannot order
//! 64-bit numbers at all. LLVM knows most indices' ranges, and yet prefers the wider operation.

use redwave_llvm::{Function, Instruction, Module, Value};

/// Decides each choice that [`offer`] left. `instcombine` would undo it, so none may follow.
pub(super) const DECIDE: &str = "always-inline,function(correlated-propagation,instsimplify,\
    lower-constant-intrinsics,instsimplify,early-cse)";

/// For each operation, a function that does it in 32 bits if LLVM can prove that its operands fit.
pub(super) fn definitions() -> String {
    let comparisons = ["eq", "ne", "ult", "ule", "ugt", "uge"].map(|predicate| {
        let steps = format!(
            "%narrow = icmp {predicate} i32 %low_a, %low_b
            %wide = icmp {predicate} i64 %a, %b"
        );
        choice(predicate, "i1", &steps)
    });
    let intrinsics = [
        ("umin", ", i32 %low_b", ", i64 %b"),
        ("umax", ", i32 %low_b", ", i64 %b"),
        ("usub.sat", ", i32 %low_b", ", i64 %b"),
        ("ctpop", "", ""),
        ("cttz", ", i1 true", ", i1 true"),
    ]
    .map(|(name, narrow_rest, wide_rest)| {
        let steps = format!(
            "%low = call i32 @llvm.{name}.i32(i32 %low_a{narrow_rest})
            %narrow = zext i32 %low to i64
            %wide = call i64 @llvm.{name}.i64(i64 %a{wide_rest})"
        );
        choice(&format!("llvm.{name}.i64"), "i64", &steps)
    });
    comparisons.concat() + &intrinsics.concat()
}

fn choice(operation: &str, result: &str, steps: &str) -> String {
    format!(
        "define {result} @__redwave_narrow.{operation}(i64 %a, i64 %b) {{
            %a_fits = icmp ult i64 %a, 4294967296
            %b_fits = icmp ult i64 %b, 4294967296
            %both_fit = and i1 %a_fits, %b_fits
            %is_known = call i1 @llvm.is.constant.i1(i1 %both_fit)
            %is_narrow = select i1 %is_known, i1 %both_fit, i1 false
            %low_a = trunc i64 %a to i32
            %low_b = trunc i64 %b to i32
            {steps}
            %result = select i1 %is_narrow, {result} %narrow, {result} %wide
            ret {result} %result
        }}\n"
    )
}

/// Replaces each of those operations by a call of its function.
pub(super) fn offer<'m>(module: &'m Module, kernel: Function<'m>) {
    for instruction in kernel.instructions() {
        if let Some((operation, operands)) = operation_of(instruction)
            && (operands[0].lanes(), operands[0].lane_bits()) == (1, 64)
            && let Some(choice) = module.function(&format!("__redwave_narrow.{operation}"))
        {
            let choice = instruction.insert_call_before(choice, &operands);
            instruction.replace_with(choice.instruction().value());
        }
    }
}

/// A comparison's predicate or an intrinsic's name, and its operands. A single one is repeated.
fn operation_of(instruction: Instruction<'_>) -> Option<(String, [Value<'_>; 2])> {
    if let Some(predicate) = instruction.integer_predicate() {
        return Some((
            predicate.to_owned(),
            instruction.operands().try_into().ok()?,
        ));
    }
    let call = instruction.as_call()?;
    let name = call.callee()?.name();
    let operands = match call.arguments()[..] {
        [only] => [only; 2],
        // Where zero may come, its count of trailing zeros depends on the width.
        [only, excludes_zero] if name == "llvm.cttz.i64" => {
            (!excludes_zero.is_zero()).then_some([only; 2])?
        }
        [a, b] => [a, b],
        _ => return None,
    };
    Some((name, operands))
}
