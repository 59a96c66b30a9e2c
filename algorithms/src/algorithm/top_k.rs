//! The greatest `k` elements, by radix selection.
//!
//! A pass for each byte of the key, from the most significant, counts the digits of the elements
//! that are still in question. That fixes one more digit of the `k`th key. A last pass keeps the
//! elements that beat that key and the first of those that tie with it, which are then sorted.
//!
//! Keys are flipped here, so that the best has the least bits.

use redwave_device::prelude::*;

use super::{
    histogram::{self, Counters, MOST_COUNTERS},
    select::compact,
};
use crate::{
    Bits, Key,
    declare::Function,
    key::BitsOf,
    look_back::{self, LookBack},
    rank::DIGITS,
    tile::put,
};

/// Writes the elements with the greatest [`Key`](crate::Key)s to `greatest`, best first, and their
/// indices to `indices`. The outputs' length is the `k`, which may be up to the input's. Of equal
/// keys the earlier come first. A [`Reverse`](core::cmp::Reverse) key gives the least.
///
/// | Declaration | Method |
/// |---|---|
/// | `top_k!(name = T)` | `name(stream, input, greatest, indices)` |
/// | `top_k!(name = \|x: T\| -> K { … })` | The same |
#[macro_export]
macro_rules! top_k {
    (@ $head:tt [$T:ty] -> $K:ty;) => {
        use $crate::algorithm::merge_sort as __sort;
        $crate::__method! { $head
            top_k::run(
                input: impl $crate::__private::Read<$T>,
                greatest: impl $crate::__private::DeviceWrite<$T>,
                indices: impl $crate::__private::DeviceWrite<u32>
            )
            {
                count: __file::CountInQuestion<$T, __Function>,
                keep: __file::KeepBest<$T, __Function, { $crate::algorithm::select::items::<$T>() }>,
                tiles: __sort::SortTiles<
                    $T, u32, __Function, $crate::__private::ByFallingKey, true, false,
                    { __sort::items::<$T, u32>(true) }, { __sort::wides::<$T, u32>(true) }
                >,
                split: __sort::Split<$T, __Function, $crate::__private::ByFallingKey>,
                merge: __sort::MergeTiles<
                    $T, u32, __Function, $crate::__private::ByFallingKey, true,
                    { __sort::items::<$T, u32>(true) }, { __sort::wides::<$T, u32>(true) }
                >,
            }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(top_k $($declaration)*); };
}

/// What is known of the `k`th key.
struct Threshold<B> {
    /// Its bits under `mask`.
    bits: B,
    mask: B,
    /// How many of the elements that have those bits are wanted.
    ties: u32,
    /// Whether that is all of them, so that no more digits are needed.
    is_settled: bool,
}

impl<B: Bits> Threshold<B> {
    /// Each block works this out from the earlier passes' counts, which saves a launch for each pass.
    fn new(k: u32, counts: &[u32]) -> Self {
        let mut known = Self {
            bits: 0.into(),
            mask: 0.into(),
            ties: k,
            is_settled: false,
        };
        for (pass, counts) in counts.chunks_exact(DIGITS).enumerate() {
            let count = counts.get(thread::index()).copied().unwrap_or(0);
            let scan = block::scan(count, Sum);
            let is_mine = scan.exclusive < known.ties && known.ties <= scan.inclusive;
            let own = if is_mine {
                [thread::index() as u32, scan.exclusive, count]
            } else {
                [0; 3]
            };
            let [digit, better, count] = block::reduce(own, Max);
            let shift = 8 * place::<B>(pass);
            known.bits = known.bits | B::from(digit as u8) << shift;
            known.mask = known.mask | B::from(u8::MAX) << shift;
            known.ties -= better;
            known.is_settled = known.ties == count;
            if known.is_settled {
                break;
            }
        }
        known
    }
}

/// The place of the digit that a pass counts.
fn place<B>(pass: usize) -> u32 {
    (size_of::<B>() - 1 - pass % size_of::<B>()) as u32
}

/// Adds to `counts` the digits of the pass after those of `earlier_counts`.
#[kernel(block = histogram::THREADS, template)]
pub fn count_in_question<T: Pod, F: Function<(T,), Output: Key>>(
    function: F,
    input: &[T],
    k: u32,
    earlier_counts: &[u32],
    counts: Atomics<u32>,
    counters: Shared<[u32; MOST_COUNTERS]>,
) {
    let known = Threshold::<BitsOf<F, T>>::new(k, earlier_counts);
    if known.is_settled {
        return;
    }
    let (counters, place) = (
        Counters::new(counters, DIGITS),
        place::<BitsOf<F, T>>(earlier_counts.len() / DIGITS),
    );
    histogram::for_each::<T, true>(input, |element| {
        let bits = !function.call((element,)).bits();
        if bits & known.mask == known.bits {
            counters.add_byte(bits.digit(place));
        }
    });
    counters.report(|digit, count| {
        counts[digit].fetch_add(count);
    });
}

/// Writes the wanted elements and their indices: first all that beat the threshold, and then the ties.
#[kernel(block = look_back::THREADS, template)]
pub fn keep_best<T: Pod, F: Function<(T,), Output: Key>, const K: usize>(
    function: F,
    input: &[T],
    counts: &[u32],
    greatest: Output<T, Scatter>,
    indices: Output<u32, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[[u32; 2]; 1]>,
) {
    let k = greatest.len() as u32;
    let known = Threshold::<BitsOf<F, T>>::new(k, counts);
    compact::<T, 2, K>(
        input,
        LookBack { cells, slot },
        |_, element| {
            let bits = !function.call((element,)).bits() & known.mask;
            [bits < known.bits, bits == known.bits]
        },
        |index, element, [is_better, is_tied], [better, tied]| {
            if is_better | (is_tied & (tied < known.ties)) {
                let position = if is_better {
                    better
                } else {
                    k - known.ties + tied
                };
                put(true, greatest.cells(), position, element);
                put(true, indices.cells(), position, index);
            }
        },
    );
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{DeviceWrite, Read},
    };
    use redwave_device::relay::cells_per_tile;

    use super::*;
    use crate::{
        Result,
        algorithm::merge_sort::{MergeTiles, SortTiles, Sorter, Split},
        error::{check_at_most, check_countable, check_length},
        key::ByFallingKey,
        launch,
    };

    type Kernels<T, F, const K: usize, const N: usize, const WIDES: usize> = (
        CountInQuestion<T, F>,
        KeepBest<T, F, K>,
        SortTiles<T, u32, F, ByFallingKey, true, false, N, WIDES>,
        Split<T, F, ByFallingKey>,
        MergeTiles<T, u32, F, ByFallingKey, true, N, WIDES>,
    );

    pub fn run<
        T: Pod,
        F: Function<(T,), Output: Key>,
        const K: usize,
        const N: usize,
        const WIDES: usize,
    >(
        (count, keep, sort_tiles, split, merge): &Kernels<T, F, K, N, WIDES>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        mut greatest: impl DeviceWrite<T>,
        mut indices: impl DeviceWrite<u32>,
    ) -> Result {
        let (len, k, passes) = (input.len(), greatest.len(), size_of::<BitsOf<F, T>>());
        check_countable("input", len)?;
        check_at_most("greatest", k, len)?;
        check_length("indices", indices.len(), k)?;
        if k == 0 {
            return Ok(());
        }
        // One buffer is zeroed in one launch.
        let tiles = len.div_ceil(look_back::THREADS * K);
        let cell_count = tiles * cells_per_tile::<[u32; 2]>();
        let mut zeros = stream.scratch::<u64>(cell_count + passes * DIGITS / 2)?;
        let (cells, counts) = zeros.split_at_mut(cell_count)?;
        let mut counts = counts.cast()?;

        for pass in 0..passes {
            let (earlier, own) = counts.view_mut().split_at(pass * DIGITS)?;
            count.launch(
                stream,
                histogram::grid(stream, len),
                function,
                &input,
                k as u32,
                earlier,
                own,
            )?;
        }
        keep.launch(
            stream,
            Grid::blocks(tiles),
            function,
            input,
            counts,
            &mut greatest,
            &mut indices,
            cells,
        )?;
        Sorter(sort_tiles, split, merge).sort(
            stream,
            function,
            greatest,
            indices,
            &launch::nothing(stream)?,
        )
    }
}
