//! Merge sort, of a whole slice or of each of its segments.
//!
//! Each block sorts a tile. Then each pass merges neighbouring runs of tiles from one buffer into
//! another: a block finds where its tile of the result starts in both runs, and merges it in shared memory.
//!
//! With segments, only the one that straddles the middle of two runs has anything to merge. The two
//! buffers start alike, so a pass moves only that segment, and what the pass before it has changed.
//! A tile's edge moves back to the start of a segment that is near, so short ones need no pass at all.

#[cfg(not(gpu))]
mod host;
mod segmented;
mod tiling;

use core::ops::Range;

use redwave_device::{cell::Cell, prelude::*};

#[cfg(not(gpu))]
pub use self::host::*;
use self::{
    segmented::Edges,
    tiling::{Merger, Pass, Tiling, for_both_edges},
};
use crate::{
    block_sort::{Items, Staged, Whole},
    exchange::{self, Exchange},
    key::Order,
    segments,
    tile::{self, Wide, checked_size, clamp},
};

const THREADS: usize = 256;

/// Sorts elements in place, and keeps the order of equal ones. It takes temporary memory of their
/// size. If the comparison is not a total order, their order is unspecified or the launch panics.
///
/// | Declaration | Method |
/// |---|---|
/// | `merge_sort!(name = \|a: T, b: T\| …)`, which says whether `a` comes before `b` | `name(stream, keys)` |
/// | `merge_sort!(name = T)` or `merge_sort!(name = \|x: T\| -> K { … })`, by a [`Key`](crate::Key) | The same |
/// | Any of those, and then `, V` | `name(stream, keys, values)`, where each value moves with its key |
#[macro_export]
macro_rules! merge_sort {
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty;) => {
        $crate::merge_sort!(@ $head $T, u8, $crate::__order!($T $(, $U)?), false, false, keys(
            keys: impl $crate::__private::DeviceWrite<$T>
        ));
    };
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty; $V:ty) => {
        $crate::merge_sort!(@ $head $T, $V, $crate::__order!($T $(, $U)?), true, false, pairs(
            keys: impl $crate::__private::DeviceWrite<$T>,
            values: impl $crate::__private::DeviceWrite<$V>
        ));
    };
    (@ $head:tt $T:ty, $V:ty, $C:ty, $pairs:literal, $by_segment:literal, $run:ident $parameters:tt) => {
        $crate::__method! { $head
            merge_sort::$run $parameters
            {
                tiles: __file::SortTiles<
                    $T, $V, __Function, $C, $pairs, $by_segment,
                    { __file::items::<$T, $V>($pairs) }, { __file::wides::<$T, $V>($pairs) }
                >,
                split: __file::Split<$T, __Function, $C>,
                merge: __file::MergeTiles<
                    $T, $V, __Function, $C, $pairs,
                    { __file::items::<$T, $V>($pairs) }, { __file::wides::<$T, $V>($pairs) }
                >,
            }
        }
    };
    ($($declaration:tt)*) => { $crate::__declare!(merge_sort $($declaration)*); };
}

/// Sorts each segment `offsets[s]..offsets[s + 1]` on its own, as [`merge_sort!`] does and with the
/// same declarations. By a key, that is the order of [`radix_sort!`](crate::radix_sort). The offsets must rise from 0 to
/// the length, or the launch panics.
///
/// The method is `name(stream, keys, offsets)` or `name(stream, keys, values, offsets)`.
#[macro_export]
macro_rules! sort_by_segment {
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty;) => {
        $crate::merge_sort!(@ $head $T, u8, $crate::__order!($T $(, $U)?), false, true, keys_by_segment(
            keys: impl $crate::__private::DeviceWrite<$T>,
            offsets: impl $crate::__private::Read<u32>
        ));
    };
    (@ $head:tt [$T:ty $(, $U:ty)?] -> $R:ty; $V:ty) => {
        $crate::merge_sort!(@ $head $T, $V, $crate::__order!($T $(, $U)?), true, true, pairs_by_segment(
            keys: impl $crate::__private::DeviceWrite<$T>,
            values: impl $crate::__private::DeviceWrite<$V>,
            offsets: impl $crate::__private::Read<u32>
        ));
    };
    ($($declaration:tt)*) => { $crate::__declare!(sort_by_segment $($declaration)*); };
}

