//! Which bytes of an allocation an operation touches.

use std::ops::Range;

/// The bytes `start..end`, less the last `gap` of every `pitch` if it has rows with other elements between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
    gap: usize,
    pitch: usize,
}

impl Span {
    #[inline]
    pub(super) fn linear(start: usize, bytes: usize) -> Self {
        Self {
            start,
            end: start + bytes,
            gap: 0,
            pitch: 0,
        }
    }

    #[inline]
    pub(super) fn rows(start: usize, width: usize, height: usize, pitch: usize) -> Self {
        match (height, pitch - width) {
            (0..=1, _) | (_, 0) => Self::linear(start, width * height),
            (_, gap) => Self {
                start,
                end: start + height * pitch - gap,
                gap,
                pitch,
            },
        }
    }

    /// From its first byte to its last.
    #[inline]
    pub(super) fn hull(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub(super) fn has_gaps(&self) -> bool {
        self.gap != 0
    }

    /// Its runs of bytes within `range`, in order.
    fn runs_in(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (start, end) = (range.start.max(self.start), range.end.min(self.end));
        let pitch = match self.has_gaps() {
            true => self.pitch,
            false => self.hull().len().max(1),
        };
        let width = pitch - self.gap;
        (start - (start - self.start) % pitch..end)
            .step_by(pitch)
            .map(move |row| row.max(start)..(row + width).min(end))
            .filter(|run| !run.is_empty())
    }

    #[inline]
    pub(super) fn overlaps(&self, range: &Range<usize>) -> bool {
        self.start.max(range.start) < self.end.min(range.end)
            && (!self.has_gaps() || self.runs_in(range.clone()).next().is_some())
    }

    /// The runs of `range` that it leaves out, in order.
    pub(super) fn outside(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = range.start;
        (self.runs_in(range.clone()))
            .chain(std::iter::once(range.end..range.end))
            .map(move |run| std::mem::replace(&mut start, run.end)..run.start)
            .filter(|run| !run.is_empty())
    }

    /// Whether `others` surely have all its bytes between them.
    pub(crate) fn is_covered_by(&self, others: &[Self]) -> bool {
        let mut rest = Vec::from([self.hull()]);
        for other in others.iter().filter(|other| !other.has_gaps()) {
            if rest.iter().any(|run| other.overlaps(run)) {
                rest = (rest.into_iter().flat_map(|run| other.outside(run))).collect();
            }
        }
        rest.is_empty() || others.contains(self)
    }
}

#[cfg(test)]
mod tests {
    use super::Span;

    #[test]
    fn overlap_and_difference_agree_with_sets_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let (start, width, height) = (random.usize(..9), random.usize(..5), random.usize(..5));
            let pitch = width + random.usize(..4);
            let span = Span::rows(start, width, height, pitch);
            let has = |byte: &usize| {
                let mut rows = (0..height).map(|row| start + row * pitch);
                rows.any(|row| (row..row + width).contains(byte))
            };
            let first = random.usize(..40);
            let range = first..first + random.usize(..20);
            let outside: Vec<_> = span.outside(range.clone()).flatten().collect();
            assert_eq!(outside, Vec::from_iter(range.clone().filter(|b| !has(b))));
            assert_eq!(span.overlaps(&range), outside.len() < range.len());
        }
    }
}
