//! Working in 32 bits on the 64-bit numbers that are known to fit.
//!
//! Rust indexes with `usize`, but a GPU's registers have 32 bits, and AMD's scalar unit cannot order
//! 64-bit numbers at all. LLVM knows most indices' ranges, and yet prefers the wider operation.

use redwave_llvm::{Instruction, Module, Value};

use crate::{
    Result,
    compiler::{
        analysis::ranges,
        definitions::{self, Unused},
        unit::{Backend, Unit},
    },
};

/// Until now, calls of this kept LLVM from moving arithmetic across the primitive `kept`.
const LATE_IDENTITY: &str =
    "define i32 @__redwave_late_identity(i32 %value) {\nret i32 %value\n}\n";

/// Replaces each operation by a choice between its two widths, and has LLVM decide the choices.
/// `instcombine` would widen them again, so no later stage may run it.
pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    definitions::link(unit, &(choices() + LATE_IDENTITY), Unused::Keep)?;
    for kernel in unit.kernel_functions()? {
        kernel
            .instructions()
            .for_each(|it| replace_by_choice(&unit.module, it));
    }
    unit.internalise(&[]);
    let passes = format!("always-inline,function({},early-cse)", ranges::DECIDE);
    Ok(unit.module.run_passes(&passes, Some(&backend.machine))?)
}

/// For each operation, a function that does it in 32 bits if its operands provably fit.
fn choices() -> String {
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
            {}
            %low_a = trunc i64 %a to i32
            %low_b = trunc i64 %b to i32
            {steps}
            %result = select i1 %is_narrow, {result} %narrow, {result} %wide
            ret {result} %result
        }}\n",
        ranges::provably_fit_32_bits("%is_narrow", ["%a", "%b"])
    )
}

fn replace_by_choice<'m>(module: &'m Module, instruction: Instruction<'m>) {
    if let Some((operation, operands)) = operation_of(instruction)
        && (operands[0].elements(), operands[0].element_bits()) == (1, 64)
        && let Some(choice) = module.function(&format!("__redwave_narrow.{operation}"))
    {
        let choice = instruction.insert_call_before(choice, &operands);
        instruction.replace_with(choice.instruction().value());
    }
}

/// A comparison's predicate or an intrinsic's name, and its operands. A single one is repeated.
fn operation_of(instruction: Instruction<'_>) -> Option<(String, [Value<'_>; 2])> {
    if let Some(predicate) = instruction.int_predicate() {
        return Some((
            predicate.to_string(),
            instruction.operands().try_into().ok()?,
        ));
    }
    let call = instruction.as_call()?;
    let name = call.callee()?.name();
    let operands = match call.arguments()[..] {
        [only] => [only; 2],
        // Zero has as many trailing zeros as it has bits, so it must be ruled out.
        [only, excludes_zero] if name == "llvm.cttz.i64" => {
            (!excludes_zero.is_zero()).then_some([only; 2])?
        }
        [a, b] => [a, b],
        _ => return None,
    };
    Some((name, operands))
}
