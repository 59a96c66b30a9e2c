//! Checking at run time that threads are together where the analysis cannot tell.
//!
//! Threads may diverge and reconverge as they like, so the vote is not at the branch. Nor can it be at
//! the collective, which some might never reach. Instead, every edge that diverged threads may be on is
//! led through one new basic block just before the collective. There each thread says which node it
//! was bound for:
//!
//! ```text
//!   A   B   C                A   B   C
//!    \ /    |                 \  |  /
//!  barrier  |      =>    are all bound for the barrier? ──no──▶ those that were panic,
//!       \   |                    │ yes                          and the rest go on to D
//!         D                   barrier ──▶ D
//! ```
//!
//! By induction all threads reach each vote together. A loop that holds a collective has such a vote
//! before each iteration. If only some threads start the iteration, they have not failed yet, since they
//! may skip the collective. They get a copy of the loop in which each collective is a panic.

use std::collections::{BTreeSet, HashMap};

use hsaco_loader::signature::Site;
use redwave_abi::symbol;
use redwave_llvm::{BasicBlock, Function, Instruction, Module, Value};

use super::{marks, report};
use crate::{
    Result,
    compiler::{
        analysis::{
            acyclic::{Edge, Graph, NodeId},
            primitives::Scope,
        },
        symbols,
    },
};

/// A group of threads that has diverged and not yet reconverged: the edges that its threads may be
/// on, and the branches that may have sent them there.
#[derive(Default)]
struct Front<'m> {
    edges: Vec<Edge<'m>>,
    branches: BTreeSet<NodeId>,
}

/// The votes of one scope.
struct Rewrite<'a, 'm> {
    module: &'m Module,
    graph: &'a Graph<'m>,
    kernel: &'a str,
    fronts: Vec<Front<'m>>,
    sites: &'a mut Vec<Site>,
    /// For each `switch` after a vote, the source's branches whose outcome it repeats.
    origins: &'a mut HashMap<BasicBlock<'m>, Vec<Instruction<'m>>>,
}

/// Adds the votes that the marked branches call for, and returns the sites of their panics. No value
/// may cross from one basic block to another.
pub(super) fn insert<'m>(
    module: &'m Module,
    function: Function<'m>,
    kernel: &str,
) -> Result<Vec<Site>> {
    let (mut sites, mut origins) = (Vec::new(), HashMap::new());
    for scope in marks::SCOPES {
        let graph = &marks::graph(function, scope)?;
        let mut rewrite = Rewrite {
            module,
            graph,
            kernel,
            fronts: Vec::new(),
            sites: &mut sites,
            origins: &mut origins,
        };
        graph
            .ids()
            .try_for_each(|node| rewrite.advance_past(node))?;
    }
    Ok(sites)
}

