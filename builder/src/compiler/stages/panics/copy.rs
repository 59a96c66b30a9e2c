//! Copying a part of a kernel's control flow.

use std::collections::HashMap;

use redwave_llvm::{BasicBlock, Function, Opcode, Value};

use crate::compiler::analysis::control_flow::reachable;

/// Copies all the basic blocks that the edge `from` to `to` leads to, for entry from `new_from` instead.
/// The copy of `to` is first in the result.
pub(super) fn copy_region<'m>(
    function: Function<'m>,
    from: BasicBlock<'m>,
    to: BasicBlock<'m>,
    new_from: BasicBlock<'m>,
) -> Vec<BasicBlock<'m>> {
    let originals = reachable([to], BasicBlock::successors);
    let blocks: HashMap<BasicBlock<'m>, BasicBlock<'m>> = originals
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
