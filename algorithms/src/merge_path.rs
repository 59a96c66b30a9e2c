//! Finding where a part of the merger of two sorted runs starts in each, without merging them.

use redwave_device::wave;

/// A search for how many of the first `count` items in the stable merger of two runs come from the
/// left one. Each step probes evenly spaced items of that run.
pub(crate) struct MergePath<P> {
    /// The answer is in `low..=high`.
    low: u32,
    high: u32,
    count: u32,
    passes: P,
}

impl<P: Fn(u32, u32) -> bool> MergePath<P> {
    /// `passes(j, i)` says whether the right run's item `j` comes before the left run's item `i`.
    pub(crate) fn new([left, right]: [u32; 2], count: u32, passes: P) -> Self {
        Self {
            low: count.saturating_sub(right),
            high: count.min(left),
            count,
            passes,
        }
    }

    /// With one probe it is a binary search. More probes mean fewer waits for memory.
    pub(crate) fn search<const PROBES: u32>(self) -> u32 {
        self.narrow(PROBES, |path, step| {
            (0..PROBES)
                .map(|probe| u32::from(path.is_taken(probe, step)))
                .sum()
        })
    }

    /// The same for a whole wave, with a probe for each lane.
    pub(crate) fn search_as_wave(self) -> u32 {
        self.narrow(wave::size() as u32, |path, step| {
            wave::ballot(path.is_taken(wave::lane() as u32, step)).count_ones()
        })
    }

    /// `taken` counts the probes that find an item among the first `count`.
    fn narrow(mut self, probes: u32, taken: impl Fn(&Self, u32) -> u32) -> u32 {
        while self.low < self.high {
            let step = (self.high - self.low - 1) / (probes + 1) + 1;
            let taken = taken(&self, step);
            self.low += taken * step;
            if taken < probes {
                self.high = self.low + (self.high - self.low).min(step - 1);
            }
        }
        self.low
    }

    fn is_taken(&self, probe: u32, step: u32) -> bool {
        let (offset, last) = ((probe + 1) * step - 1, self.high - self.low - 1);
        // A probe beyond the range reads its last item, so that no branch comes between the loads.
        let (is_inside, left) = (
            probe == 0 || offset <= last,
            self.low + if probe == 0 { offset } else { offset.min(last) },
        );
        is_inside & !(self.passes)(self.count - 1 - left, left)
    }
}
