//! The fault of gfx11 with two instructions that are issued as one, a VOPD pair.
//!
//! If their first or their second sources are both even or both odd registers, the processor may read
//! one before an earlier instruction has finished writing it. LLVM 22 does not know that, and the
//! simulator, which finishes each instruction at once, cannot show it.

mod pair;

use std::collections::{HashMap, HashSet};

use hsaco_loader::Generation;
use redwave_llvm::MachineInstruction;

use self::pair::Pair;
use super::CodeEdit;

/// How many vector instructions may be unfinished at once. LLVM's rules for other hazards count as many.
const IN_FLIGHT: usize = 15;

pub(super) const SPLIT: CodeEdit = CodeEdit {
    is_for: |isa| isa.generation == Generation::Rdna3,
    edit: split_pairs,
    pass: "gcn-create-vopd",
};

/// Replaces each such pair by its two instructions, if one of those registers may be in flight.
fn split_pairs(code: &mut [u8], instructions: &[MachineInstruction]) -> bool {
    let targets = branch_targets(code, instructions);
    let is_target = |start| targets.as_ref().is_none_or(|it| it.contains(&start));
    let lines = Vec::from_iter(with_offsets(instructions));
    let mut bytes = Vec::from_iter(
        lines
            .iter()
            .map(|&(start, it)| code[start..][..it.len].to_vec()),
    );
    // Time is counted in vector instructions. At a branch's target, any register may just have been written.
    let (mut now, mut joined, mut written) = (0, 0, HashMap::new());
    for (index, &(start, instruction)) in lines.iter().enumerate() {
        if is_target(start) {
            joined = now;
        }
        if !instruction.text.starts_with("v_") {
            continue;
        }
        let is_in_flight = |register| {
            now - written.get(&register).map_or(joined, |&it| joined.max(it)) < IN_FLIGHT
        };
        if let Some(pair) = Pair::decode(&bytes[index])
            && pair.sources_of_one_parity().any(is_in_flight)
        {
            let Some(apart) = pair.split() else {
                return false;
            };
            if apart.len() > instruction.len {
                // A hint of the schedule can give up its word, if all between the two may move.
                let may_move =
                    |&other: &usize| !is_target(lines[other].0) && !is_anchored(lines[other].1);
                let before = (0..=index).rev().take_while(may_move);
                let mut near = before.chain((index + 1..lines.len()).take_while(may_move));
                let is_hint = |&other: &usize| {
                    lines[other].1.text.starts_with("s_delay_alu") && !bytes[other].is_empty()
                };
                let Some(hint) = near.find(is_hint) else {
                    return false;
                };
                bytes[hint].clear();
            }
            bytes[index] = apart;
        }
        now += 1;
        written.extend(results(&instruction.text).map(|register| (register, now)));
    }
    code.copy_from_slice(&bytes.concat());
    true
}

/// Whether its address matters: to itself, or to the line table that a report of its fault is read by.
fn is_anchored(instruction: &MachineInstruction) -> bool {
    const SCALAR: [&str; 6] = [
        "s_branch",
        "s_cbranch",
        "s_getpc",
        "s_load",
        "s_barrier",
        "s_endpgm",
    ];
    let starts_with = |start: &str| instruction.text.starts_with(start);
    !starts_with("v_") && (!starts_with("s_") || SCALAR.into_iter().any(starts_with))
}

fn with_offsets(
    instructions: &[MachineInstruction],
) -> impl Iterator<Item = (usize, &MachineInstruction)> {
    instructions.iter().scan(0, |end, instruction| {
        *end += instruction.len;
        Some((*end - instruction.len, instruction))
    })
}

/// The offsets that the code may jump to. `None` if it has a long branch, which computes its target.
fn branch_targets(code: &[u8], instructions: &[MachineInstruction]) -> Option<HashSet<usize>> {
    let mut targets = HashSet::new();
    for (start, MachineInstruction { text, len, .. }) in with_offsets(instructions) {
        if text.starts_with("s_setpc") {
            return None;
        } else if text.starts_with("s_branch") || text.starts_with("s_cbranch") {
            // A branch's low half counts words from its end.
            let words = i16::from_le_bytes([code[start], code[start + 1]]);
            targets.insert((start + len).wrapping_add_signed(4 * isize::from(words)));
        }
    }
    Some(targets)
}

/// The registers that a vector instruction may write: each half's first operand, and both of a swap's.
fn results(text: &str) -> impl Iterator<Item = u32> {
    let count = if text.starts_with("v_swap") { 2 } else { 1 };
    let operands = text
        .split(" :: ")
        .flat_map(move |half| half.split(' ').skip(1).take(count));
    operands
        .filter_map(|operand| {
            // As in `v3,`, `v3.h,` and `v[4:7],`.
            let numbers = operand
                .strip_prefix('v')?
                .split(|it: char| !it.is_ascii_digit());
            let numbers = Vec::from_iter(numbers.filter_map(|it| it.parse::<u32>().ok()));
            Some(*numbers.first()?..=*numbers.last()?)
        })
        .flatten()
}
