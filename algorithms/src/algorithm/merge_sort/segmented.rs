//! Finding the segments of a block's tile.

use core::ops::Range;

use redwave_device::prelude::*;

use super::{
    THREADS,
    tiling::{Tiling, for_both_edges},
};
use crate::{
    block_sort::{Segments, Whole},
    search::Search,
};

/// The segments at a tile's two nominal edges.
pub(super) struct Edges<'a> {
    offsets: &'a [u32],
    /// How many offsets lie at or before each edge.
    passed: [u32; 2],
}

impl<'a> Edges<'a> {
    pub(super) fn find(offsets: &'a [u32], tiling: Tiling, tile: u32) -> Self {
        let passed = for_both_edges(|edge| {
            search(
                offsets,
                0..offsets.len() as u32,
                tiling.nominal_edge(tile + edge),
            )
            .with_wave()
        });
        Self { offsets, passed }
    }

    /// The start and end of the segment at the first edge or the second.
    pub(super) fn segment(&self, edge: usize) -> [u32; 2] {
        self.ending_at(self.passed[edge])
    }

    /// Tells each thread the segments of the tile at `indices`, of which it has `n` elements. It has a barrier.
    pub(super) fn share<'id>(
        &self,
        indices: &Range<u32>,
        n: usize,
        of_threads: Shared<'id, [[u16; 2]; THREADS]>,
    ) -> InTile<'id> {
        let (first, len) = (
            indices.start + (thread::index() * n) as u32,
            indices.end - indices.start,
        );
        // A tile whose edge has moved back starts with that segment, so earlier offsets do not matter.
        let passed = search(self.offsets, self.passed[0]..self.passed[1], first).alone::<1>();
        let in_tile = self
            .ending_at(passed)
            .map(|index| index.saturating_sub(indices.start).min(len) as u16);
        let broken = self.offsets[passed as usize..]
            .iter()
            .map(|head| head.wrapping_sub(first + 1));
        InTile {
            links: (broken.take_while(|&link| link < n as u32 - 1))
                .fold(Whole(len).links(n), |links, link| links & !(1 << link)),
            of_threads: block::sync(of_threads.fill(|_| in_tile)),
        }
    }

    /// The start and end of the segment that ends at this offset.
    fn ending_at(&self, index: u32) -> [u32; 2] {
        let offset = |index: u32| {
            self.offsets
                .get(index as usize)
                .copied()
                .unwrap_or(u32::MAX)
        };
        [offset(index.wrapping_sub(1)), offset(index)]
    }
}

/// The search for how many offsets lie at or before `index`, which is known to be in `within` or its end.
fn search(offsets: &[u32], within: Range<u32>, index: u32) -> Search<impl Fn(u32) -> bool> {
    Search {
        low: within.start,
        high: within.end,
        is_before: move |at: u32| offsets[at as usize] <= index,
    }
}

/// The segments of a tile.
pub(super) struct InTile<'id> {
    links: u32,
    of_threads: Shared<'id, [[u16; 2]; THREADS], redwave_device::shared::Read>,
}

impl Segments for InTile<'_> {
    fn links(&self, _: usize) -> u32 {
        self.links
    }

    fn at_thread(&self, thread: u32) -> Range<u32> {
        let [start, end] = self.of_threads[thread as usize % THREADS];
        start.into()..end.into()
    }
}
