//! Inclusive and exclusive scans, in one pass.

use redwave_device::{operator::Operator, prelude::*, unroll};

use crate::{
    declare::Function,
    look_back::{LookBack, THREADS},
    tile::{self, checked_size, clamp, run_len},
};

/// Sets each of `totals` to the total of `input`, or of what a function makes of it, up to and
/// including that index. The operator need not commute.
///
/// | Declaration | Method |
/// |---|---|
/// | `inclusive_scan!(name = T, Operator)` | `name(stream, input, totals)` |
/// | `inclusive_scan!(name = \|x: T\| -> R { … }, Operator)` | The same |
#[macro_export]
macro_rules! inclusive_scan {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => { $crate::inclusive_scan!(@ $head $T, $R, $O, true); };
    (@ $head:tt $T:ty, $R:ty, $O:ty, $is_inclusive:literal) => {
        $crate::__method! { $head
            scan::run(input: impl $crate::__private::Read<$T>, totals: impl $crate::__private::Write<$R>)
            { tiles: __file::ScanTiles<
                $T, $R, __Function, $O, $is_inclusive,
                { $crate::tile::run_len::<$R>() }, { __file::runs::<$T, $R>() }
            > }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(inclusive_scan $($declaration)*); };
}

/// As [`inclusive_scan!`], where each total stops before its own index. The first is the operator's
/// [`START`](redwave_device::operator::Operator::START).
#[macro_export]
macro_rules! exclusive_scan {
    (@ $head:tt [$T:ty] -> $R:ty; $O:ty) => { $crate::inclusive_scan!(@ $head $T, $R, $O, false); };
    ($($declaration:tt)*) => { $crate::__declare!(exclusive_scan $($declaration)*); };
}

/// How many runs a thread has. A block moves no data while it looks back, so larger tiles, with
/// fewer look-backs, keep memory busier.
pub const fn runs<T, R>() -> usize {
    // Each element takes a register at least, and each run one more total.
    let (bytes, run) = (
        clamp(checked_size::<T>(), clamp(size_of::<R>(), 4, 64), 64),
        run_len::<R>(),
    );
    clamp(320 / (bytes * run + size_of::<R>()), 1, 16)
}

#[kernel(block = THREADS, template)]
pub fn scan_tiles<T, R, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
    function: F,
    input: &[T],
    totals: Output<R, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[R; 1]>,
) where
    T: Pod,
    R: Pod,
    F: Function<(T,), Output = R>,
    O: Operator<R> + Default,
{
    let start = block::index() * THREADS * N * K;
    if input.len() != totals.len() || start >= input.len() {
        return;
    }
    // The function must see only real elements, since it may panic on others.
    let (fill, totals) = (input[0], &totals.cells()[start..]);
    let (elements, map) = (
        input.load_tile::<Stripes<N, K>>(block::index(), fill),
        |x: T| function.call((x,)),
    );

    let mut runs = [[O::IDENTITY; N]; K];
    let prefix = LookBack { cells, slot }.of_runs::<O, N, K>(
        |k| {
            runs[k] = elements[k].map(map);
            let mut total = runs[k][0];
            for item in &mut runs[k][1..] {
                total = O::combine(total, *item);
                // Where the grouping is free, these totals need not be kept, and GPUs add three at once.
                if !O::IS_EXACT {
                    *item = total;
                }
            }
            total
        },
        |start| {
            let run = input.iter().skip(start).take(N);
            run.map(|&x| map(x))
                .reduce(O::combine)
                .unwrap_or(O::IDENTITY)
        },
    );

    unroll::<K>(|k| {
        let (before, mut exclusive) = (prefix.before[k], prefix.before[k]);
        unroll::<N>(|i| {
            let inclusive = O::combine(if O::IS_EXACT { exclusive } else { before }, runs[k][i]);
            runs[k][i] = if IS_INCLUSIVE { inclusive } else { exclusive };
            exclusive = inclusive;
        });
    });
    if !IS_INCLUSIVE && block::index() == 0 && thread::index() == 0 {
        runs[0][0] = O::START;
    }
    tile::store_stripes(totals, runs);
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
    use crate::{Result, error::check_length, look_back};

    pub fn run<T, R, F, O, const IS_INCLUSIVE: bool, const N: usize, const K: usize>(
        kernel: &ScanTiles<T, R, F, O, IS_INCLUSIVE, N, K>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        totals: impl Write<R>,
    ) -> Result
    where
        T: Pod,
        R: Pod,
        F: Function<(T,), Output = R>,
        O: Operator<R> + Default,
    {
        check_length("totals", totals.len(), input.len())?;
        let tiles = input.len().div_ceil(THREADS * N * K);
        let mut cells = look_back::cells::<R>(stream, tiles)?;
        Ok(kernel.launch(
            stream,
            Grid::blocks(tiles),
            function,
            input,
            totals,
            &mut cells,
        )?)
    }
}
