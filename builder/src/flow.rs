//! Questions about a kernel's control flow, and copying a part of it.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Block, Function, Opcode, Value};

/// The blocks that `starts` lead to through `neighbours`, themselves included, in a fixed order.
pub(crate) fn reachable<'m>(
    starts: impl IntoIterator<Item = Block<'m>>,
    neighbours: impl Fn(Block<'m>) -> Vec<Block<'m>>,
) -> Vec<Block<'m>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = starts
        .into_iter()
        .filter(|&block| seen.insert(block))
        .collect();
    let mut next = 0;
    while let Some(&block) = found.get(next) {
        found.extend(
            neighbours(block)
                .into_iter()
                .filter(|&block| seen.insert(block)),
        );
        next += 1;
    }
    found
}

/// The blocks that branch to each block, once for each edge.
pub(crate) fn predecessors(function: Function<'_>) -> HashMap<Block<'_>, Vec<Block<'_>>> {
    let mut predecessors: HashMap<_, Vec<_>> = HashMap::new();
    for block in function.blocks() {
        for successor in block.successors() {
            predecessors.entry(successor).or_default().push(block);
        }
    }
    predecessors
}

/// The blocks from which one of `goals` can be reached, those included.
pub(crate) fn leading_to<'m>(
    function: Function<'m>,
    goals: impl IntoIterator<Item = Block<'m>>,
) -> HashSet<Block<'m>> {
    let predecessors = predecessors(function);
    reachable(goals, |block| {
        predecessors.get(&block).cloned().unwrap_or_default()
    })
    .into_iter()
    .collect()
}

/// Whether `value` is surely one and the same for every thread of a block, for the whole launch.
pub(crate) fn is_block_uniform(value: Value<'_>) -> bool {
    const KERNEL_ARGUMENTS: u32 = 4;
    const UNIFORM_INTRINSICS: [&str; 5] = [
        "amdgcn.workgroup.id",
        "amdgcn.implicitarg.ptr",
        "sreg.ctaid",
        "sreg.nctaid",
        "sreg.ntid",
    ];

    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_constant_or_parameter() || !seen.insert(value) {
            continue;
        }
        let Some(instruction) = value.as_instruction() else {
            return false;
        };
        let operands = instruction.operands();
        let follows_operands = match instruction.opcode() {
            Opcode::Pure => true,
            Opcode::Load => operands[0].address_space() == Some(KERNEL_ARGUMENTS),
            Opcode::Call => {
                let callee = operands
                    .last()
                    .map(|callee| callee.name())
                    .unwrap_or_default();
                ["llvm.umin", "llvm.umax", "llvm.usub.sat"]
                    .iter()
                    .chain(&UNIFORM_INTRINSICS)
                    .any(|name| callee.contains(name))
            }
            _ => false,
        };
        if !follows_operands {
            return false;
        }
        pending.extend(operands);
    }
    true
}

/// Copies all the blocks that the edge `from` to `to` leads to, for entry from `new_from` instead.
/// The copy of `to` is first in the result.
pub(crate) fn copy_region<'m>(
    function: Function<'m>,
    from: Block<'m>,
    to: Block<'m>,
    new_from: Block<'m>,
) -> Vec<Block<'m>> {
    let originals = reachable([to], Block::successors);
    let blocks: HashMap<Block<'m>, Block<'m>> = originals
        .iter()
        .map(|&block| (block, function.append_block()))
        .collect();
    let mut values: HashMap<Value<'m>, Value<'m>> = blocks
        .iter()
        .map(|(original, copy)| (original.value(), copy.value()))
        .collect();

    let mut pairs = Vec::new();
    for original in originals.iter().flat_map(|block| block.instructions()) {
        let block = blocks[&original.block()];
        let copy = if original.opcode() == Opcode::Phi {
            block.append_phi(original)
        } else {
            block.append_copy(original)
        };
        values.insert(original.value(), copy.value());
        pairs.push((original, copy));
    }
    for (original, copy) in pairs {
        copy.map_operands(|operand| values.get(&operand).copied());
        for (value, predecessor) in original.incoming() {
            if let Some(&predecessor) = blocks.get(&predecessor) {
                copy.add_incoming(values.get(&value).copied().unwrap_or(value), predecessor);
            } else if (predecessor, original.block()) == (from, to) {
                copy.add_incoming(value, new_from);
            }
        }
    }
    originals.iter().map(|block| blocks[block]).collect()
}
