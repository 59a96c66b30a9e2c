//! Faults with bitwise operations.

use redwave_llvm::{Instruction, Opcode, Operation::*, Value};

use super::{Use, definition, is_intrinsic, moves_lanes, sources};

/// The feature without which LLVM makes no `v_bitop3`. It gives that instruction a wrong truth table
/// for some logic that uses a term twice, and instruction selection makes such logic of its own.
pub(super) const DISABLE_BITOP3: &str = "-bitop3-insts";

/// A wide `or` is split into words after instruction selection. If one word of an operand is then
/// seen to be all ones, the result takes the *other* operand's word.
pub(super) fn ors_a_word_of_ones(operand: &Use<'_, '_>) -> bool {
    let value = operand.value();
    operand.is_in(Or)
        && is_wide(value)
        // A scalar constant is split in time.
        && (value.lanes() > 1 && has_constant_ones(value)
            || (sources(value, keeps_words_apart).into_iter()).any(brings_ones))
}

fn is_wide(value: Value<'_>) -> bool {
    value.lane_bits() > 1 && value.lanes() * value.lane_bits() > 32
}

/// Whether a constant word of an operand can make a word of the result constant.
fn keeps_words_apart(instruction: Instruction<'_>) -> bool {
    let value = instruction.value();
    let apart = match instruction.operation() {
        Some(Add | Subtract | Multiply | Divide | DivideSigned | FloatSubtract) => false,
        Some(_) => true,
        None if instruction.opcode() == Opcode::Phi => instruction.operands().len() == 1,
        None => is_intrinsic(
            value,
            &[
                "fshl",
                "fshr",
                "bswap",
                "bitreverse",
                "umin",
                "umax",
                "smin",
                "smax",
            ],
        ),
    };
    apart && is_wide(value)
}

fn brings_ones(value: Value<'_>) -> bool {
    let Some(instruction) = value.as_instruction().filter(|&it| keeps_words_apart(it)) else {
        return false;
    };
    let operands = instruction.operands();
    match instruction.operation() {
        Some(SignExtend | ShiftRightSigned) => true,
        // A mask only takes ones away, and a distance brings none.
        Some(And | ShiftLeft | ShiftRight) => has_constant_ones(operands[0]),
        _ => operands.into_iter().any(has_constant_ones),
    }
}

/// Whether it is a constant with 32 ones in a row, or with a shorter lane of ones.
fn has_constant_ones(value: Value<'_>) -> bool {
    let ones = u64::MAX >> (64 - value.lane_bits().clamp(2, 32));
    (value.constant_lanes().into_iter()).any(|lane| match lane.as_integer() {
        Some(bits) => (0..=32).any(|shift| bits >> shift & ones == ones),
        None => lane.lane_bits() > 64,
    })
}

/// The search for a `v_perm` takes the sign's copies in a shifted value to be zeros, or other bytes
/// of it. A sign extension can also be folded into a float's SDWA operand, which has no such mode.
pub(super) fn moves_sign_bytes(operand: &Use<'_, '_>) -> bool {
    let moves_bytes = match operand.user.operation() {
        Some(And | Or | Truncate | ZeroExtend | BitCast) => true,
        Some(ShiftLeft | ShiftRight) => operand.index == 0,
        Some(Insert) => operand.index == 1 && operand.value().lane_bits() < 32,
        _ => is_intrinsic(operand.user.value(), &["fshl", "fshr", "bswap"]),
    };
    moves_bytes && (sources(operand.value(), moves_lanes).into_iter()).any(has_sign_bytes)
}

fn has_sign_bytes(value: Value<'_>) -> bool {
    match definition(value) {
        // A whole word is extended by a shift of 31, which the search does not follow.
        Some((SignExtend, from)) => from[0].lane_bits() > 1 && from[0].lane_bits() != 32,
        Some((ShiftRightSigned, operands)) => (operands[1].constant_lanes().into_iter())
            .any(|distance| distance.as_integer().is_none_or(|bits| bits % 8 == 0)),
        _ => false,
    }
}
