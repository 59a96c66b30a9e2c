//! Faults with bitwise operations.

use hsaco_loader::Dpp;
use redwave_llvm::{Instruction, Opcode::*, Value};

use super::{CodeEdit, Operand};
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
                        "copysign",
                        "fabs",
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
    let has_run = |bits: u64| (0..=32).any(|shift| bits >> shift & ones == ones);
    let has_ones = |element: Value<'_>| match (element.as_integer(), element.as_float()) {
        (Some(bits), _) => has_run(bits),
        // A change of sign can complete a NaN's high word.
        (_, Some(float)) => float.is_nan() || has_run(float.to_bits()),
        _ => element.element_bits() > 64,
    };
    value.constant_elements().into_iter().any(has_ones)
}

/// A count that is replaced by -1 for zero becomes the bare 32-bit instruction, which gives -1 there.
/// It also counts the zeros that a narrower number was extended with.
pub(super) fn counts_narrow_leading_zeros(operand: &Operand<'_, '_>) -> bool {
    (2..32).contains(&operand.value().element_bits())
        && is_intrinsic(operand.user.value(), &["ctlz"])
}

/// When LLVM looks for a `v_perm`, it follows a byte back through two shifts and a cast between them.
/// A zero that the first one brought in then comes from beyond the number's top.
pub(super) fn moves_shifted_in_bytes(operand: &Operand<'_, '_>) -> bool {
    let is_cast =
        |it: Instruction<'_>| matches!(it.opcode(), Trunc | ZExt | SExt) || moves_elements(it);
    let brings_zeros = |shifted: Value<'_>| {
        let Some((LShr, operands)) = definition(shifted) else {
            return false;
        };
        let unseen = shifted
            .element_bits()
            .saturating_sub(operand.value().element_bits());
        let mut distances = operands[1]
            .constant_elements()
            .into_iter()
            .map(Value::as_integer);
        shifted != operand.value()
            && distances.any(|it| it.is_none_or(|bits| bits % 8 == 0 && bits > unseen.into()))
    };
    matches!(operand.user.opcode(), LShr | AShr | And | BitCast)
        && operand.index == 0
        && sources(operand.value(), is_cast)
            .into_iter()
            .any(brings_zeros)
}

/// When LLVM looks for a `v_perm`, it judges the high bytes of a wide `and` by the low bytes of its mask.
/// It comes to high bytes only by way of a swap or a rotation.
pub(super) fn moves_masked_bytes(operand: &Operand<'_, '_>) -> bool {
    let is_masked = |value| matches!(definition(value), Some((And, both)) if both[1].is_constant());
    let passes_bytes = |it: Instruction<'_>| it.opcode() != Xor && keeps_words_apart(it);
    operand.value().element_bits() > 32
        && operand.index < 2
        && is_intrinsic(operand.user.value(), &["bswap", "fshl", "fshr"])
        && sources(operand.value(), passes_bytes)
            .into_iter()
            .any(is_masked)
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
    moves_bytes && has_sign_bytes(operand.value())
}

/// The same fold into an SDWA operand extends a 16-bit value's sign to 32 bits, where its user wants
/// zeros. Most operations that AMD lacks at 16 bits are widened with zeros.
pub(super) fn widens_sign_bytes(operand: &Operand<'_, '_>) -> bool {
    let keeps_width = match operand.user.opcode() {
        Add | Sub | Mul | Xor | ICmp | Store | SExt | SIToFP => true,
        AShr => operand.index == 0,
        _ => moves_elements(operand.user),
    };
    operand.value().element_bits() == 16 && !keeps_width && has_sign_bytes(operand.value())
}

/// An `or` of two shifted results can become one SDWA instruction that keeps the other's bits. LLVM moves
/// that instruction past changes of its condition, and may have it keep two values.
pub(super) const PRESERVED_BITS: CodeEdit = CodeEdit {
    // SDWA came with DPP, and went with gfx11.
    is_for: |isa| isa.dpp != Dpp::None && !isa.half_registers,
    edit: |_, instructions| {
        !instructions
            .iter()
            .any(|it| it.text.contains("UNUSED_PRESERVE"))
    },
    pass: "si-peephole-sdwa",
};

fn has_sign_bytes(value: Value<'_>) -> bool {
    (sources(value, moves_elements).into_iter()).any(|source| match definition(source) {
        // A whole word is extended by a shift of 31, which the search does not follow.
        Some((SExt, from)) => from[0].element_bits() > 1 && from[0].element_bits() != 32,
        Some((AShr, operands)) => (operands[1].constant_elements().into_iter())
            .any(|distance| distance.as_integer().is_none_or(|bits| bits % 8 == 0)),
        _ => false,
    })
}
