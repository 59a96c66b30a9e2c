//! Which elements a block has, when it sorts a tile and in each pass.

use core::ops::Range;

use redwave_device::prelude::*;

use super::THREADS;
use crate::search::{Search, merge_path};

/// Where a slice's tiles start.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tiling {
    len: u32,
    /// The distance between nominal edges, and how far one may move back. A block can hold their sum.
    step: u32,
    slack: u32,
}

impl Tiling {
    pub(super) fn new(len: usize, items: usize, by_segment: bool) -> Self {
        let (len, most) = (len as u32, (THREADS * items) as u32);
        let slack = if by_segment { most / 16 } else { 0 };
        Self {
            len,
            step: most - slack,
            slack,
        }
    }

    pub(super) fn tiles(self) -> u32 {
        self.len.div_ceil(self.step)
    }

    pub(super) fn nominal_edge(self, tile: u32) -> u32 {
        tile.saturating_mul(self.step).min(self.len)
    }

    /// Where a tile starts, given the segment at its nominal edge.
    pub(super) fn edge(self, tile: u32, segment: Option<[u32; 2]>) -> u32 {
        let nominal = self.nominal_edge(tile);
        match segment {
            Some([start, _]) if start <= nominal && nominal - start <= self.slack => start,
            _ => nominal,
        }
    }
}

/// A pass, which merges runs of `1 << level` tiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    pub(super) tiling: Tiling,
    pub(super) level: u32,
}

/// One tile's part in a pass.
pub(super) struct Merger {
    /// The sorted runs are `start..middle` and `middle..end`.
    pub(super) start: u32,
    pub(super) middle: u32,
    pub(super) end: u32,
    /// What the tile has of their merger.
    pub(super) indices: Range<u32>,
}

impl Pass {
    /// Whether neither this pass nor the one before has anything to merge. With segments,
    /// `busy_levels` is one word with a bit for each level that has.
    pub(super) fn is_idle(self, busy_levels: &[u32]) -> bool {
        busy_levels
            .first()
            .is_some_and(|levels| levels << 1 >> self.level & 0b11 == 0)
    }

    /// What the pass before has changed of a tile, unless this one writes all of that in `indices`.
    pub(super) fn stale(
        self,
        tile: u32,
        first_segments: &[[u32; 2]],
        indices: &Range<u32>,
    ) -> Range<u32> {
        let Some(level) = self
            .level
            .checked_sub(1)
            .filter(|_| !first_segments.is_empty())
        else {
            return 0..0;
        };
        let changed = Self { level, ..self }.merger(tile, first_segments).indices;
        if indices.start <= changed.start && changed.end <= indices.end {
            0..0
        } else {
            changed
        }
    }

    /// `first_segments` is empty unless there are segments.
    pub(super) fn merger(self, tile: u32, first_segments: &[[u32; 2]]) -> Merger {
        let index_of = |tile: u32| {
            self.tiling
                .edge(tile, first_segments.get(tile as usize).copied())
        };
        let (first, tiles) = (tile & !((2 << self.level) - 1), 1 << self.level);
        let [mut start, middle, mut end] = [first, first + tiles, first + 2 * tiles].map(index_of);
        if !first_segments.is_empty() {
            (start, end) = match first_segments.get((first + tiles) as usize) {
                Some(&[from, to]) if from < middle => (from.max(start), to.min(end).max(middle)),
                _ => (middle, middle),
            };
        }
        Merger {
            start,
            middle,
            end,
            indices: index_of(tile).max(start)..index_of(tile + 1).min(end),
        }
    }
}

impl Merger {
    /// The search for how many elements of the left run come before `index` in the result.
    pub(super) fn path<T>(
        &self,
        index: u32,
        key: impl Fn(usize) -> T,
        less: impl Fn(T, T) -> bool,
    ) -> Search<impl Fn(u32) -> bool> {
        let &Self {
            start, middle, end, ..
        } = self;
        merge_path(
            [middle - start, end - middle],
            index - start,
            move |right, left| less(key((middle + right) as usize), key((start + left) as usize)),
        )
    }
}

/// Has one wave work out `find(0)` and another `find(1)`, and gives every thread both.
pub(super) fn for_both_edges(find: impl FnOnce(u32) -> u32) -> [u32; 2] {
    let mut found = [0; 2];
    if wave::index() < 2 {
        let own = find(wave::index() as u32);
        found = if wave::index() == 0 {
            [own, 0]
        } else {
            [0, own]
        };
    }
    block::scan_waves(found, Max).total
}
