//! Faults with bitwise operations.

use redwave_llvm::{Instruction, Opcode::*, Value};

use super::Operand;
use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, moves_elements, sources},
};

/// A wide `or` is split into words after instruction selection. If one word of an operand is then
/// seen to be all ones, the result takes the *other* operand's word.
pub(super) fn ors_a_word_of_ones(operand: &Operand<'_, '_>) -> bool {
    let value = operand.value();
    operand.is_in(Or)
        && is_wide(value)
        // A scalar constant is split early enough to be right.
        && (value.elements() > 1 && has_constant_ones(value)
            || (sources(value, keeps_words_apart).into_iter()).any(brings_ones))
}

fn is_wide(value: Value<'_>) -> bool {
    value.element_bits() > 1 && value.elements() * value.element_bits() > 32
}

/// Whether a constant word of an operand can make a word of the result constant.
fn keeps_words_apart(instruction: Instruction<'_>) -> bool {
    let value = instruction.value();
    let apart = match instruction.opcode() {
        Shl | LShr | AShr | And | Or | Xor | FNeg | Select | ExtractValue => true,
        Trunc | ZExt | SExt | BitCast | PtrToInt => true,
        Phi => instruction.operands().len() == 1,
        _ => {
            moves_elements(instruction)
                || is_intrinsic(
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
                )
        }
    };
    apart && is_wide(value)
}

/// Whether the instruction may put a whole word of ones into its result.
fn brings_ones(value: Value<'_>) -> bool {
    let Some(instruction) = value.as_instruction().filter(|&it| keeps_words_apart(it)) else {
        return false;
    };
    let operands = instruction.operands();
    match instruction.opcode() {
        SExt | AShr => true,
        // A constant mask or shift distance adds no ones, so only the first operand counts.
        And | Shl | LShr => has_constant_ones(operands[0]),
        _ => operands.into_iter().any(has_constant_ones),
    }
}

/// Whether it is a constant with 32 ones in a row, or with an element of all ones.
fn has_constant_ones(value: Value<'_>) -> bool {
    let ones = u64::MAX >> (64 - value.element_bits().clamp(2, 32));
    (value.constant_elements().into_iter()).any(|element| match element.as_integer() {
        Some(bits) => (0..=32).any(|shift| bits >> shift & ones == ones),
        None => element.element_bits() > 64,
    })
}

/// When LLVM looks for a `v_perm`, it takes the bytes that a sign extension filled to be zeros, or other
/// bytes of the value. It can also fold the extension into a float's SDWA operand, which cannot extend a sign.
pub(super) fn moves_sign_bytes(operand: &Operand<'_, '_>) -> bool {
    let moves_bytes = match operand.user.opcode() {
        And | Or | Trunc | ZExt | BitCast => true,
        Shl | LShr => operand.index == 0,
        InsertElement => operand.index == 1 && operand.value().element_bits() < 32,
        _ => is_intrinsic(operand.user.value(), &["fshl", "fshr", "bswap"]),
    };
    moves_bytes && (sources(operand.value(), moves_elements).into_iter()).any(has_sign_bytes)
}

/// The same fold into an SDWA operand extends a 16-bit value's sign to 32 bits, where its user wants
/// zeros. Most operations that AMD lacks at 16 bits are widened with zeros.
pub(super) fn widens_sign_bytes(operand: &Operand<'_, '_>) -> bool {
    let keeps_width = match operand.user.opcode() {
        Add | Sub | Mul | Xor | ICmp | Phi | Store | SExt | SIToFP => true,
        AShr => operand.index == 0,
        _ => moves_elements(operand.user),
    };
    operand.value().element_bits() == 16
        && !keeps_width
        && (sources(operand.value(), moves_elements).into_iter()).any(has_sign_bytes)
}

fn has_sign_bytes(value: Value<'_>) -> bool {
    match definition(value) {
        // A whole word is extended by a shift of 31, which the search does not follow.
        Some((SExt, from)) => from[0].element_bits() > 1 && from[0].element_bits() != 32,
        Some((AShr, operands)) => (operands[1].constant_elements().into_iter())
            .any(|distance| distance.as_integer().is_none_or(|bits| bits % 8 == 0)),
        _ => false,
    }
}
