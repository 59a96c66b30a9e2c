//! Radix sort, a byte at a time, in the manner of Onesweep.
//!
//! One kernel counts the digits of all places. Each pass then reads and writes the elements once:
//! a block sorts its tile in shared memory, and learns by decoupled look-back where its elements of
//! each digit go.

use redwave_device::{prelude::*, relay::Relay, unroll};

use crate::{
    Bits, Key,
    declare::Function,
    exchange::{self, Exchange},
    key::BitsOf,
    rank::{COUNTERS, DIGITS, Ranks},
    sweep,
    tile::{IS_NVIDIA, Wide, checked_size, clamp, put, stripe_start},
};

/// Thread `d` sums the counts of digit `d`, and looks back for it.
const THREADS: usize = DIGITS;

/// Sorts elements in place by a [`Key`](crate::Key), and keeps the order of those with equal keys. A
/// [`Reverse`](core::cmp::Reverse) key sorts into falling order. It takes temporary memory of a little
/// more than the elements' size.
///
/// | Declaration | Method |
/// |---|---|
/// | `radix_sort!(name = T)` | `name(stream, keys)` |
/// | `radix_sort!(name = \|x: T\| -> K { … })` | The same |
/// | Either of those, and then `, V` | `name(stream, keys, values)`, where each value moves with its key |
#[macro_export]
macro_rules! radix_sort {
    (@ $head:tt [$T:ty] -> $K:ty;) => {
        $crate::radix_sort!(@ $head $T, $K, u8, false, keys(keys: impl $crate::__private::DeviceWrite<$T>));
    };
    (@ $head:tt [$T:ty] -> $K:ty; $V:ty) => {
        $crate::radix_sort!(@ $head $T, $K, $V, true, pairs(
            keys: impl $crate::__private::DeviceWrite<$T>,
            values: impl $crate::__private::DeviceWrite<$V>
        ));
    };
    (@ $head:tt $T:ty, $K:ty, $V:ty, $pairs:literal, $run:ident $parameters:tt) => {
        $crate::__method! { $head
            radix_sort::$run $parameters
            {
                count: __file::CountDigits<$T, __Function, { __file::counters::<$K>() }>,
                pass: __file::SortByDigit<
                    $T, $V, __Function, $pairs,
                    { __file::items::<$T, $V>($pairs) }, { __file::wides::<$T, $V>($pairs) }
                >,
            }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(radix_sort $($declaration)*); };
}

/// One for each digit in each place.
pub const fn counters<K: Key>() -> usize {
    size_of::<K::Bits>() * DIGITS
}

/// How many elements a thread has: on AMD, the most with which two blocks fit in 64 KiB of shared
/// memory, and on NVIDIA the most with which one fits in 48.
const fn items_on<T, V>(is_nvidia: bool, pairs: bool) -> usize {
    let bytes = checked_size::<T>() + if pairs { checked_size::<V>() } else { 0 };
    clamp(if is_nvidia { 152 } else { 88 } / bytes, 1, 22)
}

pub const fn items<T, V>(pairs: bool) -> usize {
    items_on::<T, V>(IS_NVIDIA, pairs)
}

pub const fn wides<T, V>(pairs: bool) -> usize {
    let tile = THREADS * items::<T, V>(pairs);
    exchange::wides::<T>(tile) + if pairs { exchange::wides::<V>(tile) } else { 0 }
}

/// Adds to `counts` how many keys have each digit in each place.
#[kernel(block = THREADS, template)]
pub fn count_digits<T: Pod, F: Function<(T,), Output: Key>, const COUNTS: usize>(
    function: F,
    keys: &[T],
    counts: Atomics<u32>,
    own_counts: Shared<[u32; COUNTS]>,
) {
    let counts = &counts[..COUNTS];
    let own_counts = block::sync(own_counts.fill(|_| 0).then_atomic());
    sweep::for_each::<_, THREADS>(keys, |_, element| {
        let bits = function.call((element,)).bits();
        for place in 0..COUNTS / DIGITS {
            own_counts[place * DIGITS + usize::from(bits.digit(place as u32))].fetch_add(1);
        }
    });
    let own_counts = block::sync(own_counts);
    for place in 0..COUNTS / DIGITS {
        let index = place * DIGITS + thread::index();
        counts[index].fetch_add(own_counts[index]);
    }
}

/// Sorts by the digit in `place`. It needs that place's `counts`, and for each tile a block and
/// `DIGITS` zeroed `cells`. It zeroes `next_cells` for the next pass, which saves that a launch.
#[kernel(block = THREADS, template)]
pub fn sort_by_digit<T, V, F, const PAIRS: bool, const ITEMS: usize, const WIDES: usize>(
    function: F,
    keys: &[T],
    values: &[V],
    sorted_keys: Output<T, Scatter>,
    sorted_values: Output<V, Scatter>,
    place: u32,
    counts: &[u32],
    cells: Atomics<u64>,
    next_cells: Output<u64, PerThread>,
    counters: Shared<[u32; COUNTERS]>,
    staging: Shared<[Wide; WIDES]>,
    shifts: Shared<[u32; DIGITS]>,
) where
    T: Pod,
    V: Pod,
    F: Function<(T,), Output: Key>,
{
    let (tile, own_digit, tile_len) = (block::index(), thread::index(), THREADS * ITEMS);
    let digit = |key: T| BitsOf::<F, T>::digit(function.call((key,)).bits(), place);
    let (relay, counts) = (
        Relay::in_column(cells, tile, own_digit, DIGITS, Sum),
        &counts[..DIGITS],
    );
    let keys_of = |tile: usize| keys.chunks(tile_len).nth(tile).unwrap_or_default();
    // The function must see only real elements, since it may panic on others.
    let (len, Some(&fill)) = (keys_of(tile).len(), keys.first()) else {
        return;
    };
    let own_keys = keys.load_tile::<Stripes<1, ITEMS>>(tile, fill);
    if let Some((_, cell)) = next_cells.element() {
        *cell = 0;
    }
    let exchange = Exchange::new(staging);
    let staged_keys = exchange.array(0, tile_len);
    let staged_values = exchange.array(
        exchange::wides::<T>(tile_len),
        if PAIRS { tile_len } else { 0 },
    );

    let mut digits = Digits::default();
    unroll::<ITEMS>(|item| digits.include(item, digit(own_keys[item][0])));
    if len < tile_len {
        // What fills out a short tile sorts last, and is not stored.
        unroll::<ITEMS>(|item| {
            if stripe_start::<1, ITEMS>(item) >= len {
                digits.include(item, u8::MAX);
            }
        });
    }

    // The first tile's total includes all lesser digits, so looking back gives a place in the output.
    let lesser = if tile == 0 {
        block::scan(counts[own_digit], Sum).exclusive
    } else {
        0
    };
    let ranks = Ranks::count::<ITEMS>(
        counters,
        |item| digits.get(item),
        |count| relay.publish(lesser + count),
    );
    let own_values = PAIRS.then(|| values.load_tile::<Stripes<1, ITEMS>>(tile, V::zeroed()));
    unroll::<ITEMS>(|item| {
        let position = ranks.next(digits.get(item));
        staged_keys.at(position).set(own_keys[item][0]);
        if let Some(values) = &own_values {
            staged_values.at(position).set(values[item][0]);
        }
    });

    let before = relay.look_back(lesser + ranks.count, |tile| {
        let lesser = if tile == 0 {
            counts[..own_digit].iter().sum()
        } else {
            0
        };
        lesser
            + keys_of(tile)
                .iter()
                .filter(|&&key| usize::from(digit(key)) == own_digit)
                .count() as u32
    });
    let shifts = block::sync(shifts.fill(|_| (lesser + before).wrapping_sub(ranks.start)));

    let (sorted_keys, sorted_values) = (sorted_keys.cells(), sorted_values.cells());
    let store = |position: usize| {
        let (position, key) = (position as u32, staged_keys.at(position as u32).get());
        let index = shifts[usize::from(digit(key))].wrapping_add(position);
        put(true, sorted_keys, index, key);
        if PAIRS {
            put(true, sorted_values, index, staged_values.at(position).get());
        }
    };
    if len == tile_len {
        unroll::<ITEMS>(|item| store(item * THREADS + thread::index()));
    } else {
        block::stride(len).for_each(store);
    }
}

/// A digit for each of a thread's items, four to a register.
#[derive(Default)]
struct Digits([u32; 6]);

impl Digits {
    /// Sets these bits of the item's digit.
    fn include(&mut self, item: usize, bits: u8) {
        self.0[item / 4] |= u32::from(bits) << (item % 4 * 8);
    }

    fn get(&self, item: usize) -> u8 {
        (self.0[item / 4] >> (item % 4 * 8)) as u8
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{Grid, Stream, arg::DeviceWrite};

    use super::*;
    use crate::{
        Result,
        error::{check_countable, check_length},
        launch,
    };

    type Kernels<
        T,
        V,
        F,
        const PAIRS: bool,
        const COUNTS: usize,
        const ITEMS: usize,
        const WIDES: usize,
    > = (
        CountDigits<T, F, COUNTS>,
        SortByDigit<T, V, F, PAIRS, ITEMS, WIDES>,
    );

    pub fn keys<
        T: Pod,
        F: Function<(T,), Output: Key>,
        const COUNTS: usize,
        const ITEMS: usize,
        const WIDES: usize,
    >(
        kernels: &Kernels<T, u8, F, false, COUNTS, ITEMS, WIDES>,
        stream: &Stream,
        function: F,
        keys: impl DeviceWrite<T>,
    ) -> Result {
        pairs(
            kernels,
            stream,
            function,
            keys,
            &mut launch::nothing(stream)?,
        )
    }

    pub fn pairs<
        T,
        V,
        F,
        const PAIRS: bool,
        const COUNTS: usize,
        const ITEMS: usize,
        const WIDES: usize,
    >(
        (count, pass): &Kernels<T, V, F, PAIRS, COUNTS, ITEMS, WIDES>,
        stream: &Stream,
        function: F,
        mut keys: impl DeviceWrite<T>,
        mut values: impl DeviceWrite<V>,
    ) -> Result
    where
        T: Pod,
        V: Pod,
        F: Function<(T,), Output: Key>,
    {
        let len = keys.len();
        check_countable("keys", len)?;
        check_length("values", values.len(), if PAIRS { len } else { 0 })?;
        if len < 2 {
            return Ok(());
        }
        let tiles = len.div_ceil(THREADS * items_on::<T, V>(launch::is_nvidia(stream), PAIRS));
        let (mut spare_keys, mut spare_values) = (
            launch::temporary(stream, len)?,
            launch::temporary(stream, values.len())?,
        );
        let mut next_cells = launch::temporary(stream, tiles * DIGITS)?;
        // One buffer is zeroed in one launch.
        let mut zeros = stream.scratch::<u64>(tiles * DIGITS + COUNTS / 2)?;
        let (cells, counts) = zeros.split_at_mut(tiles * DIGITS)?;
        let mut counts = counts.cast()?;

        let blocks = sweep::blocks::<T>(len, THREADS).min(launch::resident_blocks(stream, THREADS));
        count.launch(stream, Grid::blocks(blocks), function, &keys, &mut counts)?;
        let mut from = (keys.view_mut(), values.view_mut(), cells);
        let mut to = (
            spare_keys.view_mut(),
            spare_values.view_mut(),
            next_cells.view_mut(),
        );
        let places = COUNTS / DIGITS;
        for place in 0..places {
            pass.launch(
                stream,
                Grid::blocks(tiles),
                function,
                &from.0,
                &from.1,
                &mut to.0,
                &mut to.1,
                place as u32,
                counts.slice(place * DIGITS..)?,
                &mut from.2,
                &mut to.2,
            )?;
            (from, to) = (to, from);
        }
        if places % 2 == 1 {
            stream.copy(&from.0, &mut to.0)?;
            stream.copy(&from.1, &mut to.1)?;
        }
        Ok(())
    }
}
