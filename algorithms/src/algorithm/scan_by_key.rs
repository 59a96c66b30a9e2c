//! Scans that start again at each segment, in one pass.

use redwave_device::{cell::Cell, operator::Operator, prelude::*, unroll};

pub use crate::segments::runs;
use crate::{
    declare::Function,
    look_back::{LookBack, THREADS},
    segments::{self, Headed, Items, Keys},
    tile,
};

/// An [`inclusive_scan!`](crate::inclusive_scan) of `values` that starts again wherever a key, or what a function makes
/// of it, differs from the one before.
///
/// | Declaration | Method |
/// |---|---|
/// | `inclusive_scan_by_key!(name = T, V, Operator)` | `name(stream, keys, values, totals)` |
/// | `inclusive_scan_by_key!(name = \|key: T\| -> K { … }, V, Operator)` | The same |
#[macro_export]
macro_rules! inclusive_scan_by_key {
    (@ $head:tt [$T:ty] -> $K:ty; $V:ty, $O:ty) => { $crate::inclusive_scan_by_key!(@ $head $T, $V, $O, true); };
    (@ $head:tt $T:ty, $V:ty, $O:ty, $is_inclusive:literal) => {
        $crate::__method! { $head
            scan_by_key::by_key(
                keys: impl $crate::__private::Read<$T>,
                values: impl $crate::__private::Read<$V>,
                totals: impl $crate::__private::Write<$V>
            )
            { tiles: __file::ScanByKey<
                $T, $V, __Function, $O, $is_inclusive,
                { $crate::tile::run_len::<$V>() }, { __file::runs::<$T, $V>() }
            > }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(inclusive_scan_by_key $($declaration)*); };
}

/// As [`inclusive_scan_by_key!`], where each total stops before its own index.
#[macro_export]
macro_rules! exclusive_scan_by_key {
    (@ $head:tt [$T:ty] -> $K:ty; $V:ty, $O:ty) => { $crate::inclusive_scan_by_key!(@ $head $T, $V, $O, false); };
    ($($declaration:tt)*) => { $crate::__declare!(exclusive_scan_by_key $($declaration)*); };
}

/// An [`inclusive_scan!`](crate::inclusive_scan) that starts again at each of `offsets`. Those must rise from 0 to the
/// input's length, or the launch panics.
///
/// | Declaration | Method |
/// |---|---|
/// | `inclusive_scan_by_segment!(name = T, Operator)` | `name(stream, input, offsets, totals)` |
/// | `inclusive_scan_by_segment!(name = \|x: T\| -> R { … }, Operator)` | The same |
#[macro_export]
macro_rules! inclusive_scan_by_segment {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => { $crate::inclusive_scan_by_segment!(@ $head $T, $R, $O, true); };
    (@ $head:tt $T:ty, $R:ty, $O:ty, $is_inclusive:literal) => {
        $crate::__method! { $head
            scan_by_key::by_segment(
                input: impl $crate::__private::Read<$T>,
                offsets: impl $crate::__private::Read<u32>,
                totals: impl $crate::__private::Write<$R>
            )
            { heads: __file::MarkHeads, tiles: __file::ScanBySegment<
                $T, $R, __Function, $O, $is_inclusive,
                { $crate::tile::run_len::<$R>() }, { __file::runs::<$T, $R>() }
            > }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(inclusive_scan_by_segment $($declaration)*); };
}

/// As [`inclusive_scan_by_segment!`], where each total stops before its own index.
#[macro_export]
macro_rules! exclusive_scan_by_segment {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => { $crate::inclusive_scan_by_segment!(@ $head $T, $R, $O, false); };
    ($($declaration:tt)*) => { $crate::__declare!(exclusive_scan_by_segment $($declaration)*); };
}

#[kernel(block = THREADS, template)]
pub fn scan_by_key<T, V, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
    function: F,
    keys: &[T],
    values: &[V],
    totals: Output<V, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[Headed<V>; 1]>,
) where
    T: Pod,
    V: Pod,
    F: Function<(T,), Output: PartialEq>,
    O: Operator<V> + Default,
{
    let keys = Keys { keys, function };
    let items = Items {
        values: values.load_tile::<Stripes<N, K>>(block::index(), O::IDENTITY),
        heads: keys.load::<N, K>().1,
    };
    let element = |index| {
        (
            keys.is_head(index),
            values.get(index).copied().unwrap_or(O::IDENTITY),
        )
    };
    scan::<V, O, IS_INCLUSIVE, N, K>(items, LookBack { cells, slot }, element, totals.cells());
}

/// Sets the bit of each segment's first element, of `len`.
#[kernel(block = THREADS, template)]
pub fn mark_heads(offsets: &[u32], len: usize, heads: Atomics<u32>) {
    for segment in grid::stride(offsets.len().saturating_sub(1)) {
        let indices = segments::checked(offsets, segment, len);
        if !indices.is_empty() {
            heads[indices.start / 32].fetch_or(1 << (indices.start % 32));
        }
    }
}

#[kernel(block = THREADS, template)]
pub fn scan_by_segment<T, R, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
    function: F,
    input: &[T],
    heads: &[u32],
    totals: Output<R, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[Headed<R>; 1]>,
) where
    T: Pod,
    R: Pod,
    F: Function<(T,), Output = R>,
    O: Operator<R> + Default,
{
    let Some(&fill) = input.first() else {
        return;
    };
    let (elements, map) = (
        input.load_tile::<Stripes<N, K>>(block::index(), fill),
        |x: T| function.call((x,)),
    );
    let heads_from = |index: usize| heads.get(index / 32).map_or(0, |word| word >> (index % 32));
    let mut items = Items {
        values: [[O::IDENTITY; N]; K],
        heads: 0,
    };
    unroll::<K>(|k| {
        // A run's length is a power of two, so its bits are in one word.
        items.heads |= (heads_from(Items::<R, N, K>::start(k)) % (1 << N)) << (k * N);
        unroll::<N>(|i| items.values[k][i] = map(elements[k][i]));
    });
    let element = |index| {
        (
            heads_from(index) & 1 == 1,
            map(input.get(index).copied().unwrap_or(fill)),
        )
    };
    scan::<R, O, IS_INCLUSIVE, N, K>(items, LookBack { cells, slot }, element, totals.cells());
}

