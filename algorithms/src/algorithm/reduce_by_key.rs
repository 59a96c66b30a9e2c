//! The total of each run of equal keys, in one pass.
//!
//! This is a scan that starts again at each run, and counts the runs. Where one starts, the scan
//! has the total of the one before. The slice's end counts as a start, which closes the last run.

use redwave_device::{cell::Cell, operator::Operator, prelude::*, unroll};

pub use crate::segments::runs;
use crate::{
    declare::Function,
    look_back::{self, LookBack, THREADS},
    segments::{Headed, Items, Keys},
    tile::put,
};

/// For each run of equal keys, writes its first key to `unique` and the total of its values to
/// `totals`. The one element of `count` becomes the number of runs. The outputs must be as long as
/// the input, and what lies beyond the count is left alone.
///
/// | Declaration | Method |
/// |---|---|
/// | `reduce_by_key!(name = T, V, Operator)` | `name(stream, keys, values, unique, totals, count)` |
/// | `reduce_by_key!(name = \|key: T\| -> K { … }, V, Operator)` | The same |
#[macro_export]
macro_rules! reduce_by_key {
    (@ $head:tt [$T:ty] -> $K:ty; $V:ty, $O:ty) => {
        $crate::__method! { $head
            reduce_by_key::totals(
                keys: impl $crate::__private::Read<$T>,
                values: impl $crate::__private::Read<$V>,
                unique: impl $crate::__private::Write<$T>,
                totals: impl $crate::__private::Write<$V>,
                count: impl $crate::__private::Write<u32>
            )
            { tiles: __file::ReduceRuns<
                $T, $V, __Function, $O, { $crate::tile::run_len::<$V>() }, { __file::runs::<$T, $V>() }
            > }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(reduce_by_key $($declaration)*); };
}

/// Run-length encoding: a [`reduce_by_key!`] that gives each run's length.
///
/// | Declaration | Method |
/// |---|---|
/// | `run_lengths!(name = T)` | `name(stream, keys, unique, lengths, count)` |
/// | `run_lengths!(name = \|key: T\| -> K { … })` | The same |
#[macro_export]
macro_rules! run_lengths {
    (@ $head:tt [$T:ty] -> $K:ty;) => {
        $crate::__method! { $head
            reduce_by_key::lengths(
                keys: impl $crate::__private::Read<$T>,
                unique: impl $crate::__private::Write<$T>,
                lengths: impl $crate::__private::Write<u32>,
                count: impl $crate::__private::Write<u32>
            )
            { tiles: __file::MeasureRuns<$T, __Function, { __file::runs_of_keys::<$T>() }> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(run_lengths $($declaration)*); };
}

/// How many runs a thread has when it has no values to load.
pub const fn runs_of_keys<T>() -> usize {
    (runs::<T, u32>() * 5).div_ceil(8)
}

#[kernel(block = THREADS, template)]
pub fn reduce_runs<T, V, F, O, const N: usize, const K: usize>(
    function: F,
    keys: &[T],
    values: &[V],
    unique: Cells<T>,
    totals: Cells<V>,
    count: Output<u32, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[Headed<V>; 1]>,
) where
    T: Pod,
    V: Pod,
    F: Function<(T,), Output: PartialEq>,
    O: Operator<V> + Default,
{
    let own = values.load_tile::<Stripes<N, K>>(block::index(), O::IDENTITY);
    let value = |index: usize| values.get(index).copied().unwrap_or(O::IDENTITY);
    reduce::<T, V, F, O, N, K>(
        Keys { keys, function },
        own,
        value,
        (unique, totals),
        count.cells(),
        LookBack { cells, slot },
    );
}

#[kernel(block = THREADS, template)]
pub fn measure_runs<T: Pod, F: Function<(T,), Output: PartialEq>, const K: usize>(
    function: F,
    keys: &[T],
    unique: Cells<T>,
    lengths: Cells<u32>,
    count: Output<u32, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[Headed<u32>; 1]>,
) {
    reduce::<T, u32, F, Sum, 4, K>(
        Keys { keys, function },
        [[1; 4]; K],
        |_| 1,
        (unique, lengths),
        count.cells(),
        LookBack { cells, slot },
    );
}

/// `values` are this thread's, and `value` gives any other.
fn reduce<T, V, F, O, const N: usize, const K: usize>(
    keys: Keys<'_, T, F>,
    values: [[V; N]; K],
    value: impl Fn(usize) -> V,
    (unique, totals): (Cells<T>, Cells<V>),
    count: &[Cell<u32>],
    look_back: LookBack<'_, '_, Headed<V>>,
) where
    T: Pod,
    V: Pod,
    F: Function<(T,), Output: PartialEq>,
    O: Operator<V> + Default,
{
    let (own_keys, mut heads) = keys.load::<N, K>();
    let mut end = 0;
    if block::index() + 1 == grid::blocks() {
        unroll::<K>(|k| {
            let rest = keys.keys.len().checked_sub(Items::<V, N, K>::start(k));
            let inside = rest.unwrap_or(0).min(N);
            heads &= !((((1 << N) - 1) >> inside << inside) << (k * N));
            if rest.is_some_and(|rest| rest < N) {
                end = 1 << (k * N + inside);
            }
        });
    }
    let mut items = Items {
        values,
        heads: heads | end,
    };
    let prefix = items.scan::<O>(look_back, |index| (keys.is_head(index), value(index)));

    let (before_runs, mut before_stripe) = prefix.before;
    unroll::<K>(|k| {
        let own = items.heads_of(k);
        if wave::any(own != 0) {
            let counts = wave::scan(own.count_ones(), Sum);
            unroll::<N>(|i| {
                if own & 1 << i != 0 {
                    let run = before_stripe + counts.exclusive + (own % (1 << i)).count_ones();
                    put(
                        true,
                        &totals,
                        run.wrapping_sub(1),
                        items.total_before::<O>(before_runs[k], k, i),
                    );
                    put(end != 1 << (k * N + i), &unique, run, own_keys[k][i]);
                }
            });
            before_stripe += counts.total;
        }
    });
    put(look_back::is_last(), count, 0, prefix.total.0 - 1);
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
        error::{check_at_least, check_countable, check_length},
    };

    pub fn totals<T, V, F, O, const N: usize, const K: usize>(
        kernel: &ReduceRuns<T, V, F, O, N, K>,
        stream: &Stream,
        function: F,
        keys: impl Read<T>,
        values: impl Read<V>,
        unique: impl Write<T>,
        totals: impl Write<V>,
        count: impl Write<u32>,
    ) -> Result
    where
        T: Pod,
        V: Pod,
        F: Function<(T,), Output: PartialEq>,
        O: Operator<V> + Default,
    {
        check_length("values", values.len(), keys.len())?;
        check_at_least("totals", totals.len(), keys.len())?;
        let tiles = tiles(
            keys.len(),
            unique.len(),
            count.len(),
            Items::<V, N, K>::TILE,
        )?;
        let mut cells = look_back::cells::<Headed<V>>(stream, tiles)?;
        Ok(kernel.launch(
            stream,
            Grid::blocks(tiles),
            function,
            keys,
            values,
            unique,
            totals,
            count,
            &mut cells,
        )?)
    }

    pub fn lengths<T: Pod, F: Function<(T,), Output: PartialEq>, const K: usize>(
        kernel: &MeasureRuns<T, F, K>,
        stream: &Stream,
        function: F,
        keys: impl Read<T>,
        unique: impl Write<T>,
        lengths: impl Write<u32>,
        count: impl Write<u32>,
    ) -> Result {
        check_at_least("lengths", lengths.len(), keys.len())?;
        let tiles = tiles(
            keys.len(),
            unique.len(),
            count.len(),
            Items::<u32, 4, K>::TILE,
        )?;
        let mut cells = look_back::cells::<Headed<u32>>(stream, tiles)?;
        Ok(kernel.launch(
            stream,
            Grid::blocks(tiles),
            function,
            keys,
            unique,
            lengths,
            count,
            &mut cells,
        )?)
    }

    /// Checks these arguments' lengths, and counts the tiles of the keys and their end.
    fn tiles(keys: usize, unique: usize, count: usize, tile: usize) -> Result<usize> {
        check_countable("keys", keys)?;
        check_at_least("unique", unique, keys)?;
        check_length("count", count, 1)?;
        Ok(keys / tile + 1)
    }
}
