//! Spreading divergence from its sources to the values that use them. All others are uniform.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Instruction, Value};

/// When threads get the same result from an instruction, or take a branch the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Uniform {
    Always,
    /// If all its operands are uniform.
    WithOperands,
    /// If the operand at this index is uniform.
    WithOperand(usize),
    Never,
}

/// The values that may differ between threads. Constants and a kernel's parameters never do.
pub(crate) struct Divergence<'m>(HashSet<Value<'m>>);

impl<'m> Divergence<'m> {
    pub(crate) fn contains(&self, value: Value<'m>) -> bool {
        self.0.contains(&value)
    }
}

#[derive(Default)]
pub(super) struct Solver<'m> {
    /// The instructions that are divergent if a value is.
    dependants: HashMap<Value<'m>, Vec<Instruction<'m>>>,
    /// Divergent instructions whose dependants are yet to be visited.
    pending: Vec<Instruction<'m>>,
}

impl<'m> Solver<'m> {
    pub(super) fn new(instructions: impl IntoIterator<Item = (Instruction<'m>, Uniform)>) -> Self {
        let mut solver = Self::default();
        for (instruction, uniform) in instructions {
            let operands = match uniform {
                Uniform::Always => continue,
                Uniform::WithOperands => instruction.operands(),
                Uniform::WithOperand(index) => vec![instruction.operands()[index]],
                Uniform::Never => {
                    solver.pending.push(instruction);
                    continue;
                }
            };
            for operand in operands {
                solver
                    .dependants
                    .entry(operand)
                    .or_default()
                    .push(instruction);
            }
        }
        solver
    }

    pub(super) fn dependants(&self, value: Value<'m>) -> &[Instruction<'m>] {
        self.dependants.get(&value).map_or(&[], Vec::as_slice)
    }

    /// Adds sources of divergence.
    pub(super) fn add(&mut self, divergent: Vec<Instruction<'m>>) {
        self.pending.extend(divergent);
    }

    /// `follow_branch` is called once for each divergent terminator, and may [`add`](Self::add) what
    /// differs because threads take different paths.
    pub(super) fn solve(
        mut self,
        mut follow_branch: impl FnMut(&mut Self, Instruction<'m>),
    ) -> Divergence<'m> {
        let mut divergent = HashSet::new();
        while let Some(instruction) = self.pending.pop() {
            if divergent.insert(instruction.value()) {
                self.add(self.dependants(instruction.value()).to_vec());
                if instruction.block().terminator() == Some(instruction) {
                    follow_branch(&mut self, instruction);
                }
            }
        }
        Divergence(divergent)
    }
}
