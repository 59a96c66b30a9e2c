//! A kernel's control flow without cycles, as one scope's threads go through it.
//!
//! Each loop gets a node for the *end of a round*. Its back edges lead there, and from there edges
//! lead to all its exits, since a thread that goes round again may leave by any of them. The nodes
//! are numbered so that every edge leads forwards and each loop is one range.
//!
//! Code that can only end in a panic is left out. A thread that goes there holds nobody up.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use redwave_llvm::{Block, Function, Instruction, Opcode};

use super::{Scope, primitives};
use crate::flow::{leading_to, predecessors, reachable};

/// A node's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub(super) u32);

/// One way out of a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Edge<'m> {
    pub(super) from: Block<'m>,
    /// Which of the block's successors it is.
    pub(super) index: usize,
    pub(super) to: NodeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Loop {
    pub(super) header: NodeId,
    /// The end of a round, which follows all the loop's blocks.
    pub(super) end: NodeId,
}

struct Node<'m> {
    /// For the end of a round, the loop's header.
    block: Block<'m>,
    /// The loop that this is the header or the end of.
    cycle: Option<Loop>,
    /// For the end of a round, the loop's exits.
    edges: Vec<Edge<'m>>,
    /// The first collective in the block.
    collective: Option<Instruction<'m>>,
}

pub(super) struct Graph<'m> {
    pub(super) function: Function<'m>,
    pub(super) scope: Scope,
    nodes: Vec<Node<'m>>,
    ids: HashMap<Block<'m>, NodeId>,
}

/// What comes of threads taking different sides of one branch, until they are all together again.
#[derive(Default)]
pub(super) struct Parting {
    /// The nodes that some of them reach while others are elsewhere.
    pub(super) apart: BTreeSet<NodeId>,
    /// The nodes that they reach by different ways.
    pub(super) joins: Vec<NodeId>,
}

impl Loop {
    pub(super) fn contains(self, node: NodeId) -> bool {
        (self.header..=self.end).contains(&node)
    }

    pub(super) fn nodes(self) -> impl Iterator<Item = NodeId> {
        (self.header.0..=self.end.0).map(NodeId)
    }
}

impl<'m> Graph<'m> {
    /// Gives `None` if a cycle has more than one entry.
    pub(super) fn new(function: Function<'m>, scope: Scope) -> Option<Self> {
        let blocks = reachable(function.blocks().first().copied(), Block::successors);
        let first_collective = |block: Block<'m>| {
            let mut calls = block
                .instructions()
                .into_iter()
                .filter_map(|it| it.as_call());
            let call = calls.find(|&call| primitives::collective(call) >= Some(scope))?;
            Some((block, call.instruction()))
        };
        let collectives: HashMap<_, _> =
            (blocks.iter().copied().filter_map(first_collective)).collect();
        let goals =
            (blocks.iter().copied()).filter(|it| returns(*it) || collectives.contains_key(it));
        let working = leading_to(function, goals);
        let blocks: Vec<_> = (blocks.into_iter().filter(|it| working.contains(it))).collect();

