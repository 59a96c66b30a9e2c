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
/// How many elements of a short input a thread takes.
const ITEMS: usize = 4;
/// With more bins than counters, the input is read once for each window of them, up to so many.
const MOST_WINDOWS: usize = 4;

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

    /// As [`add`](Self::add) where there are 256 bins, in fewer instructions.
    pub(crate) fn add_byte(&self, bin: u8) {
        self.counters.as_chunks::<BANKS>().0[usize::from(bin)][thread::index() % BANKS]
            .fetch_add(1);
    }

    fn add(&self, bin: u32) {
        self.counters[self.index(bin, 0)].fetch_add(1);
    }

    /// Starts again from zero.
    fn clear(&self) {
        block::sync(&self.counters);
        block::stride(MOST_COUNTERS).for_each(|index| self.counters[index].store(0));
        block::sync(&self.counters);
    }

    /// Has one thread call `count` with each bin that is not empty, and its count.
    pub(crate) fn report(&self, count: impl Fn(usize, u32)) {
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
    count::<T, true>(input, counts, counters, |element| {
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
    count::<T, false>(input, counts, counters, |element| {
        let sample = function.call((element,));
        let bin = (edges.partition_point(|&edge| edge <= sample) as u32).wrapping_sub(1);
        (bin < bins).then_some(bin)
    });
}

/// Adds each element's `bin` to `counts`. Wide loads and windows pay only if finding it `IS_QUICK`.
fn count<T: Pod, const IS_QUICK: bool>(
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
    let windows = if IS_QUICK { MOST_WINDOWS } else { 1 };
    if const { size_of::<T>() == 1 } {
        // A byte has few values, so they are counted as they are, and each is binned once.
        let counters = Counters::new(counters, 256);
        for_each::<u8, true>(bytemuck::cast_slice(input), |byte| counters.add_byte(byte));
        counters.report(|byte, count| add(bin(bytemuck::cast(byte as u8)), count));
    } else if counts.len() <= windows * MOST_COUNTERS {
        let counters = Counters::new(counters, counts.len().min(MOST_COUNTERS));
        for first in (0..counts.len() as u32).step_by(MOST_COUNTERS) {
            if first > 0 {
                counters.clear();
            }
            for_each::<T, IS_QUICK>(input, |element| {
                let in_window = bin(element).map_or(u32::MAX, |bin| bin.wrapping_sub(first));
                if in_window < MOST_COUNTERS as u32 {
                    counters.add(in_window);
                }
            });
            counters.report(|bin, count| add(Some(first + bin as u32), count));
        }
    } else {
        // A thread saves up a run of one bin, or all would wait for each other where most data is alike.
        let (mut latest, mut count) = (None, 0);
        for_each::<T, false>(input, |element| {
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

/// A short input is spread over all the threads, where a sweep would give a few of them many elements.
pub(crate) fn for_each<T: Pod, const IS_QUICK: bool>(input: &[T], mut visit: impl FnMut(T)) {
    if IS_QUICK && input.len() > grid::threads() * ITEMS {
        return sweep::for_each::<T, THREADS>(input, |_, element| visit(element));
    }
    // Each element is loaded while the one before is binned.
    let load = |index: usize| input.get(index).copied().unwrap_or(T::zeroed());
    let (mut index, mut next) = (thread::global_index(), load(thread::global_index()));
    while index < input.len() {
        index += grid::threads();
        visit(core::mem::replace(&mut next, load(index)));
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
    pub(crate) fn grid(stream: &Stream, len: usize) -> Grid {
        Grid::blocks(
            len.div_ceil(THREADS * ITEMS)
                .min(launch::resident_blocks(stream, THREADS)),
        )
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
            grid(stream, input.len()),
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
            grid(stream, input.len()),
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
