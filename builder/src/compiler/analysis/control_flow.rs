//! A function's control-flow graph of basic blocks: reachability, predecessors and loops.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
};

use redwave_llvm::{BasicBlock, Function, Opcode};

/// The blocks, or other nodes, that `starts` lead to through `neighbours`, themselves included, in a fixed order.
pub(crate) fn reachable<T: Copy + Eq + Hash>(
    starts: impl IntoIterator<Item = T>,
    neighbours: impl Fn(T) -> Vec<T>,
) -> Vec<T> {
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

/// The blocks that branch to each block.
pub(crate) struct Predecessors<'m>(HashMap<BasicBlock<'m>, Vec<BasicBlock<'m>>>);

impl<'m> Predecessors<'m> {
    pub(crate) fn new(function: Function<'m>) -> Self {
        Self::among(&function.blocks())
    }

    pub(crate) fn among(blocks: &[BasicBlock<'m>]) -> Self {
        let mut predecessors: HashMap<_, Vec<_>> = HashMap::new();
        for &block in blocks {
            for successor in block.successors() {
                predecessors.entry(successor).or_default().push(block);
            }
        }
        Self(predecessors)
    }

    /// A block is listed once for each of its edges.
    pub(crate) fn of(&self, block: BasicBlock<'m>) -> &[BasicBlock<'m>] {
        self.0.get(&block).map_or(&[], Vec::as_slice)
    }
}

pub(crate) fn returns(block: BasicBlock<'_>) -> bool {
    (block.terminator()).is_some_and(|end| end.opcode() == Opcode::Ret)
}

/// The blocks from which a thread can still return, or reach a block that `matters`. From any other
/// it can only panic or loop for ever.
pub(crate) fn live_blocks<'m>(
    function: Function<'m>,
    matters: impl Fn(BasicBlock<'m>) -> bool,
) -> HashSet<BasicBlock<'m>> {
    let predecessors = Predecessors::new(function);
    let goals = (function.blocks().into_iter()).filter(|&it| returns(it) || matters(it));
    HashSet::from_iter(reachable(goals, |block| predecessors.of(block).to_vec()))
}

pub(crate) fn is_in_cycle(block: BasicBlock<'_>) -> bool {
    reachable(block.successors(), BasicBlock::successors).contains(&block)
}

/// The edges that close a cycle: those that a depth-first search finds to lead to a block on its path.
pub(crate) fn back_edges(function: Function<'_>) -> HashSet<(BasicBlock<'_>, BasicBlock<'_>)> {
    back_edges_from(vec![function.blocks()[0]], BasicBlock::successors)
}

/// The same in any graph, searched from each of `starts` in turn.
pub(crate) fn back_edges_from<T: Copy + Eq + Hash>(
    starts: Vec<T>,
    neighbours: impl Fn(T) -> Vec<T>,
) -> HashSet<(T, T)> {
    let mut path = vec![(None, Vec::from_iter(starts.into_iter().rev()))];
    let (mut seen, mut on_path, mut edges) = (HashSet::new(), HashSet::new(), HashSet::new());
    while let Some((from, successors)) = path.last_mut() {
        let from = *from;
        match successors.pop() {
            Some(to) if seen.insert(to) => {
                on_path.insert(Some(to));
                path.push((Some(to), neighbours(to)));
            }
            Some(to) => edges.extend(from.zip(on_path.contains(&Some(to)).then_some(to))),
            None => {
                on_path.remove(&from);
                path.pop();
            }
        }
    }
    edges
}

/// The blocks of each loop, by its header.
pub(crate) type Loops<'m> = HashMap<BasicBlock<'m>, HashSet<BasicBlock<'m>>>;

/// The loops among the `included` blocks, or `None` if one of their cycles has more than one entry.
pub(crate) fn natural_loops<'m>(
    function: Function<'m>,
    included: &HashSet<BasicBlock<'m>>,
) -> Option<Loops<'m>> {
    let (predecessors, entry) = (Predecessors::new(function), function.blocks()[0]);
    let mut latches: HashMap<_, Vec<_>> = HashMap::new();
    for (latch, header) in back_edges(function) {
        if included.contains(&header) {
            latches.entry(header).or_default().push(latch);
        }
    }
    let body = |(header, latches)| {
        let body = HashSet::from_iter(reachable(latches, |block| {
            let earlier = predecessors.of(block).iter().copied();
            earlier
                .filter(|it| block != header && included.contains(it))
                .collect()
        }));
        // Going backwards from a latch, only a second entry leads past the header.
        (!body.contains(&entry)).then_some((header, body))
    };
    latches.into_iter().map(body).collect()
}