        let mut graph = Self {
            function,
            scope,
            nodes: Vec::new(),
            ids: HashMap::new(),
        };
        graph.add_nodes(&blocks, &natural_loops(function, &blocks)?, &collectives);
        graph.add_edges();
        Some(graph)
    }

    /// Collectives come as late as they can, so that a thread that panics on another way has done
    /// so before the vote. The `ret` comes last of all, so that no thread ends before a vote.
    fn add_nodes(
        &mut self,
        blocks: &[Block<'m>],
        bodies: &HashMap<Block<'m>, HashSet<Block<'m>>>,
        collectives: &HashMap<Block<'m>, Instruction<'m>>,
    ) {
        let is_back_edge = |from, to| bodies.get(&to).is_some_and(|body| body.contains(&from));
        let mut waiting: HashMap<Block<'m>, usize> = blocks.iter().map(|&it| (it, 0)).collect();
        for &from in blocks {
            for to in from.successors() {
                if !is_back_edge(from, to) {
                    waiting.entry(to).and_modify(|edges| *edges += 1);
                }
            }
        }
        let lateness = |block: Block<'m>| {
            let body = bodies.get(&block).into_iter().flatten();
            let has_collective = body.chain([&block]).any(|it| collectives.contains_key(it));
            (returns(block), has_collective)
        };

        let mut ready: Vec<_> = blocks
            .iter()
            .take(1)
            .map(|&it| (lateness(it), it))
            .collect();
        let mut open: Vec<NodeId> = Vec::new();
        loop {
            let body = open.last().map(|&header| &bodies[&self.block(header)]);
            let next = (0..ready.len())
                .filter(|&index| body.is_none_or(|body| body.contains(&ready[index].1)))
                .min_by_key(|&index| ready[index].0);
            let id = NodeId(self.nodes.len() as u32);
            let node = |block, cycle, collective| Node {
                block,
                cycle,
                edges: Vec::new(),
                collective,
            };
            if let Some(index) = next {
                let (_, block) = ready.remove(index);
                self.nodes
                    .push(node(block, None, collectives.get(&block).copied()));
                self.ids.insert(block, id);
                open.extend(bodies.contains_key(&block).then_some(id));
                for to in block.successors() {
                    if let Some(edges) = waiting.get_mut(&to).filter(|_| !is_back_edge(block, to)) {
                        *edges -= 1;
                        ready.extend((*edges == 0).then(|| (lateness(to), to)));
                    }
                }
            } else if let Some(header) = open.pop() {
                let cycle = Some(Loop { header, end: id });
                self.nodes[header.0 as usize].cycle = cycle;
                self.nodes.push(node(self.block(header), cycle, None));
            } else {
                return;
            }
        }
    }

    fn add_edges(&mut self) {
        for id in self.ids() {
            let from = self.block(id);
            let edge = |(index, successor)| {
                let to = *self.ids.get(&successor)?;
                let to = if to <= id {
                    self.node(to).cycle?.end
                } else {
                    to
                };
                Some(Edge { from, index, to })
            };
            self.nodes[id.0 as usize].edges = match self.ended_loop(id) {
                None => (from.successors().into_iter().enumerate().filter_map(edge)).collect(),
                Some(cycle) => (cycle.nodes().filter(|&it| self.ended_loop(it).is_none()))
                    .flat_map(|it| self.edges(it).iter().copied())
                    .filter(|edge| !cycle.contains(edge.to))
                    .collect(),
            };
        }
    }

    fn node(&self, id: NodeId) -> &Node<'m> {
        &self.nodes[id.0 as usize]
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The node of a block, unless it can only end in a panic.
    pub(super) fn id(&self, block: Block<'m>) -> Option<NodeId> {
        self.ids.get(&block).copied()
    }

    /// The block that an edge to the node branches to.
    pub(super) fn block(&self, node: NodeId) -> Block<'m> {
        self.node(node).block
    }

    /// The edges as they were when the graph was made.
    pub(super) fn edges(&self, node: NodeId) -> &[Edge<'m>] {
        &self.node(node).edges
    }

    pub(super) fn loops(&self) -> impl Iterator<Item = Loop> {
        self.ids().filter_map(|node| self.ended_loop(node))
    }

    /// The loop that the node is the header or the end of.
    pub(super) fn bounded_loop(&self, node: NodeId) -> Option<Loop> {
        self.node(node).cycle
    }

    pub(super) fn ended_loop(&self, node: NodeId) -> Option<Loop> {
        self.bounded_loop(node).filter(|cycle| cycle.end == node)
    }

    /// The first collective in the node's own block.
    pub(super) fn collective(&self, node: NodeId) -> Option<Instruction<'m>> {
        self.node(node).collective
    }

    /// The first collective in the node, or in the loop whose round it starts.
    pub(super) fn collective_ahead(&self, node: NodeId) -> Option<Instruction<'m>> {
        match self.bounded_loop(node) {
            Some(cycle) => cycle.nodes().find_map(|node| self.collective(node)),
            None => self.collective(node),
        }
    }

    /// Whether it matters that the scope's threads reach the node together.
    pub(super) fn needs_all(&self, node: NodeId) -> bool {
        self.collective_ahead(node).is_some()
    }

    /// Whether the node is a block with more than one way on.
    pub(super) fn is_fork(&self, node: NodeId) -> bool {
        let edges = self.edges(node);
        self.ended_loop(node).is_none() && edges.iter().any(|edge| edge.to != edges[0].to)
    }

    /// Whether it is a fork that has been marked as one that the threads may take differently.
    pub(super) fn is_divergent(&self, node: NodeId) -> bool {
        self.is_fork(node) && self.scope.may_part_at(self.block(node))
    }

    /// Follows the sides of a fork forwards, each under a label of its own.
    pub(super) fn parting(&self, fork: NodeId) -> Parting {
        // Threads that have returned, or that loop for ever, stay apart from all others.
        const NOWHERE: NodeId = NodeId(u32::MAX);

        let mut pending: BTreeMap<NodeId, BTreeSet<(NodeId, NodeId)>> = (self.edges(fork).iter())
            .map(|edge| (edge.to, BTreeSet::from([(fork, edge.to)])))
            .collect();
        let mut parting = Parting::default();
        while let Some((node, mut labels)) = pending.pop_first().filter(|it| it.0 != NOWHERE) {
            if labels.len() > 1 {
                parting.joins.push(node);
                labels = BTreeSet::from([(node, node)]);
            }
            if pending.is_empty() {
                break;
            }
            parting.apart.insert(node);
            let edges = self.edges(node);
            for next in
                (edges.iter().map(|edge| edge.to)).chain(edges.is_empty().then_some(NOWHERE))
            {
                pending.entry(next).or_default().extend(&labels);
            }
        }
        parting
    }
}

