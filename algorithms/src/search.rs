//! Searching sorted data, alone or as a wave.

use redwave_device::wave;

/// A search for the first index at which a predicate is false, as by `partition_point`. Each step
/// probes evenly spaced indices.
pub(crate) struct Search<P> {
    /// The answer is in `low..=high`.
    pub(crate) low: u32,
    pub(crate) high: u32,
    pub(crate) is_before: P,
}

/// The search for how many of the first `count` items in the stable merger of two sorted runs come
/// from the left one. `passes(j, i)` says whether the right run's item `j` comes before the left's `i`.
pub(crate) fn merge_path(
    [left, right]: [u32; 2],
    count: u32,
    passes: impl Fn(u32, u32) -> bool,
) -> Search<impl Fn(u32) -> bool> {
    Search {
        low: count.saturating_sub(right),
        high: count.min(left),
        is_before: move |taken: u32| !passes(count - 1 - taken, taken),
    }
}

impl<P: Fn(u32) -> bool> Search<P> {
    /// With one probe it is a binary search. More probes mean fewer waits for memory.
    pub(crate) fn alone<const PROBES: u32>(self) -> u32 {
        self.narrow(PROBES, |search, step| {
            (0..PROBES)
                .map(|number| u32::from(search.probe(number, step)))
                .sum()
        })
    }

    /// The same for a whole wave, with a probe for each lane.
    pub(crate) fn with_wave(self) -> u32 {
        self.narrow(wave::size() as u32, |search, step| {
            wave::ballot(search.probe(wave::lane() as u32, step)).count_ones()
        })
    }

    /// `count` gives the number of probes that lie before the answer.
    fn narrow(mut self, probes: u32, count: impl Fn(&Self, u32) -> u32) -> u32 {
        while self.low < self.high {
            let step = (self.high - self.low - 1) / (probes + 1) + 1;
            let before = count(&self, step);
            self.low += before * step;
            if before < probes {
                self.high = self.low + (self.high - self.low).min(step - 1);
            }
        }
        self.low
    }

    fn probe(&self, number: u32, step: u32) -> bool {
        let (offset, last) = ((number + 1) * step - 1, self.high - self.low - 1);
        // A probe beyond the range reads its last item, so that no branch comes between the loads.
        let is_inside = (number == 0) | (offset <= last);
        is_inside & (self.is_before)(self.low + if is_inside { offset } else { last })
    }
}
