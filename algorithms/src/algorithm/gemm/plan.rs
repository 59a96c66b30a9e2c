//! Choosing a product's kernel, and into how many parts its sum is cut.
//!
//! The choice depends on the device and the shapes alone, so it is the same on every run.

use super::{LARGE, MEDIUM, SMALL, thin};

/// The steps of a part are a multiple of this, which is the depth of the deepest panel.
const ROUND: usize = 64;
const MOST_PARTS: usize = 64;

pub(super) struct Problem {
    pub(super) matrices: usize,
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) depth: usize,
    pub(super) is_half: bool,
    pub(super) multiprocessors: usize,
    /// The height of the large tile, on a device that it suits.
    pub(super) large_height: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// A block's width and height.
    pub(super) tile: (usize, usize),
    pub(super) parts: usize,
    pub(super) part_len: usize,
}

/// A tile's costs in microseconds, fitted to times on an H200. Only their ratios matter.
struct Costs {
    /// How many blocks a multiprocessor holds.
    resident: usize,
    /// A block's start and end.
    fixed: f64,
    /// A round, for each block of a busy multiprocessor, and for a block that is alone.
    round: f64,
    lone_round: f64,
    /// How much longer a round takes where rows do not start lines of the cache.
    ragged: f64,
}

impl Problem {
    fn element_bytes(&self) -> usize {
        if self.is_half { 2 } else { 4 }
    }

    /// Whether [`thin`] is faster than tiles that are mostly empty. The matrix cores make those cheap.
    pub(super) fn is_thin(&self) -> bool {
        let most = match (self.is_half, self.depth) {
            (true, ..=128) | (false, ..=16) => 0,
            (true, _) => 2,
            (false, ..512) => 16,
            (false, _) => 24,
        };
        self.height.min(self.width) <= most
    }

    /// For `rows` by `lines`: the plan, and the logarithm of how many threads lie along the sum.
    pub(super) fn spread(
        &self,
        (rows, lines): (usize, usize),
        rows_are_lines: bool,
    ) -> (Plan, u32) {
        let (steps, height) = (16 / self.element_bytes(), thin::rows(self.element_bytes()));
        let bits_for = |len: usize, each: usize| len.div_ceil(each).next_power_of_two().ilog2();
        let blocks = |bits: u32| {
            self.matrices
                * rows.div_ceil(height)
                * lines.div_ceil((thin::LINES * thin::THREADS) >> bits)
        };
        // Neighbouring threads should read whole lines of the cache. Beyond that, more threads along the sum make more blocks.
        let is_cached = self.matrices * lines * self.depth < 1 << 22;
        let (least, most) = if rows_are_lines {
            (5, 8)
        } else {
            (3, if is_cached { 6 } else { 4 })
        };
        let enough = (least..most)
            .find(|&bits| blocks(bits) >= 2 * self.multiprocessors)
            .unwrap_or(most);
        let bits = enough
            .max(8 - bits_for(lines, thin::LINES).min(8))
            .min(bits_for(self.depth, steps));
        let round = ROUND.max(steps << bits);
        // A second launch takes as long as a few rounds.
        let rounds = self.depth.div_ceil(round);
        let parts = if rounds > 4 {
            (3 * self.multiprocessors / blocks(bits)).clamp(1, MOST_PARTS)
        } else {
            1
        };
        (
            self.cut(
                ((thin::LINES * thin::THREADS) >> bits, height),
                parts,
                round,
            ),
            bits,
        )
    }

    pub(super) fn tiles(&self) -> Plan {
        let splits = |tile| (1..=MOST_PARTS).map(move |parts| self.cut(tile, parts, ROUND));
        let large = self
            .large_height
            .map(|height| self.cut((LARGE, height), 1, ROUND));
        let plans = splits((SMALL, SMALL))
            .chain(splits((MEDIUM, MEDIUM)))
            .chain(large);
        plans
            .min_by(|a, b| self.time(a).total_cmp(&self.time(b)))
            .expect("there are plans")
    }

    fn cut(&self, tile: (usize, usize), parts: usize, round: usize) -> Plan {
        let part_len = self
            .depth
            .div_ceil(parts)
            .next_multiple_of(round)
            .max(round);
        Plan {
            tile,
            parts: self.depth.div_ceil(part_len).max(1),
            part_len,
        }
    }

    fn time(
        &self,
        &Plan {
            tile: (width, height),
            parts,
            part_len,
        }: &Plan,
    ) -> f64 {
        let costs = |resident, fixed, round, lone_round, ragged| Costs {
            resident,
            fixed,
            round,
            lone_round,
            ragged,
        };
        let costs = match (self.is_half, width) {
            (true, SMALL) => costs(2, 0.85, 0.15, 0.24, 1.5),
            (true, MEDIUM) => costs(2, 1.6, 0.42, 0.59, 1.17),
            (true, _) => costs(1, 2.6, 0.7 * height as f64 / 128.0, 0.7, 1.16),
            (false, SMALL) => costs(4, 0.2, 1.8, 2.4, 1.0),
            (false, _) => costs(2, 0.6, 5.7, 6.3, 1.0),
        };
        let blocks =
            self.matrices * parts * self.width.div_ceil(width) * self.height.div_ceil(height);
        let load = blocks.div_ceil(self.multiprocessors);
        let round = (load as f64 * costs.round)
            .max(load.div_ceil(costs.resident) as f64 * costs.lone_round);
        let round = if self.depth.is_multiple_of(ROUND) {
            round
        } else {
            round * costs.ragged
        };
        let share = |all: usize| (self.matrices * all) as f64 / self.multiprocessors as f64;
        let reading =
            3.7e-5 * share((self.height + self.width) * self.depth * self.element_bytes());
        let adding = if parts > 1 {
            3.3 + 1.9e-4 * share(parts * self.height * self.width)
        } else {
            0.0
        };
        load as f64 * costs.fixed + (round * (part_len / ROUND) as f64).max(reading) + adding
    }
}
