//! Which values may differ between the threads of a scope that compute them together.
//!
//! Every value starts as uniform. A difference spreads from the thread's position, atomics and
//! private memory: to the values that use it, to the phis at which the sides of a divergent branch
//! meet, and out of a loop that threads leave in different rounds.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{Instruction, Opcode, Value};

use super::{
    graph::{Graph, NodeId, Parting},
    primitives::{self, Uniform},
};
use crate::Result;

struct Analysis<'a, 'm> {
    graph: &'a Graph<'m>,
    /// The instructions whose results, or whose ways on, follow each value.
    dependants: HashMap<Value<'m>, Vec<Instruction<'m>>>,
    divergent: HashSet<Instruction<'m>>,
    /// Divergent instructions whose consequences are yet to be drawn.
    pending: Vec<Instruction<'m>>,
    /// The ends of the loops that threads may leave in different rounds.
    ragged_loops: HashSet<NodeId>,
}

/// Marks each fork that the threads may take differently, and tells whether they still reach every
/// collective together.
pub(super) fn mark_divergent_branches(graph: &Graph<'_>) -> Result<bool> {
    let mut analysis = Analysis::new(graph)?;
    let mut is_proved = true;
    while let Some(instruction) = analysis.pending.pop() {
        if !analysis.divergent.insert(instruction) {
            continue;
        }
        let dependants = analysis.dependants.get(&instruction.value());
        analysis.pending.extend(dependants.into_iter().flatten());

        let block = instruction.block();
        if block.terminator() == Some(instruction)
            && let Some(fork) = graph.id(block).filter(|&node| graph.is_fork(node))
        {
            instruction.add_metadata(graph.scope.mark());
            let parting = graph.parting(fork);
            is_proved &= !parting.apart.iter().any(|&node| graph.needs_all(node));
            analysis.follow_control(fork, &parting);
        }
    }
    Ok(is_proved)
}

impl<'a, 'm> Analysis<'a, 'm> {
    fn new(graph: &'a Graph<'m>) -> Result<Self> {
        let mut analysis = Self {
            graph,
            dependants: HashMap::new(),
            divergent: HashSet::new(),
            pending: Vec::new(),
            ragged_loops: HashSet::new(),
        };
        let mut variables = Vec::new();
        for instruction in graph.ids().flat_map(|node| instructions(graph, node)) {
            let operands = match uniformity(graph, instruction)? {
                Uniform::Always => Vec::new(),
                Uniform::WithArguments => instruction.operands(),
                Uniform::WithArgument(index) => vec![instruction.operands()[index]],
                Uniform::Never => {
                    analysis.pending.push(instruction);
                    continue;
                }
            };
            for operand in operands {
                analysis
                    .dependants
                    .entry(operand)
                    .or_default()
                    .push(instruction);
            }
            variables.extend((instruction.opcode() == Opcode::Allocate).then_some(instruction));
        }
        analysis.follow_private_pointers(variables);
        Ok(analysis)
    }

    /// Threads agree on how two pointers into their private memory compare, as in a loop over a
    /// local array. Whatever else comes of such a pointer may differ.
    fn follow_private_pointers(&mut self, mut pointers: Vec<Instruction<'m>>) {
        let mut seen = HashSet::new();
        while let Some(pointer) = pointers.pop() {
            for &user in self.dependants.get(&pointer.value()).into_iter().flatten() {
                let is_pointer = user.value().address_space().is_some();
                if is_pointer && matches!(user.opcode(), Opcode::Pure | Opcode::Phi) {
                    pointers.extend(seen.insert(user).then_some(user));
                } else if user.integer_predicate().is_none() {
                    self.pending.push(user);
                }
            }
        }
    }

    fn follow_control(&mut self, fork: NodeId, parting: &Parting) {
        let graph = self.graph;
        let ragged: Vec<_> = (parting.apart.iter())
            .filter_map(|&node| graph.ended_loop(node))
            .filter(|cycle| cycle.contains(fork))
            .collect();
        let is_apart = |node: NodeId| {
            node == fork
                || parting.apart.contains(&node)
                || ragged.iter().any(|cycle| cycle.contains(node))
        };
        for &join in &parting.joins {
            let phis = graph.block(join).instructions().into_iter();
            for phi in phis.take_while(|it| it.opcode() == Opcode::Phi) {
                let mut values = phi.incoming().into_iter().filter_map(|(value, from)| {
                    let from = graph.id(from)?;
                    (from < join && is_apart(from)).then_some(value)
                });
                let first = values.next();
                self.pending
                    .extend(values.any(|it| Some(it) != first).then_some(phi));
            }
        }

        // Each thread takes with it the values of the round in which it left.
        for cycle in ragged {
            if self.ragged_loops.insert(cycle.end) {
                let made = cycle.nodes().flat_map(|node| instructions(graph, node));
                let users = made
                    .filter_map(|it| self.dependants.get(&it.value()))
                    .flatten();
                let is_outside = |user: &&Instruction<'m>| {
                    graph.id(user.block()).is_some_and(|it| !cycle.contains(it))
                };
                self.pending.extend(users.filter(is_outside));
            }
        }
    }
}

fn instructions<'m>(graph: &Graph<'m>, node: NodeId) -> Vec<Instruction<'m>> {
    match graph.ended_loop(node) {
        Some(_) => Vec::new(),
        None => graph.block(node).instructions(),
    }
}

fn uniformity(graph: &Graph<'_>, instruction: Instruction<'_>) -> Result<Uniform> {
    if let Some(call) = instruction.as_call() {
        return primitives::uniformity(call, graph.scope);
    }
    let follows_operands = match instruction.opcode() {
        Opcode::Pure | Opcode::FloatRemainder | Opcode::Phi | Opcode::Allocate => true,
        // Threads that read one address together get one value, since a write between their reads
        // would be a data race. Private memory is dealt with apart.
        Opcode::Load => instruction.is_plain_load(),
        _ => instruction.block().terminator() == Some(instruction),
    };
    Ok(if follows_operands {
        Uniform::WithArguments
    } else {
        Uniform::Never
    })
}
