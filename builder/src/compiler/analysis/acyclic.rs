//! A kernel's control flow without cycles, on which to follow threads that diverge.
//!
//! Each loop gets one more node, its *end*. The loop's back edges lead there, and from there edges
//! lead to all its exits, since a thread that starts another iteration may leave by any of them. The
//! nodes are numbered so that every edge leads forwards and each loop is one range.
//!
//! Code that can only end in a panic is left out, since no thread waits for one that goes there.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use redwave_llvm::{BasicBlock, Function, Instruction};

use super::{
    control_flow::{Loops, live_blocks, natural_loops, reachable, returns},
    primitives::{self, Scope},
};

/// A node's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub(crate) u32);

/// One edge out of a basic block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge<'m> {
    pub(crate) from: BasicBlock<'m>,
    /// Which of the block's successors it is.
    pub(crate) index: usize,
    pub(crate) to: NodeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loop {
    pub(crate) header: NodeId,
    /// The node that follows all the loop's basic blocks.
    pub(crate) end: NodeId,
}

struct Node<'m> {
    /// For a loop's end, the loop's header.
    block: BasicBlock<'m>,
    /// The loop that this is the header or the end of.
    cycle: Option<Loop>,
    /// For a loop's end, the loop's exits.
    edges: Vec<Edge<'m>>,
    /// The first collective in the block.
    collective: Option<Instruction<'m>>,
}

/// The graph for the threads of one [`Scope`].
pub(crate) struct Graph<'m> {
    pub(crate) function: Function<'m>,
    pub(crate) scope: Scope,
    nodes: Vec<Node<'m>>,
    ids: HashMap<BasicBlock<'m>, NodeId>,
}

/// What follows when threads take different sides of one branch, until they have all reconverged.
#[derive(Default)]
pub(crate) struct DivergentRegion {
    /// The nodes that some of them reach while others are elsewhere.
    pub(crate) nodes: BTreeSet<NodeId>,
    /// The nodes that they reach by disjoint paths.
    pub(crate) joins: Vec<NodeId>,
}

impl Loop {
    pub(crate) fn contains(self, node: NodeId) -> bool {
        (self.header..=self.end).contains(&node)
    }

    pub(crate) fn nodes(self) -> impl Iterator<Item = NodeId> {
        (self.header.0..=self.end.0).map(NodeId)
    }
}

impl<'m> Graph<'m> {
    /// Gives `None` if a cycle has more than one entry.
    pub(crate) fn new(function: Function<'m>, scope: Scope) -> Option<Self> {
        let blocks = reachable(function.blocks().first().copied(), BasicBlock::successors);
        let first_collective = |block: BasicBlock<'m>| {
            let call = block
                .calls()
                .find(|&call| primitives::collective(call) >= Some(scope))?;
            Some((block, call.instruction()))
        };
        let collectives: HashMap<_, _> =
            (blocks.iter().copied().filter_map(first_collective)).collect();
        let live = live_blocks(function, |block| collectives.contains_key(&block));
        let blocks: Vec<_> = blocks.into_iter().filter(|it| live.contains(it)).collect();
        let loops = natural_loops(function, &blocks.iter().copied().collect())?;

        let mut graph = Self {
            function,
            scope,
            nodes: Vec::new(),
            ids: HashMap::new(),
        };
        graph.add_nodes(&blocks, &loops, &collectives);
        graph.add_edges();
        Some(graph)
    }

    /// Numbers the nodes in topological order.
    ///
    /// Collectives come as late as they can, so that a thread that panics on another path has done
    /// so before the vote. The `ret` comes last of all, so that no thread ends before a vote.
    fn add_nodes(
        &mut self,
        blocks: &[BasicBlock<'m>],
        bodies: &Loops<'m>,
        collectives: &HashMap<BasicBlock<'m>, Instruction<'m>>,
    ) {
        let is_back_edge = |from, to| bodies.get(&to).is_some_and(|body| body.contains(&from));
        let mut waiting: HashMap<BasicBlock<'m>, usize> =
            blocks.iter().map(|&it| (it, 0)).collect();
        for &from in blocks {
            for to in from.successors() {
                if !is_back_edge(from, to) {
                    waiting.entry(to).and_modify(|edges| *edges += 1);
                }
            }
        }
        let lateness = |block: BasicBlock<'m>| {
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

    pub(crate) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The node of a block, unless it can only end in a panic.
    pub(crate) fn id(&self, block: BasicBlock<'m>) -> Option<NodeId> {
        self.ids.get(&block).copied()
    }

    /// The block that an edge to the node branches to.
    pub(crate) fn block(&self, node: NodeId) -> BasicBlock<'m> {
        self.node(node).block
    }

    /// The edges as they were when the graph was made.
    pub(crate) fn edges(&self, node: NodeId) -> &[Edge<'m>] {
        &self.node(node).edges
    }

    pub(crate) fn loops(&self) -> impl Iterator<Item = Loop> {
        self.ids().filter_map(|node| self.ended_loop(node))
    }

    /// The loop that the node is the header or the end of.
    pub(crate) fn bounded_loop(&self, node: NodeId) -> Option<Loop> {
        self.node(node).cycle
    }

    pub(crate) fn ended_loop(&self, node: NodeId) -> Option<Loop> {
        self.bounded_loop(node).filter(|cycle| cycle.end == node)
    }

    /// The first collective in the node's own block.
    pub(crate) fn collective(&self, node: NodeId) -> Option<Instruction<'m>> {
        self.node(node).collective
    }

    /// The first collective in the node, or in the loop that it is the header or the end of.
    pub(crate) fn collective_ahead(&self, node: NodeId) -> Option<Instruction<'m>> {
        match self.bounded_loop(node) {
            Some(cycle) => cycle.nodes().find_map(|node| self.collective(node)),
            None => self.collective(node),
        }
    }

    /// Whether it matters that the scope's threads reach the node together.
    pub(crate) fn needs_all(&self, node: NodeId) -> bool {
        self.collective_ahead(node).is_some()
    }

    /// Whether the node is a basic block with more than one successor in this graph.
    pub(crate) fn is_branch(&self, node: NodeId) -> bool {
        let edges = self.edges(node);
        self.ended_loop(node).is_none() && edges.iter().any(|edge| edge.to != edges[0].to)
    }

    /// Follows the sides of a branch forwards, each under a label of its own. Where two labels meet is a join.
    pub(crate) fn divergent_region(&self, branch: NodeId) -> DivergentRegion {
        // Threads that have returned, or that loop for ever, stay apart from all others.
        const NOWHERE: NodeId = NodeId(u32::MAX);

        let mut pending: BTreeMap<NodeId, BTreeSet<(NodeId, NodeId)>> = (self.edges(branch).iter())
            .map(|edge| (edge.to, BTreeSet::from([(branch, edge.to)])))
            .collect();
        let mut region = DivergentRegion::default();
        while let Some((node, mut labels)) = pending.pop_first().filter(|it| it.0 != NOWHERE) {
            if labels.len() > 1 {
                region.joins.push(node);
                labels = BTreeSet::from([(node, node)]);
            }
            if pending.is_empty() {
                break;
            }
            region.nodes.insert(node);
            let edges = self.edges(node);
            for next in
                (edges.iter().map(|edge| edge.to)).chain(edges.is_empty().then_some(NOWHERE))
            {
                pending.entry(next).or_default().extend(&labels);
            }
        }
        region
    }
}
