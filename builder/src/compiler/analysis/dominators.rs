//! Which basic blocks lie on every path to which others.

use std::collections::{HashMap, HashSet};

use redwave_llvm::{BasicBlock, Function};

use super::control_flow::Predecessors;

/// The dominator tree of the blocks that can be reached, by the method of Cooper, Harvey and Kennedy.
pub(crate) struct Dominators<'m> {
    order: Vec<BasicBlock<'m>>,
    places: HashMap<BasicBlock<'m>, usize>,
    /// The place of each block's immediate dominator. The entry has its own.
    parents: Vec<usize>,
}

impl<'m> Dominators<'m> {
    pub(crate) fn new(function: Function<'m>, predecessors: &Predecessors<'m>) -> Self {
        let order = reverse_postorder(function);
        let places: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let mut parents = vec![None; order.len()];
        parents[0] = Some(0);
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for (place, &block) in order.iter().enumerate().skip(1) {
                let common = |mut a: usize, mut b: usize| {
                    while a != b {
                        let later = if a > b { &mut a } else { &mut b };
                        *later = parents[*later].unwrap_or(0);
                    }
                    a
                };
                let earlier = predecessors.of(block).iter();
                let earlier = earlier.filter_map(|block| places.get(block).copied());
                let parent = earlier.filter(|&it| parents[it].is_some()).reduce(common);
                is_changing |= std::mem::replace(&mut parents[place], parent) != parent;
            }
        }
        let parents = parents.into_iter().map(|it| it.unwrap_or(0)).collect();
        Self {
            order,
            places,
            parents,
        }
    }

    /// The blocks in reverse postorder, in which each comes after all that dominate it.
    pub(crate) fn blocks(&self) -> &[BasicBlock<'m>] {
        &self.order
    }

    /// Its index in [`blocks`](Self::blocks).
    pub(crate) fn place(&self, block: BasicBlock<'m>) -> Option<usize> {
        self.places.get(&block).copied()
    }

    /// The nearest block that dominates this one, apart from itself.
    pub(crate) fn immediate(&self, block: BasicBlock<'m>) -> Option<BasicBlock<'m>> {
        let place = self.places.get(&block).filter(|&&place| place > 0)?;
        Some(self.order[self.parents[*place]])
    }

    /// Whether every path to `later` passes `earlier`. A block dominates itself.
    pub(crate) fn dominates(&self, earlier: BasicBlock<'m>, later: BasicBlock<'m>) -> bool {
        let [Some(&earlier), Some(&(mut later))] = [earlier, later].map(|it| self.places.get(&it))
        else {
            return false;
        };
        while later > earlier {
            later = self.parents[later];
        }
        later == earlier
    }
}

fn reverse_postorder(function: Function<'_>) -> Vec<BasicBlock<'_>> {
    let entry = function.blocks()[0];
    let (mut path, mut seen) = (vec![(entry, entry.successors())], HashSet::from([entry]));
    let mut order = Vec::new();
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