/// How many elements a thread has: an odd number, whose tile takes at most 36 KiB.
pub const fn items<T, V>(pairs: bool) -> usize {
    let bytes = checked_size::<T>() + if pairs { checked_size::<V>() } else { 0 };
    (clamp(if bytes <= 16 { 96 } else { 144 } / bytes, 1, 17) - 1) | 1
}

pub const fn wides<T, V>(pairs: bool) -> usize {
    let tile = THREADS * items::<T, V>(pairs);
    exchange::wides::<T>(tile) + if pairs { exchange::wides::<V>(tile) } else { 0 }
}

/// Keys, and their values if there are any.
#[derive(Clone, Copy)]
struct Slices<'a, T, V>(&'a [Cell<T>], &'a [Cell<V>]);

impl<T: Pod, V: Pod> Slices<'_, T, V> {
    /// Stages `len` elements, where the one for position `p` is at `index(p)`.
    fn stage<const N: usize, const PAIRS: bool>(
        self,
        staged: Staged<'_, T, V, N, PAIRS>,
        len: u32,
        index: impl Fn(u32) -> u32,
    ) {
        fn load<T: Pod, const N: usize>(
            cells: &[Cell<T>],
            len: u32,
            index: impl Fn(u32) -> u32,
        ) -> [T; N] {
            let Some(last) = cells.len().min(u32::MAX as usize).checked_sub(1) else {
                return [T::zeroed(); N];
            };
            tile::load_striped(len as usize, |position| {
                cells[last.min(index(position as u32) as usize)].get()
            })
        }
        staged.set_striped(&Items {
            keys: load(self.0, len, &index),
            values: if PAIRS {
                load(self.1, len, &index)
            } else {
                [V::zeroed(); N]
            },
        });
    }

    fn store<const N: usize, const PAIRS: bool>(
        self,
        staged: Staged<'_, T, V, N, PAIRS>,
        indices: Range<u32>,
    ) {
        let (items, indices) = (
            staged.striped(),
            indices.start as usize..indices.end as usize,
        );
        tile::store_striped(self.0.get(indices.clone()).unwrap_or_default(), items.keys);
        if PAIRS {
            tile::store_striped(self.1.get(indices).unwrap_or_default(), items.values);
        }
    }
}

/// Sorts each tile, in place or `into_spare`. With segments it writes both, and notes the segment that
/// each tile starts in, and the levels at which one crosses a tile's edge.
#[kernel(block = THREADS, template)]
pub fn sort_tiles<
    T,
    V,
    F,
    C,
    const PAIRS: bool,
    const BY_SEGMENT: bool,
    const N: usize,
    const WIDES: usize,
>(
    function: F,
    keys: Cells<T>,
    values: Cells<V>,
    spare_keys: Cells<T>,
    spare_values: Cells<V>,
    into_spare: bool,
    offsets: &[u32],
    first_segments: Output<[u32; 2], PerBlock>,
    busy_levels: Atomics<u32>,
    staging: Shared<[Wide; WIDES]>,
    of_threads: Shared<[[u16; 2]; THREADS]>,
) where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
    let (tile, tiling) = (
        block::index() as u32,
        Tiling::new(keys.len(), N, BY_SEGMENT),
    );
    let edges = BY_SEGMENT.then(|| {
        for segment in grid::stride(offsets.len() - 1) {
            segments::checked(offsets, segment, keys.len());
        }
        Edges::find(offsets, tiling, tile)
    });
    let edge = |edge: usize| {
        tiling.edge(
            tile + edge as u32,
            edges.as_ref().map(|it| it.segment(edge)),
        )
    };
    let start = edge(0);
    let indices = start..edge(1).max(start).min(start + (THREADS * N) as u32);
    let (len, exchange) = (indices.end - start, Exchange::new(staging));
    let (staged, less) = (Staged::<T, V, N, PAIRS>::new(&exchange), |a, b| {
        C::less(function, a, b)
    });
    Slices(&keys, &values).stage(staged, len, |position| start + position);
    exchange.sync();

    let mut items = staged.blocked();
    if let Some(edges) = edges {
        let first @ [first_start, _] = edges.segment(0);
        super::reduce::set(first_segments, first);
        if let ([levels], 0) = (&*busy_levels, thread::index())
            && first_start < start
        {
            // The tile's edge is the middle of two runs at the level of its number's lowest bit.
            levels.fetch_or(tile & tile.wrapping_neg());
        }
        items.sort(&exchange, &edges.share(&indices, N, of_threads), less);
    } else {
        items.sort(&exchange, &Whole(len), less);
    }

    staged.set_blocked(&items);
    exchange.sync();
    let (own, spare) = (Slices(&keys, &values), Slices(&spare_keys, &spare_values));
    if BY_SEGMENT {
        own.store(staged, indices.clone());
    }
    if BY_SEGMENT || into_spare { spare } else { own }.store(staged, indices);
}