impl<'m> Rewrite<'_, 'm> {
    /// Moves the fronts over a node, with a vote where they must be together. Nodes come in order.
    fn advance_past(&mut self, node: NodeId) -> Result<()> {
        let graph = self.graph;
        let mut front = self.take_fronts(Front::default(), |edge| edge.to == node);
        if front.edges.iter().all(|edge| edge.to == node) {
            front = Front::default();
        } else if graph.needs_all(node) {
            let others = self.vote(node, front)?;
            self.fronts.push(others);
            front = Front::default();
        }
        if marks::is_divergent(graph, node) {
            front.branches.insert(node);
        }
        if !front.branches.is_empty() {
            // At a loop's end these are its exits, which other fronts may already be on.
            let next = graph.edges(node);
            front = self.take_fronts(front, |edge| next.contains(edge));
            (front.edges).retain(|edge| edge.to != node && !next.contains(edge));
            front.edges.extend(next);
            self.fronts.push(front);
        }
        Ok(())
    }

    /// Merges into `front` all the fronts with such an edge.
    fn take_fronts(&mut self, mut front: Front<'m>, has: impl Fn(&Edge<'m>) -> bool) -> Front<'m> {
        for other in self.fronts.extract_if(.., |it| it.edges.iter().any(&has)) {
            front.edges.extend(other.edges);
            front.branches.extend(other.branches);
        }
        front
    }

    /// Leads the front through a vote on going to `node`, and returns what is left of it if not all do.
    fn vote(&mut self, node: NodeId, front: Front<'m>) -> Result<Front<'m>> {
        let (module, graph, function) = (self.module, self.graph, self.graph.function);
        let [vote, scatter] = [(); 2].map(|()| function.append_block());
        let destination = function.add_variable();
        for edge in &front.edges {
            let approach = function.append_block();
            approach.append_store(module.int32(edge.to.0), destination);
            approach.append_branch(vote);
            edge.from.set_successor(edge.index, approach);
        }

        let helper = match graph.scope {
            Scope::Block => symbol!(block_vote),
            Scope::Wave => symbol!(wave_vote),
        };
        let collective = graph
            .collective_ahead(node)
            .expect("the node needs all threads");
        let is_bound = vote.append_equals(vote.append_load(destination), module.int32(node.0));
        let all_are = vote.append_call(symbols::function(module, helper)?, &[is_bound], collective);
        vote.append_conditional_branch(all_are, graph.block(node), scatter);

        // The message names only the branches whose sides have not reconverged by now.
        let (mut deciding, mut still_divergent) = (Vec::new(), Vec::new());
        for &branch in &front.branches {
            let (region, block) = (graph.divergent_region(branch).nodes, graph.block(branch));
            let origins = self.origins.get(&block).cloned();
            let branches = origins.unwrap_or_else(|| Vec::from_iter(block.terminator()));
            if region.contains(&node) {
                deciding.extend(&branches);
            }
            if region.last() >= Some(&node) && marks::ends_in_mark(block, Scope::Wave) {
                still_divergent.extend(branches);
            }
        }
        let (alone, mut edges) = self.path_alone(node, &deciding)?;
        let others: BTreeSet<NodeId> = front.edges.iter().map(|edge| edge.to).collect();
        let mut cases = Vec::new();
        for to in others.into_iter().filter(|&to| to != node) {
            cases.push((to.0, graph.block(to)));
            // A `switch` has its default first.
            let (from, index) = (scatter, cases.len());
            edges.push(Edge { from, index, to });
        }
        scatter.append_switch(scatter.append_load(destination), &cases, alone);
        if let Some(switch) = scatter.terminator().filter(|_| !still_divergent.is_empty()) {
            marks::add(switch, Scope::Wave);
            self.origins.insert(scatter, still_divergent);
        }
        Ok(Front { edges, ..front })
    }

    /// Where threads go that are bound for `node` without the others, and the edges out of there.
    fn path_alone(
        &mut self,
        node: NodeId,
        branches: &[Instruction<'m>],
    ) -> Result<(BasicBlock<'m>, Vec<Edge<'m>>)> {
        let (graph, cycle) = (self.graph, self.graph.bounded_loop(node));
        // An edge to a loop's end is a branch to the header.
        let entered = |node: NodeId| graph.ended_loop(node).map_or(node, |cycle| cycle.header);
        let start = graph.function.append_block();
        let mut copies = HashMap::from([(entered(node), start)]);
        let (mut pending, mut exits) = (vec![entered(node)], Vec::new());
        while let Some(original) = pending.pop() {
            let copy = copies[&original];
            if let Some(collective) = graph.collective(original) {
                self.append_panic(copy, collective, branches)?;
                continue;
            }
            append_copies(copy, graph.block(original));
            for edge in graph.edges(original) {
                let target = if cycle.is_some_and(|cycle| cycle.contains(edge.to)) {
                    *copies.entry(entered(edge.to)).or_insert_with(|| {
                        pending.push(entered(edge.to));
                        graph.function.append_block()
                    })
                } else {
                    exits.push(Edge {
                        from: copy,
                        ..*edge
                    });
                    graph.block(edge.to)
                };
                copy.set_successor(edge.index, target);
            }
        }
        Ok((start, exits))
    }

    fn append_panic(
        &mut self,
        block: BasicBlock<'m>,
        collective: Instruction<'m>,
        branches: &[Instruction<'m>],
    ) -> Result<()> {
        let site = report::site(self.kernel, collective, branches);
        let id = self.module.int64(self.sites.push_mut(site).id);
        block.append_call(
            symbols::function(self.module, symbol!(panic_at))?,
            &[id],
            collective,
        );
        block.append_unreachable();
        Ok(())
    }
}

fn append_copies<'m>(copy: BasicBlock<'m>, original: BasicBlock<'m>) {
    let mut values: HashMap<Value<'m>, Value<'m>> = HashMap::new();
    for instruction in original.instructions() {
        let twin = copy.append_copy(instruction);
        twin.map_operands(|operand| values.get(&operand).copied());
        values.insert(instruction.value(), twin.value());
    }
}