fn scan<
    V: Pod,
    O: Operator<V> + Default,
    const IS_INCLUSIVE: bool,
    const N: usize,
    const K: usize,
>(
    mut items: Items<V, N, K>,
    look_back: LookBack<'_, '_, Headed<V>>,
    element: impl Fn(usize) -> (bool, V),
    totals: &[Cell<V>],
) {
    let ((before_runs, _), mut runs) = (items.scan::<O>(look_back, element).before, items.values);
    unroll::<K>(|k| {
        unroll::<N>(|i| {
            runs[k][i] = match !IS_INCLUSIVE && items.heads_of(k) & 1 << i != 0 {
                true => O::START,
                false => items.total_before::<O>(before_runs[k], k, i + usize::from(IS_INCLUSIVE)),
            };
        });
    });
    tile::store_stripes(
        totals
            .get(block::index() * Items::<V, N, K>::TILE..)
            .unwrap_or_default(),
        runs,
    );
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::*;
    use crate::{
        Result,
        error::{check_countable, check_length},
        look_back,
    };

    pub fn by_key<T, V, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
        kernel: &ScanByKey<T, V, F, O, IS_INCLUSIVE, N, K>,
        stream: &Stream,
        function: F,
        keys: impl Read<T>,
        values: impl Read<V>,
        totals: impl Write<V>,
    ) -> Result
    where
        T: Pod,
        V: Pod,
        F: Function<(T,), Output: PartialEq>,
        O: Operator<V> + Default,
    {
        check_countable("keys", keys.len())?;
        check_length("values", values.len(), keys.len())?;
        check_length("totals", totals.len(), keys.len())?;
        let tiles = keys.len().div_ceil(Items::<V, N, K>::TILE);
        let mut cells = look_back::cells::<Headed<V>>(stream, tiles)?;
        Ok(kernel.launch(
            stream,
            Grid::blocks(tiles),
            function,
            keys,
            values,
            totals,
            &mut cells,
        )?)
    }

    pub fn by_segment<T, R, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
        (mark, scan): &(MarkHeads, ScanBySegment<T, R, F, O, IS_INCLUSIVE, N, K>),
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        offsets: impl Read<u32>,
        totals: impl Write<R>,
    ) -> Result
    where
        T: Pod,
        R: Pod,
        F: Function<(T,), Output = R>,
        O: Operator<R> + Default,
    {
        let len = input.len();
        check_countable("input", len)?;
        check_length("totals", totals.len(), len)?;
        let (segments, tiles) = (
            segments::count(offsets.len(), len)?,
            len.div_ceil(Items::<R, N, K>::TILE),
        );
        // One buffer is zeroed in one launch.
        let cell_count = tiles * redwave_device::relay::cells_per_tile::<Headed<R>>();
        let mut zeros = stream.scratch::<u64>(cell_count + len.div_ceil(64))?;
        let (cells, heads) = zeros.split_at_mut(cell_count)?;
        let mut heads = heads.cast()?;
        mark.launch(stream, Grid::covering(segments), offsets, len, &mut heads)?;
        Ok(scan.launch(
            stream,
            Grid::blocks(tiles),
            function,
            input,
            heads,
            totals,
            cells,
        )?)
    }
}