/// Finds how many elements of the left run come before each tile of the result.
#[kernel(block = THREADS, template)]
pub fn split<T: Pod, F: CheckedBitPattern, C: Order<T, F>>(
    function: F,
    keys: &[T],
    pass: Pass,
    first_segments: &[[u32; 2]],
    busy_levels: &[u32],
    splits: Output<u32>,
) {
    for (tile, split) in splits {
        let merger = pass.merger(tile as u32, first_segments);
        *split = 0;
        if !pass.is_idle(busy_levels) && !merger.indices.is_empty() {
            let key = |index: usize| keys[index.min(keys.len() - 1)];
            *split = merger
                .path(merger.indices.start, key, |a, b| C::less(function, a, b))
                .alone::<3>();
        }
    }
}

/// The blocks stride over the tiles. If there are no `splits`, each finds its own.
#[kernel(block = THREADS, template)]
pub fn merge_tiles<T, V, F, C, const PAIRS: bool, const N: usize, const WIDES: usize>(
    function: F,
    keys: Cells<T>,
    values: Cells<V>,
    merged_keys: Cells<T>,
    merged_values: Cells<V>,
    pass: Pass,
    first_segments: &[[u32; 2]],
    busy_levels: &[u32],
    splits: &[u32],
    staging: Shared<[Wide; WIDES]>,
) where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
    if pass.is_idle(busy_levels) {
        return;
    }
    let (exchange, less) = (Exchange::new(staging), |a, b| C::less(function, a, b));
    let staged = Staged::<T, V, N, PAIRS>::new(&exchange);
    // Where a tile's part of the left run starts and ends, counted from the run's start.
    let left_part = |tile: usize, merger: &Merger| match splits.get(tile) {
        Some(&before) if merger.indices.end == merger.end => [before, merger.middle - merger.start],
        Some(&before) => [before, splits[tile + 1]],
        None => for_both_edges(|edge| {
            let index = if edge == 0 {
                merger.indices.start
            } else {
                merger.indices.end
            };
            merger
                .path(index, |index| keys[index].get(), less)
                .with_wave()
        }),
    };

    for tile in (block::index()..pass.tiling.tiles() as usize).step_by(grid::blocks()) {
        let merger = pass.merger(tile as u32, first_segments);
        let mut stale = pass.stale(tile as u32, first_segments, &merger.indices);
        // First a copy of what is stale, if anything is, and then the merger.
        loop {
            let is_copy = !stale.is_empty();
            let indices = if is_copy {
                stale
            } else {
                merger.indices.clone()
            };
            if indices.is_empty() {
                break;
            }
            let len = indices.end - indices.start;
            let (left, right, left_len) = if is_copy {
                (indices.start, 0, len)
            } else {
                let [before, through] = left_part(tile, &merger);
                assert!(
                    through.wrapping_sub(before) <= len,
                    "the comparison is not a total order"
                );
                (
                    merger.start + before,
                    merger.middle + (indices.start - merger.start - before),
                    through - before,
                )
            };
            let index = |position: u32| {
                position.wrapping_add(if position < left_len {
                    left
                } else {
                    right.wrapping_sub(left_len)
                })
            };
            Slices(&keys, &values).stage(staged, len, index);
            // A tile that comes from one run is in order already, and each thread stores what it staged.
            if 0 < left_len && left_len < len {
                exchange.sync();
                let items = staged.merge(
                    [0, left_len, len],
                    0..len,
                    (thread::index() * N) as u32,
                    less,
                );
                exchange.sync();
                staged.set_blocked(&items);
                exchange.sync();
            }
            Slices(&merged_keys, &merged_values).store(staged, indices);
            if !is_copy {
                break;
            }
            stale = 0..0;
            block::barrier();
        }
    }
}
