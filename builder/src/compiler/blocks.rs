//! Copying and rewiring basic blocks.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{BasicBlock, Function, Instruction, Opcode, Value};

/// The copies of some blocks and of their instructions.
pub(super) struct Copies<'m> {
    blocks: HashMap<BasicBlock<'m>, BasicBlock<'m>>,
    values: HashMap<Value<'m>, Value<'m>>,
}

impl<'m> Copies<'m> {
    /// Copies `originals`, of which `from` leads to the first, for entry from `new_from` instead. A
    /// block that they lead to gets the copies' edges in its phis, and must use their values only there.
    pub(super) fn new(
        function: Function<'m>,
        originals: &[BasicBlock<'m>],
        from: BasicBlock<'m>,
        new_from: BasicBlock<'m>,
    ) -> Self {
        let blocks = HashMap::from_iter(
            originals
                .iter()
                .map(|&block| (block, function.append_block())),
        );
        let values = blocks
            .iter()
            .map(|(original, copy)| (original.value(), copy.value()))
            .collect();
        let mut copies = Self { blocks, values };

        let mut pairs = Vec::new();
        for original in originals.iter().flat_map(|block| block.instructions()) {
            let block = copies.block(original.block());
            let copy = if original.opcode() == Opcode::Phi {
                block.append_phi(original)
            } else {
                block.append_copy(original)
            };
            copies.values.insert(original.value(), copy.value());
            pairs.push((original, copy));
        }
        for (original, copy) in pairs {
            copy.map_operands(|operand| copies.values.get(&operand).copied());
            for (value, predecessor) in original.incoming() {
                if let Some(&predecessor) = copies.blocks.get(&predecessor) {
                    copy.add_incoming(copies.value(value), predecessor);
                } else if (predecessor, original.block()) == (from, originals[0]) {
                    copy.add_incoming(value, new_from);
                }
            }
        }
        for &block in originals {
            let exits = block
                .successors()
                .into_iter()
                .filter(|it| !copies.blocks.contains_key(it));
            for phi in exits.flat_map(BasicBlock::instructions) {
                if let Some((value, _)) = phi.incoming().into_iter().find(|it| it.1 == block) {
                    phi.add_incoming(copies.value(value), copies.block(block));
                }
            }
        }
        copies
    }

    pub(super) fn block(&self, original: BasicBlock<'m>) -> BasicBlock<'m> {
        self.blocks[&original]
    }

    fn value(&self, original: Value<'m>) -> Value<'m> {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

/// Makes the phis of `block` take from `new` what they took from `old`.
pub(super) fn replace_predecessor<'m>(
    block: BasicBlock<'m>,
    old: BasicBlock<'m>,
    new: BasicBlock<'m>,
) {
    for phi in block.phis() {
        let copy = phi.before().phi(phi.value());
        for (value, from) in phi.incoming() {
            copy.add_incoming(value, if from == old { new } else { from });
        }
        phi.replace_with(copy.value());
    }
}

/// A new block that only branches to `target`, and that branch.
pub(super) fn leading_to<'m>(
    function: Function<'m>,
    target: BasicBlock<'m>,
) -> (BasicBlock<'m>, Instruction<'m>) {
    let block = function.append_block();
    block.append_branch(target);
    (block, block.terminator().expect("it was just added"))
}

/// Moves all that follows `instruction` to a new block, and leaves the old one without a terminator.
pub(super) fn split_after<'m>(
    function: Function<'m>,
    instruction: Instruction<'m>,
) -> BasicBlock<'m> {
    let (old, new) = (instruction.block(), function.append_block());
    for later in old
        .instructions()
        .into_iter()
        .skip_while(|&it| it != instruction)
        .skip(1)
    {
        new.append_moved(later);
    }
    let mut seen = HashSet::new();
    for successor in new.successors().into_iter().filter(|&it| seen.insert(it)) {
        replace_predecessor(successor, old, new);
    }
    new
}
