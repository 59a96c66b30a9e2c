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
    let targets = branch_targets(instructions);
    let is_target =
        |it: &MachineInstruction| targets.as_ref().is_none_or(|all| all.contains(&it.address));
    let encoding = |it: &MachineInstruction| code[it.address as usize..][..it.len].to_vec();
    let mut bytes = Vec::from_iter(instructions.iter().map(encoding));
    // Time is counted in vector instructions. At a branch's target, any register may just have been written.
    let (mut now, mut joined, mut written) = (0, 0, HashMap::new());
    for (index, instruction) in instructions.iter().enumerate() {
        if is_target(instruction) {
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
                let mut hints = hints_near(instructions, index, is_target);
                let Some(hint) = hints.find(|&hint| !bytes[hint].is_empty()) else {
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

/// The hints of the schedule that can give up their word to an instruction, since all in between may move.
fn hints_near(
    instructions: &[MachineInstruction],
    index: usize,
    is_target: impl Fn(&MachineInstruction) -> bool + Copy,
) -> impl Iterator<Item = usize> {
    let may_move = move |&other: &usize| {
        !is_target(&instructions[other]) && !is_anchored(&instructions[other])
    };
    let before = (0..=index).rev().take_while(may_move);
    let near = before.chain((index + 1..instructions.len()).take_while(may_move));
    near.filter(|&other| instructions[other].text.starts_with("s_delay_alu"))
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

/// The addresses that the code may jump to. `None` if it has a long branch, which computes its target.
fn branch_targets(instructions: &[MachineInstruction]) -> Option<HashSet<u64>> {
    let has_long_branch = instructions.iter().any(|it| it.text.starts_with("s_setpc"));
    (!has_long_branch).then(|| instructions.iter().filter_map(|it| it.target).collect())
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
