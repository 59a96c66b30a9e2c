//! Whether an integer fits fewer bits than its type has.
//!
//! The question has two safe answers. To narrow an operation, the builder needs a proof that the
//! value fits. To avoid a fault in LLVM's own narrowing, it needs to know whenever LLVM might find one.

use redwave_llvm::{Opcode::*, Value};

/// How far back LLVM looks for what it knows of a value's bits.
const DEPTH: u32 = 6;

/// The function passes that turn each [`provably_fit_32_bits`] into a constant.
pub(crate) const DECIDE: &str =
    "correlated-propagation,instsimplify,lower-constant-intrinsics,instsimplify";

/// IR that sets `result` to whether LLVM can prove that both `i64`s are below 2^32.
///
/// LLVM's range analysis knows the branches and assumptions that lead to a use, but its C API does
/// not expose it. So the question is asked in IR, where it costs nothing after [`DECIDE`].
pub(crate) fn provably_fit_32_bits(result: &str, [a, b]: [&str; 2]) -> String {
    let limit = 1_u64 << 32;
    format!(
        "{result}.a = icmp ult i64 {a}, {limit}
        {result}.b = icmp ult i64 {b}, {limit}
        {result}.both = and i1 {result}.a, {result}.b
        {result}.is_known = call i1 @llvm.is.constant.i1(i1 {result}.both)
        {result} = select i1 {result}.is_known, i1 {result}.both, i1 false"
    )
}

/// Whether LLVM may know that `value` fits so many bits, with or without a sign. It errs towards yes.
pub(crate) fn may_fit(value: Value<'_>, bits: u32) -> bool {
    may_fit_within(value, bits, DEPTH)
}

fn may_fit_within(value: Value<'_>, bits: u32, depth: u32) -> bool {
    if value.element_bits() <= bits {
        return true;
    }
    let Some(instruction) = value.as_instruction() else {
        let fits = |constant: u64| i64::from(constant as i32).unsigned_abs() <= 1 << bits;
        let elements = value.constant_elements();
        return elements.iter().any(|it| it.as_integer().is_none_or(fits));
    };
    let Some(depth) = depth.checked_sub(1) else {
        return true;
    };
    let operands = instruction.operands();
    let fits = |&operand: &Value<'_>| may_fit_within(operand, bits, depth);
    match instruction.opcode() {
        Add | Sub | Mul | Or | Xor => operands.iter().all(fits),
        Select => operands[1..].iter().all(fits),
        And => operands.iter().any(fits),
        Trunc if operands[0].as_instruction().is_none() => false,
        Trunc | ZExt | SExt | Shl | ExtractElement | ShuffleVector | Freeze => fits(&operands[0]),
        Load => false,
        _ => true,
    }
}