fn returns(block: Block<'_>) -> bool {
    (block.terminator()).is_some_and(|end| end.opcode() == Opcode::Return)
}

/// The blocks of each loop among `blocks`, by its header. The first of `blocks` is the entry.
fn natural_loops<'m>(
    function: Function<'m>,
    blocks: &[Block<'m>],
) -> Option<HashMap<Block<'m>, HashSet<Block<'m>>>> {
    let mut latches: HashMap<Block<'m>, Vec<Block<'m>>> = HashMap::new();
    let mut unseen: HashSet<Block<'m>> = blocks.iter().skip(1).copied().collect();
    let mut path: Vec<_> = blocks
        .iter()
        .take(1)
        .map(|&it| (it, it.successors()))
        .collect();
    let mut on_path = HashSet::new();
    while let Some((block, successors)) = path.last_mut() {
        let block = *block;
        match successors.pop() {
            Some(next) if unseen.remove(&next) => {
                on_path.insert(next);
                path.push((next, next.successors()));
            }
            Some(next) if on_path.contains(&next) => latches.entry(next).or_default().push(block),
            Some(_) => {}
            None => {
                on_path.remove(&block);
                path.pop();
            }
        }
    }

    let (before, included) = (
        predecessors(function),
        blocks.iter().collect::<HashSet<_>>(),
    );
    let body = |(header, latches): (Block<'m>, Vec<Block<'m>>)| {
        let body: HashSet<_> = HashSet::from_iter(reachable(latches, |block| {
            let earlier = before
                .get(&block)
                .filter(|_| block != header)
                .into_iter()
                .flatten();
            earlier
                .copied()
                .filter(|it| included.contains(it))
                .collect()
        }));
        // Going backwards from a latch, only a second entry leads past the header.
        (!body.contains(&blocks[0])).then_some((header, body))
    };
    latches.into_iter().map(body).collect()
}
