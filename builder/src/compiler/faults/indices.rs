//! The faults with indices that are computed in fewer bits than an address has.
//!
//! Three passes work out how far apart two addresses are from such narrow indices. Each can be
//! wrong, and the access then misses its element, and may miss its slice.
//!
//! - Straight-line strength reduction takes `p + sext(i + k)` to lie `k` elements after
//!   `p + sext(i)`, even where the narrow sum wraps.
//! - The separation of constant offsets moves the `k` out of `zext(trunc(i + k) + j)`.
//! - The vectoriser of loads and stores overlooks a wrap too. It also computes the distance in bytes
//!   in the narrow type, so that rows of 256 bytes with a `u8` index all seem to be the same.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Function, Instruction, Opcode::*, Value};

use crate::{
    Target,
    compiler::analysis::data_flow::{definition, sources},
};

/// Keeps strength reduction from seeing what an index was sign-extended from.
pub(super) fn hide_sign_extended_values(function: Function<'_>, _: &Target) {
    let extensions = index_terms(function).filter(|(term, _)| term.opcode() == SExt);
    hide_from_passes(function, &extensions.map(|(term, _)| (term, 0)).collect());
}

/// Keeps the other two passes from seeing a constant offset that they may misjudge.
pub(super) fn hide_zero_extended_offsets(function: Function<'_>, _: &Target) {
    let extensions = index_terms(function).filter(|(term, _)| term.opcode() == ZExt);
    let operands = extensions.flat_map(|(term, stride)| risky_offsets(term, stride));
    hide_from_passes(function, &operands.collect());
}

/// Keeps the vectoriser from comparing the extended indices of two addresses that start at one pointer,
/// but have elements of different sizes. It would measure both in the first one's.
pub(super) fn hide_indices_of_unlike_elements(function: Function<'_>) {
    let mut by_start: HashMap<Value<'_>, Vec<Instruction<'_>>> = HashMap::new();
    for address in function
        .instructions()
        .filter(|it| it.opcode() == GetElementPtr)
    {
        if let [start, .., index] = address.operands()[..]
            && matches!(definition(index), Some((ZExt | SExt, _)))
        {
            by_start.entry(start).or_default().push(address);
        }
    }
    for addresses in by_start.into_values().filter(|it| it.len() > 1) {
        // A second index counts smaller elements than the first.
        let is_alike =
            |it: &Instruction<'_>| it.operands().len() == 2 && it.stride() == addresses[0].stride();
        if !addresses.iter().all(is_alike) {
            for address in addresses {
                let last = address.operands().len() - 1;
                address.set_operand(last, address.insert_copy_before(address.operands()[last]));
            }
        }
    }
}

/// The instructions that make up each address's index, with the size of its elements.
fn index_terms(function: Function<'_>) -> impl Iterator<Item = (Instruction<'_>, usize)> {
    let addresses = function
        .instructions()
        .filter_map(|it| Some((it, it.stride()?)));
    addresses.flat_map(|(address, stride)| {
        let indices = address.operands().into_iter().skip(1);
        let terms = indices.flat_map(|index| sources(index, is_split_into_terms));
        terms.filter_map(move |term| Some((term.as_instruction()?, stride)))
    })
}

/// Instruction selection still sees how these operands were computed, so this costs only what the
/// passes would have saved.
fn hide_from_passes<'m>(function: Function<'m>, operands: &HashSet<(Instruction<'m>, usize)>) {
    for user in function.instructions() {
        for (index, operand) in user.operands().into_iter().enumerate() {
            if operands.contains(&(user, index)) {
                user.set_operand(index, user.insert_costly_copy_before(operand));
            }
        }
    }
}

/// Whether LLVM may make an operand of this part of an index into an index of its own.
fn is_split_into_terms(instruction: Instruction<'_>) -> bool {
    matches!(instruction.opcode(), Add | Sub | Or | Trunc | ZExt)
}

/// The operands below a `zext` that add a constant which LLVM may misjudge. Sums that it judges
/// rightly are left, since LLVM must see them to fold the 1 of `x[i + 1]` into a load, or to merge loads.
fn risky_offsets(extension: Instruction<'_>, stride: usize) -> Vec<(Instruction<'_>, usize)> {
    // Half of what a signed distance can hold, since two offsets may add up.
    let limit = 1_u128
        << extension.operands()[0]
            .element_bits()
            .saturating_sub(2)
            .min(64);
    let is_near = |offset: u64| u128::from(offset) * (stride as u128) < limit;
    let is_safe = |sum: Instruction<'_>| {
        (sum.is_add_nuw() || sum.opcode() == Or)
            && (sum.operands().into_iter().filter_map(Value::as_integer)).all(is_near)
    };
    let is_followed = |it| it == extension || is_safe(it);
    let followed = (sources(extension.value(), is_followed).into_iter())
        .filter_map(Value::as_instruction)
        .filter(|&it| is_followed(it));
    let mut found = Vec::new();
    for user in followed {
        for (index, operand) in user.operands().into_iter().enumerate() {
            if (operand.as_instruction()).is_some_and(|it| !is_safe(it) && adds_a_constant(it)) {
                found.push((user, index));
            }
        }
    }
    found
}

fn adds_a_constant(instruction: Instruction<'_>) -> bool {
    // To LLVM, an `xor` with the sign bit is a sum too.
    let is_sum = |it: Instruction<'_>| matches!(it.opcode(), Add | Sub | Or | Xor | Trunc);
    (sources(instruction.value(), is_sum).into_iter()).any(|term| term.as_integer().is_some())
}
