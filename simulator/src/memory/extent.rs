//! A set of bytes, and what a piece of work did to it.

use std::ops::Range;

use super::Label;

/// Addresses, as ascending ranges with gaps between them.
#[derive(Default)]
pub(crate) struct Extent(Vec<Range<u64>>);

/// How work uses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Read,
    Write,
    /// An atomic update or store.
    Atomic,
    /// An atomic load.
    Poll,
    /// A store that would look the same if it were atomic.
    Unmarked,
}

/// The bytes of one allocation that a piece of work used in one manner.
pub(crate) struct Footprint {
    pub(crate) owner: Label,
    pub(crate) manner: Manner,
    pub(crate) fences: Fences,
    pub(crate) extent: Extent,
}

/// Whether a kernel's accesses can be a part of a hand-off with another kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fences {
    /// They come before a flag that it sets.
    pub(crate) released: bool,
    /// They come after a flag that it acquires, or are that flag's.
    pub(crate) acquired: bool,
}

impl Manner {
    /// Whether the two may use the same bytes at the same time.
    pub(crate) fn can_share_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Poll, with) | (with, Self::Poll) => with != Self::Write,
            _ => self == other && matches!(self, Self::Read | Self::Atomic),
        }
    }
}

impl Extent {
    /// Adds a range that starts no earlier than any other.
    pub(crate) fn push(&mut self, range: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }

    /// The first range that ends after `address`.
    fn reaching(&self, address: u64) -> Option<&Range<u64>> {
        self.0.get(self.0.partition_point(|own| own.end <= address))
    }

    /// The first address that is in both.
    pub(crate) fn first_overlap(&self, other: &Self) -> Option<u64> {
        other.0.iter().find_map(|range| {
            let first = self.reaching(range.start)?.start.max(range.start);
            (first < range.end).then_some(first)
        })
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|range| {
            self.reaching(range.start)
                .is_some_and(|own| own.start <= range.start && range.end <= own.end)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Extent;

    #[test]
    fn overlap_and_cover_agree_with_sets_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let [(first, firsts), (second, seconds)] = [(); 2].map(|()| {
                let (mut extent, mut bytes, mut start) = (Extent::default(), BTreeSet::new(), 0);
                for _ in 0..random.u8(1..5) {
                    start += random.u64(..8);
                    let range = start..start + random.u64(1..6);
                    bytes.extend(range.clone());
                    extent.push(range);
                }
                (extent, bytes)
            });
            let shared = firsts.intersection(&seconds).next().copied();
            assert_eq!(first.first_overlap(&second), shared);
            assert_eq!(first.covers(&second), firsts.is_superset(&seconds));
        }
    }
}
