//! Histograms.
//!
//! Each block counts in shared memory, where a bin has as many counters as fit, up to one in each
//! bank. A lane then uses only its own bank, so no two lanes wait for each other, whatever the data.

mod sample;

use redwave_device::{prelude::*, shared};

pub use self::sample::{Even, Sample};
use crate::{declare::Function, sweep};

pub(crate) const THREADS: usize = 1024;
pub(crate) const MOST_COUNTERS: usize = 8192;
const BANKS: usize = 32;

/// Cuts `range` into as many equal bins as `counts` has elements, and sets each to the number of
/// [samples](crate::Sample) in its bin. Samples outside the range are not counted, nor are NaNs.
///
/// An integer's bin is exact. A float's is `(x - start) * (bins / (end - start))`, rounded down, in
/// `f32` or for that type in `f64`. For integers, `..` is the whole type.
///
/// | Declaration | Method |
/// |---|---|
/// | `histogram!(name = T)` | `name(stream, input, range, counts)` |
/// | `histogram!(name = \|x: T\| -> S { … })` | The same |
#[macro_export]
macro_rules! histogram {
    (@ $head:tt [$T:ty] -> $S:ty;) => {
        $crate::__method! { $head
            histogram::even(
                input: impl $crate::__private::Read<$T>,
                range: impl ::core::ops::RangeBounds<$S>,
                counts: impl $crate::__private::DeviceWrite<u32>
            )
            { blocks: __file::CountEven<$T, $S, __Function> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(histogram $($declaration)*); };
}

/// Sets `counts[b]` to the number of samples in `edges[b]..edges[b + 1]`. If the edges fall anywhere,
/// the launch panics. A sample may be of any `Pod` type with `PartialOrd`.
///
/// | Declaration | Method |
/// |---|---|
/// | `histogram_by_edges!(name = T)` | `name(stream, input, edges, counts)` |
/// | `histogram_by_edges!(name = \|x: T\| -> S { … })` | The same |
#[macro_export]
macro_rules! histogram_by_edges {
    (@ $head:tt [$T:ty] -> $S:ty;) => {
        $crate::__method! { $head
            histogram::by_edges(
                input: impl $crate::__private::Read<$T>,
                edges: impl $crate::__private::Read<$S>,
                counts: impl $crate::__private::DeviceWrite<u32>
            )
            { blocks: __file::CountByEdges<$T, $S, __Function> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(histogram_by_edges $($declaration)*); };
}

/// A block's counters for up to [`MOST_COUNTERS`] bins.
pub(crate) struct Counters<'id> {
    counters: Shared<'id, [u32; MOST_COUNTERS], shared::Atomic>,
    bins: usize,
    /// How many counters a bin has, which is a power of two.
    copies: u32,
}

impl<'id> Counters<'id> {
    pub(crate) fn new(counters: Shared<'id, [u32; MOST_COUNTERS]>, bins: usize) -> Self {
        Self {
            counters: block::sync(counters.fill(|_| 0).then_atomic()),
            bins,
            copies: (MOST_COUNTERS >> bins.next_power_of_two().ilog2()).clamp(1, BANKS) as u32,
        }
    }

    pub(crate) fn add(&self, bin: u32) {
        self.counters[self.index(bin, 0)].fetch_add(1);
    }

    /// Has one thread call `count` with each bin that is not empty, and its count.
    pub(crate) fn report(self, count: impl Fn(usize, u32)) {
        block::sync(&self.counters);
        for bin in block::stride(self.bins) {
            let total = (0..self.copies)
                .map(|step| self.counters[self.index(bin as u32, step)].load())
                .sum();
            if total > 0 {
                count(bin, total);
            }
        }
    }

    /// The XOR keeps the lanes in different banks at each `step` through a bin's counters.
    fn index(&self, bin: u32, step: u32) -> usize {
        (bin * self.copies + ((thread::index() as u32 & (self.copies - 1)) ^ step)) as usize
            % MOST_COUNTERS
    }
}

#[kernel(block = THREADS, template)]
pub fn count_even<T: Pod, S: Sample, F: Function<(T,), Output = S>>(
    function: F,
    input: &[T],
    first: S,
    last: S,
    even: Even,
    counts: Atomics<u32>,
    counters: Shared<[u32; MOST_COUNTERS]>,
) {
    count(input, counts, counters, |element| {
        let sample = function.call((element,));
        ((first <= sample) & (sample <= last)).then(|| sample.bin(first, even))
    });
}

#[kernel(block = THREADS, template)]
pub fn count_by_edges<T: Pod, S: Pod + PartialOrd, F: Function<(T,), Output = S>>(
    function: F,
    input: &[T],
    edges: &[S],
    counts: Atomics<u32>,
    counters: Shared<[u32; MOST_COUNTERS]>,
) {
    for bin in grid::stride(counts.len()) {
        assert!(
            edges[bin] <= edges[bin + 1],
            "`edges` must not fall, but do after index {bin}"
        );
    }
    let bins = counts.len() as u32;
    count(input, counts, counters, |element| {
        let sample = function.call((element,));
        let bin = (edges.partition_point(|&edge| edge <= sample) as u32).wrapping_sub(1);
        (bin < bins).then_some(bin)
    });
}

/// Adds each element's `bin` to `counts`.
fn count<T: Pod>(
    input: &[T],
    counts: Atomics<u32>,
    counters: Shared<[u32; MOST_COUNTERS]>,
    bin: impl Fn(T) -> Option<u32>,
) {
    let add = |bin: Option<u32>, count: u32| {
        if let Some(total) = bin.and_then(|bin| counts.get(bin as usize)) {
            total.fetch_add(count);
        }
    };
    if const { size_of::<T>() == 1 } {
        // A byte has few values, so they are counted as they are, and each is binned once.
        let counters = Counters::new(counters, 256);
        sweep::for_each::<u8, THREADS>(bytemuck::cast_slice(input), |_, byte| {
            counters.add(byte.into())
        });
        counters.report(|byte, count| add(bin(bytemuck::cast(byte as u8)), count));
    } else if counts.len() <= MOST_COUNTERS {
        let counters = Counters::new(counters, counts.len());
        sweep::for_each::<T, THREADS>(input, |_, element| {
            bin(element).into_iter().for_each(|bin| counters.add(bin))
        });
        counters.report(|bin, count| add(Some(bin as u32), count));
    } else {
        // A thread saves up a run of one bin, or all would wait for each other where most data is alike.
        let (mut latest, mut count) = (None, 0);
        sweep::by_elements::<_, THREADS>((input,), |_, (element,)| {
            let bin = bin(element);
            if bin != latest {
                add(latest, count);
                (latest, count) = (bin, 0);
            }
            count += 1;
        });
        add(latest, count);
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use core::ops::RangeBounds;

    use redwave::{
        Grid, Stream,
        arg::{DeviceWrite, Read},
    };

    use super::*;
    use crate::{
        Error, Result,
        error::{check_at_least, check_at_most, check_countable, check_length},
        launch,
    };

    /// No more blocks than are resident at once, since each has counters to clear and to add up.
    pub(crate) fn grid<T>(stream: &Stream, len: usize) -> Grid {
        Grid::blocks(sweep::blocks::<T>(len, THREADS).min(launch::resident_blocks(stream, THREADS)))
    }

    pub fn even<T: Pod, S: Sample, F: Function<(T,), Output = S>>(
        kernel: &CountEven<T, S, F>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        range: impl RangeBounds<S>,
        mut counts: impl DeviceWrite<u32>,
    ) -> Result {
        check(input.len(), counts.len())?;
        let (first, last, even) = S::cut(
            range.start_bound().cloned(),
            range.end_bound().cloned(),
            counts.len() as u32,
        )
        .ok_or(Error::Range)?;
        stream.fill(&mut counts, 0)?;
        Ok(kernel.launch(
            stream,
            grid::<T>(stream, input.len()),
            function,
            input,
            first,
            last,
            even,
            counts,
        )?)
    }

    pub fn by_edges<T: Pod, S: Pod + PartialOrd, F: Function<(T,), Output = S>>(
        kernel: &CountByEdges<T, S, F>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        edges: impl Read<S>,
        mut counts: impl DeviceWrite<u32>,
    ) -> Result {
        check(input.len(), counts.len())?;
        check_length("edges", edges.len(), counts.len() + 1)?;
        stream.fill(&mut counts, 0)?;
        Ok(kernel.launch(
            stream,
            grid::<T>(stream, input.len()),
            function,
            input,
            edges,
            counts,
        )?)
    }

    fn check(input: usize, counts: usize) -> Result {
        check_at_most("input", input, u32::MAX as usize)?;
        check_at_least("counts", counts, 1)?;
        check_countable("counts", counts)
    }
}
