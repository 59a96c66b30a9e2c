//! Keeping some elements, in their order: select, partition and unique.
//!
//! A wave takes a row of consecutive elements at a time. A ballot tells each lane how many before it
//! are kept, so the wave's stores are to consecutive memory, with no need for shared memory.

use core::array;

use redwave_device::{operator::Operator, prelude::*, unroll};

use crate::{
    declare::Function,
    look_back::{self, LookBack, THREADS},
    segments::Keys,
    tile::{checked_size, clamp, put, stripe_start},
};

/// Copies the elements that a predicate holds for to the start of `selected`, which must be as long
/// as the input. The one element of `count` becomes their number, and what lies beyond them is left alone.
///
/// | Declaration | Method |
/// |---|---|
/// | `select!(name = \|x: T\| …)` | `name(stream, input, selected, count)` |
#[macro_export]
macro_rules! select {
    (@ $head:tt [$T:ty] -> $Bool:ty;) => {
        $crate::__method! { $head
            select::selected(
                input: impl $crate::__private::Read<$T>,
                selected: impl $crate::__private::Write<$T>,
                count: impl $crate::__private::Write<u32>
            )
            { tiles: __file::SelectTiles<$T, __Function, false, { __file::items::<$T>() }> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(select $($declaration)*); };
}

/// As [`select!`], and the other elements go to the start of `rejected`, in their order too.
///
/// | Declaration | Method |
/// |---|---|
/// | `partition!(name = \|x: T\| …)` | `name(stream, input, selected, rejected, count)` |
#[macro_export]
macro_rules! partition {
    (@ $head:tt [$T:ty] -> $Bool:ty;) => {
        $crate::__method! { $head
            select::partitioned(
                input: impl $crate::__private::Read<$T>,
                selected: impl $crate::__private::Write<$T>,
                rejected: impl $crate::__private::Write<$T>,
                count: impl $crate::__private::Write<u32>
            )
            { tiles: __file::SelectTiles<$T, __Function, true, { __file::items::<$T>() }> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(partition $($declaration)*); };
}

/// A [`select!`] of the first of each run of equal elements, or of elements with equal keys.
///
/// | Declaration | Method |
/// |---|---|
/// | `unique!(name = T)` | `name(stream, input, unique, count)` |
/// | `unique!(name = \|x: T\| -> K { … })` | The same |
#[macro_export]
macro_rules! unique {
    (@ $head:tt [$T:ty] -> $K:ty;) => {
        $crate::__method! { $head
            select::unique(
                input: impl $crate::__private::Read<$T>,
                unique: impl $crate::__private::Write<$T>,
                count: impl $crate::__private::Write<u32>
            )
            { tiles: __file::UniqueTiles<$T, __Function, { __file::items::<$T>() }> }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(unique $($declaration)*); };
}

/// How many elements a thread has. A word has a bit for each.
pub const fn items<T>() -> usize {
    clamp(128 / checked_size::<T>(), 1, 32)
}

#[kernel(block = THREADS, template)]
pub fn select_tiles<
    T: Pod,
    F: Function<(T,), Output = bool>,
    const KEEPS_REJECTED: bool,
    const K: usize,
>(
    predicate: F,
    input: &[T],
    selected: Cells<T>,
    rejected: Cells<T>,
    count: Output<u32, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[[u32; 1]; 1]>,
) {
    let [total] = compact::<T, 1, K>(
        input,
        LookBack { cells, slot },
        |_, element| [predicate.call((element,))],
        |index, element, [is_selected], [before]| {
            put(is_selected, &selected, before, element);
            if KEEPS_REJECTED {
                put(
                    !is_selected & (index < input.len() as u32),
                    &rejected,
                    index - before,
                    element,
                );
            }
        },
    );
    put(look_back::is_last(), count.cells(), 0, total);
}

#[kernel(block = THREADS, template)]
pub fn unique_tiles<T: Pod, F: Function<(T,), Output: PartialEq>, const K: usize>(
    function: F,
    input: &[T],
    unique: Cells<T>,
    count: Output<u32, Scatter>,
    cells: Atomics<u64>,
    slot: Shared<[[u32; 1]; 1]>,
) {
    let keys = Keys {
        keys: input,
        function,
    };
    let [total] = compact::<T, 1, K>(
        input,
        LookBack { cells, slot },
        |index, element| [keys.starts_run(index, element)],
        |_, element, [is_first], [before]| put(is_first, &unique, before, element),
    );
    put(look_back::is_last(), count.cells(), 0, total);
}

/// Numbers the members of each of some classes of elements. `classify` says which an element at an
/// index is in. `place` gets each of this thread's indices, with its element, that answer, and how
/// many members of each class come before it. Indices beyond the end are in no class.
///
/// It gives the number of members up to the end of this block's tile.
pub(crate) fn compact<T: Pod, const CLASSES: usize, const K: usize>(
    input: &[T],
    look_back: LookBack<'_, '_, [u32; CLASSES]>,
    classify: impl Fn(usize, T) -> [bool; CLASSES],
    mut place: impl FnMut(u32, T, [bool; CLASSES], [u32; CLASSES]),
) -> [u32; CLASSES] {
    // `classify` must see only real elements, since it may panic on others.
    let Some(&fill) = input.first() else {
        return [0; CLASSES];
    };
    let index = |k: usize| {
        (block::index() * THREADS * K + stripe_start::<1, K>(0)) as u32 + (k * wave::size()) as u32
    };
    let items = input.load_tile::<Stripes<1, K>>(block::index(), fill);
    let mut members = [0_u32; CLASSES];
    unroll::<K>(|k| {
        let classes = classify(index(k) as usize, items[k][0]);
        members = array::from_fn(|class| members[class] | u32::from(classes[class]) << k);
    });
    let existing = (input.len() as u32)
        .saturating_sub(index(0))
        .div_ceil(wave::size() as u32);
    let members = members.map(|bits| bits & !u32::MAX.unbounded_shl(existing));

    let prefix =
        look_back.of_wave::<Sum>(wave::reduce(members.map(u32::count_ones), Sum), |tile| {
            let start = tile * THREADS * K;
            let own = wave::stride(start..start + THREADS * K).map(|index| {
                classify(index, input.get(index).copied().unwrap_or(fill)).map(u32::from)
            });
            wave::reduce(own.fold([0; CLASSES], Sum::combine), Sum)
        });

    let mut before_row = prefix.before;
    unroll::<K>(|k| {
        let classes = members.map(|bits| bits & 1 << k != 0);
        let lanes = classes.map(wave::ballot);
        let before =
            array::from_fn(|class| before_row[class] + wave::count_before(lanes[class]) as u32);
        place(index(k), items[k][0], classes, before);
        before_row = array::from_fn(|class| before_row[class] + lanes[class].count_ones());
    });
    prefix.total
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        DeviceBuffer, Grid, Stream,
        arg::{Read, Write},
    };

    use super::*;
    use crate::{
        Result,
        error::{check_at_least, check_countable, check_length},
        launch,
    };

    pub fn selected<T: Pod, F: Function<(T,), Output = bool>, const K: usize>(
        kernel: &SelectTiles<T, F, false, K>,
        stream: &Stream,
        predicate: F,
        input: impl Read<T>,
        selected: impl Write<T>,
        count: impl Write<u32>,
    ) -> Result {
        check_at_least("selected", selected.len(), input.len())?;
        let (grid, mut cells) = prepare::<K>(stream, input.len(), count.len())?;
        let mut rejected = launch::nothing(stream)?;
        Ok(kernel.launch(
            stream,
            grid,
            predicate,
            input,
            selected,
            &mut rejected,
            count,
            &mut cells,
        )?)
    }

    pub fn partitioned<T: Pod, F: Function<(T,), Output = bool>, const K: usize>(
        kernel: &SelectTiles<T, F, true, K>,
        stream: &Stream,
        predicate: F,
        input: impl Read<T>,
        selected: impl Write<T>,
        rejected: impl Write<T>,
        count: impl Write<u32>,
    ) -> Result {
        check_at_least("selected", selected.len(), input.len())?;
        check_at_least("rejected", rejected.len(), input.len())?;
        let (grid, mut cells) = prepare::<K>(stream, input.len(), count.len())?;
        Ok(kernel.launch(
            stream, grid, predicate, input, selected, rejected, count, &mut cells,
        )?)
    }

    pub fn unique<T: Pod, F: Function<(T,), Output: PartialEq>, const K: usize>(
        kernel: &UniqueTiles<T, F, K>,
        stream: &Stream,
        function: F,
        input: impl Read<T>,
        unique: impl Write<T>,
        count: impl Write<u32>,
    ) -> Result {
        check_at_least("unique", unique.len(), input.len())?;
        let (grid, mut cells) = prepare::<K>(stream, input.len(), count.len())?;
        Ok(kernel.launch(stream, grid, function, input, unique, count, &mut cells)?)
    }

    /// Checks these arguments' lengths. Even an empty input gets a block, which sets the count.
    fn prepare<const K: usize>(
        stream: &Stream,
        input: usize,
        count: usize,
    ) -> Result<(Grid, DeviceBuffer<u64>)> {
        check_countable("input", input)?;
        check_length("count", count, 1)?;
        let tiles = input.div_ceil(THREADS * K).max(1);
        Ok((Grid::blocks(tiles), look_back::cells::<u32>(stream, tiles)?))
    }
}
