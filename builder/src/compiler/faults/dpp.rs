//! Faults with values that come from other lanes by DPP.
//!
//! LLVM folds a DPP move into the instruction that uses it, which makes each step of a scan one
//! instruction. It does so in too many places:
//!
//! - into `v_mad_u64_u32`, 64-bit shifts and conversions to `f64`, for which most processors have no
//!   DPP form. The first also serves 32-bit products and addresses;
//! - into `v_subrev` and the shifts, where a card moves the other operand;
//! - twice into one instruction, if both words of a value come from one move. LLVM then crashes.

use redwave_llvm::{Instruction, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{moves_elements, sources},
};

/// The intrinsics that become one instruction which is none of the above.
const HARMLESS: &[&str] = &[
    "amdgcn",
    "canonicalize",
    "fabs",
    "fma",
    "maximumnum",
    "maxnum",
    "minimumnum",
    "minnum",
    "smax",
    "smin",
    "umax",
    "umin",
];

pub(super) fn is_moved_into_a_wrong_instruction(operand: &Operand<'_, '_>) -> bool {
    let (user, result) = (operand.user, operand.user.value());
    let may_be_wrong = match (user.opcode(), user.as_call()) {
        (_, Some(call)) => !call.is_assembly() && !is_intrinsic(result, HARMLESS),
        (Sub | Mul | UDiv | URem | SDiv | SRem, _) => true,
        (Shl | LShr | AShr, _) => operand.index == 1,
        _ => is_wide(result) || result.address_space().is_some(),
    };
    let is_move = |source| is_intrinsic(source, &["amdgcn.update.dpp"]);
    may_be_wrong
        && sources(operand.value(), may_vanish)
            .into_iter()
            .any(is_move)
}

fn is_wide(value: Value<'_>) -> bool {
    value.elements() * value.element_bits() > 32
}

/// Whether a word may pass through an instruction that then needs no machine instruction. It only
/// renames a register, or its user can absorb it as an offset or a modifier.
fn may_vanish(instruction: Instruction<'_>) -> bool {
    let may_be_free = match instruction.opcode() {
        Trunc | ZExt | SExt | BitCast | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => true,
        And | FNeg | GetElementPtr | InsertValue => true,
        _ => moves_elements(instruction) || is_intrinsic(instruction.value(), &["fabs"]),
    };
    !is_wide(instruction.value()) && may_be_free
}
