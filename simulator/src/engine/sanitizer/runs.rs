//! Splits an access into runs of evenly spaced lanes, and those into lines.

use std::ops::Range;

use crate::engine::row::{Addresses, LANES};
use crate::memory::{LINE, ones};

/// Neighbouring lanes of a bank, whose `size` bytes are `stride` apart or all the same.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) lanes: Range<usize>,
    pub(super) address: u64,
    pub(super) stride: u64,
    pub(super) size: u64,
}

/// The runs of `size` bytes at `skip` from each active lane's address.
pub(super) fn runs(
    addresses: &Addresses,
    mut active: u32,
    skip: u64,
    size: u64,
) -> impl Iterator<Item = Run> {
    std::iter::from_fn(move || {
        let first = (active != 0).then(|| active.trailing_zeros() as usize)?;
        let limit = first + (active >> first).trailing_ones() as usize;
        let gap = |lane: usize| addresses[lane % LANES].wrapping_sub(addresses[lane - 1]);
        let (mut stride, mut end) = (gap(first + 1), first + 1);
        if stride != 0 && !(size..=LINE).contains(&stride) {
            stride = size;
        }
        while end < limit && gap(end) == stride {
            end += 1;
        }
        active &= !ones(end as u64) as u32;
        Some(Run {
            lanes: first..end,
            address: addresses[first] + skip,
            stride,
            size,
        })
    })
}

impl Run {
    /// The address of each line that it touches, and a bit for each byte that it touches there.
    pub(super) fn lines(&self) -> impl Iterator<Item = (u64, u64)> {
        let end = self.address + (self.lanes.len() as u64 - 1) * self.stride + self.size;
        (self.address / LINE..end.div_ceil(LINE)).map(move |number| {
            let line = number * LINE;
            let clip = |start: u64, end: u64| {
                let (start, end) = (start.max(line), end.min(line + LINE));
                match end.saturating_sub(start) {
                    0 => 0,
                    len => ones(len) << (start - line),
                }
            };
            if self.stride <= self.size {
                return (line, clip(self.address, end));
            }
            let first =
                self.address + line.saturating_sub(self.address) / self.stride * self.stride;
            let starts = (first..end.min(line + LINE)).step_by(self.stride as usize);
            let bytes = starts.fold(0, |bytes, start| bytes | clip(start, start + self.size));
            (line, bytes)
        })
    }

    /// The lanes that touch the byte at `address`.
    pub(super) fn lanes_at(&self, address: u64) -> Range<usize> {
        match (address - self.address).checked_div(self.stride) {
            Some(index) => self.lanes.start + index as usize..self.lanes.start + index as usize + 1,
            None => self.lanes.clone(),
        }
    }
}
