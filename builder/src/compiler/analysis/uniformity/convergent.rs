//! Uniformity among the threads of a wave or a block that run an instruction together. The proof
//! of convergence rests on this.
//!
//! Divergence starts at the thread's position, atomics and private memory. It spreads to the values
//! that use it, to the phis at which the sides of a divergent branch meet, and out of a loop that
//! threads leave in different iterations.

use std::collections::HashSet;

use redwave_llvm::{Instruction, Opcode};

use crate::{
    Result,
    compiler::analysis::{
        acyclic::{DivergentRegion, Graph, Loop, NodeId},
        divergence::{Solver, Uniform},
        primitives,
    },
};

pub(crate) struct Branches<'m> {
    /// The branches that the threads may take differently.
    pub(crate) divergent: Vec<Instruction<'m>>,
    /// Whether they reach every collective together all the same.
    pub(crate) reconverge_in_time: bool,
}

/// Follows the threads of the graph's scope.
pub(crate) fn branches<'m>(graph: &Graph<'m>) -> Result<Branches<'m>> {
    let all = Vec::from_iter(graph.ids().flat_map(|node| instructions(graph, node)));
    let rules = all.iter().map(|&it| Ok((it, uniformity(graph, it)?)));
    let mut solver = Solver::new(rules.collect::<Result<Vec<_>>>()?);
    solver.add(uses_of_private_memory(&solver, all));

    let mut branches = Branches {
        divergent: Vec::new(),
        reconverge_in_time: true,
    };
    let mut seen_loops = HashSet::new();
    solver.solve(|solver, terminator| {
        let Some(branch) = graph
            .id(terminator.block())
            .filter(|&it| graph.is_branch(it))
        else {
            return;
        };
        let region = graph.divergent_region(branch);
        branches.divergent.push(terminator);
        branches.reconverge_in_time &= !region.nodes.iter().any(|&node| graph.needs_all(node));

        // The loops that the branch lets some threads leave while others start another iteration.
        let left: Vec<_> = (region.nodes.iter())
            .filter_map(|&node| graph.ended_loop(node))
            .filter(|cycle| cycle.contains(branch))
            .collect();
        solver.add(phis_at_joins(graph, branch, &region, &left));
        for cycle in left.into_iter().filter(|it| seen_loops.insert(it.end)) {
            solver.add(uses_after_loop(graph, solver, cycle));
        }
    });
    Ok(branches)
}

fn uniformity(graph: &Graph<'_>, instruction: Instruction<'_>) -> Result<Uniform> {
    if let Some(call) = instruction.as_call() {
        return primitives::uniformity(call, graph.scope);
    }
    let follows_operands = match instruction.opcode() {
        Opcode::Phi | Opcode::Alloca | Opcode::Br | Opcode::Switch => true,
        // Threads that read one address together get one value, since a write between their reads
        // would be a data race. Private memory is the exception, and has a rule of its own.
        Opcode::Load => instruction.is_plain_load(),
        opcode => opcode.is_pure(),
    };
    Ok(if follows_operands {
        Uniform::WithOperands
    } else {
        Uniform::Never
    })
}

/// Threads agree on how two pointers into their private memory compare, as in a loop over a local
/// array. Whatever else comes of such a pointer may differ.
fn uses_of_private_memory<'m>(
    solver: &Solver<'m>,
    all: Vec<Instruction<'m>>,
) -> Vec<Instruction<'m>> {
    let mut pointers = all;
    pointers.retain(|it| it.opcode() == Opcode::Alloca);
    let (mut uses, mut seen) = (Vec::new(), HashSet::new());
    while let Some(pointer) = pointers.pop() {
        for &user in solver.dependants(pointer.value()) {
            let is_pointer = user.value().address_space().is_some();
            if is_pointer && (user.opcode().is_pure() || user.opcode() == Opcode::Phi) {
                pointers.extend(seen.insert(user).then_some(user));
            } else if user.opcode() != Opcode::ICmp {
                uses.push(user);
            }
        }
    }
    uses
}

/// The phis that get different values by the paths that lead from a divergent branch.
fn phis_at_joins<'m>(
    graph: &Graph<'m>,
    branch: NodeId,
    region: &DivergentRegion,
    left_loops: &[Loop],
) -> Vec<Instruction<'m>> {
    let is_on_a_path = |node: NodeId| {
        node == branch
            || region.nodes.contains(&node)
            || left_loops.iter().any(|cycle| cycle.contains(node))
    };
    let mut divergent = Vec::new();
    for &join in &region.joins {
        for phi in graph.block(join).phis() {
            let mut values = phi.incoming().into_iter().filter_map(|(value, from)| {
                let from = graph.id(from)?;
                (from < join && is_on_a_path(from)).then_some(value)
            });
            let first = values.next();
            divergent.extend(values.any(|it| Some(it) != first).then_some(phi));
        }
    }
    divergent
}

/// Each thread leaves a loop with the values of its own last iteration.
fn uses_after_loop<'m>(
    graph: &Graph<'m>,
    solver: &Solver<'m>,
    cycle: Loop,
) -> Vec<Instruction<'m>> {
    let made = cycle.nodes().flat_map(|node| instructions(graph, node));
    let users = made.flat_map(|it| solver.dependants(it.value())).copied();
    users
        .filter(|user| graph.id(user.block()).is_some_and(|it| !cycle.contains(it)))
        .collect()
}

fn instructions<'m>(graph: &Graph<'m>, node: NodeId) -> Vec<Instruction<'m>> {
    match graph.ended_loop(node) {
        Some(_) => Vec::new(),
        None => graph.block(node).instructions(),
    }
}
