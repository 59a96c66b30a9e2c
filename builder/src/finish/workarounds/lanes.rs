//! Faults with values that come from other lanes.

use redwave_llvm::{Instruction, Opcode, Operation::*};

use super::{Use, is_intrinsic, moves_lanes, sources};

/// A DPP move is folded into its user even where that has a 64-bit result, and most processors have
/// no such instruction. Those users are `v_mad_u64_u32`, which also serves 32-bit products and
/// addresses, the 64-bit shifts, and the conversions to `f64`.
pub(super) fn is_moved_into_a_wide_result(operand: &Use<'_, '_>) -> bool {
    let (value, result) = (operand.value(), operand.user.value());
    let is_wide = match operand.user.operation() {
        Some(Multiply | Divide | DivideSigned) => true,
        Some(ShiftLeft | ShiftRight | ShiftRightSigned) => {
            operand.index == 1 && value.lane_bits() > 32
        }
        Some(Reinterpret) => result.address_space().is_some(),

        Some(_) => false,
        None => {
            let is_conversion = operand.operands.len() == 1 && operand.user.opcode() != Opcode::Phi;
            (is_conversion && result.lane_bits() == 64)
                || is_intrinsic(result, &["umul", "smul"])
                || (value.lane_bits() > 32 && is_intrinsic(result, &["fshl", "fshr"]))
        }
    };
    let is_move = |source| is_intrinsic(source, &["amdgcn.update.dpp"]);
    is_wide && sources(value, may_be_free).into_iter().any(is_move)
}

/// Whether a word may pass through an instruction without an instruction of the processor's.
fn may_be_free(instruction: Instruction<'_>) -> bool {
    matches!(
        instruction.operation(),
        Some(
            ShiftLeft
                | ShiftRight
                | ShiftRightSigned
                | And
                | Or
                | Truncate
                | ZeroExtend
                | SignExtend
                | BitCast
                | Reinterpret
        )
    ) || moves_lanes(instruction)
        || is_intrinsic(instruction.value(), &["fabs"])
}
