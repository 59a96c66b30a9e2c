//! Merge sort, of a whole slice or of each of its segments.
//!
//! Each block sorts a tile. Then each pass merges neighbouring runs of tiles: one kernel finds where
//! every tile of the result starts in its two runs, and another merges each tile in shared memory.
//!
//! With segments, only the one that straddles the middle of two runs has anything to merge. A pass
//! lists the tiles of that segment, merges those, and copies them back.

use core::ops::Range;

use redwave_device::{cell::Cell, prelude::*};

use crate::{
    block_sort::{Items, Segments, Staged, Whole, merge_path},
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

/// Sorts each tile, in place or `into_spare`. With segments, it notes the one that each tile starts in.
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
    staging: Shared<[Wide; WIDES]>,
    of_threads: Shared<[[u16; 2]; THREADS]>,
) where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
    let start = (block::index() * THREADS * N) as u32;
    let indices = start..(start + (THREADS * N) as u32).min(keys.len() as u32);
    let (len, exchange) = (indices.end - start, Exchange::new(staging));
    let (staged, less) = (Staged::<T, V, N, PAIRS>::new(&exchange), |a, b| {
        C::less(function, a, b)
    });
    Slices(&keys, &values).stage(staged, len, |position| start + position);
    exchange.sync();

    let mut items = staged.blocked();
    if BY_SEGMENT {
        for segment in grid::stride(offsets.len() - 1) {
            segments::checked(offsets, segment, keys.len());
        }
        let (segment, links) =
            find_segment(offsets, start + (thread::index() * N) as u32, N as u32);
        super::reduce::set(first_segments, segment);
        let in_tile = segment.map(|index| index.saturating_sub(start).min(len) as u16);
        let of_threads = block::sync(of_threads.fill(|_| in_tile));
        let links = links & Whole(len).links(N);
        items.sort(
            &exchange,
            &InTile {
                links,
                of_threads: &of_threads,
            },
            less,
        );
    } else {
        items.sort(&exchange, &Whole(len), less);
    }

    staged.set_blocked(&items);
    exchange.sync();
    let sorted = if into_spare {
        Slices(&spare_keys, &spare_values)
    } else {
        Slices(&keys, &values)
    };
    sorted.store(staged, indices);
}

/// The start and end of the segment that has index `first`, and the [links](Segments::links) of the
/// `n` elements from there on.
fn find_segment(offsets: &[u32], first: u32, n: u32) -> ([u32; 2], u32) {
    let (earlier, later) = offsets.split_at(offsets.partition_point(|&offset| offset <= first));
    let heads = later
        .iter()
        .map(|offset| offset.wrapping_sub(first + 1))
        .take_while(|&link| link < n - 1);
    let bounds = [earlier.last(), later.first()].map(|offset| offset.copied().unwrap_or(first));
    (
        bounds,
        heads.fold(u32::MAX, |links, link| links & !(1 << link)),
    )
}

/// The segments of a tile.
struct InTile<'a> {
    links: u32,
    of_threads: &'a [[u16; 2]; THREADS],
}

impl Segments for InTile<'_> {
    fn links(&self, _: usize) -> u32 {
        self.links
    }

    fn at_thread(&self, thread: u32) -> Range<u32> {
        let [start, end] = self.of_threads[thread as usize % THREADS];
        start.into()..end.into()
    }
}

/// A pass, which merges runs of `1 << level` tiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    len: u32,
    tile_len: u32,
    level: u32,
}

/// One tile's part in a pass.
struct Merger {
    /// The sorted runs are `start..middle` and `middle..end`.
    start: u32,
    middle: u32,
    end: u32,
    /// What the tile has of their merger.
    indices: Range<u32>,
}

impl Pass {
    /// `first_segments` is empty unless there are segments.
    fn merger(self, tile: u32, first_segments: &[[u32; 2]]) -> Merger {
        let index_of = |tile: u32| tile.saturating_mul(self.tile_len).min(self.len);
        let (first, tiles) = (tile & !((2 << self.level) - 1), 1 << self.level);
        let [mut start, middle, mut end] = [first, first + tiles, first + 2 * tiles].map(index_of);
        if !first_segments.is_empty() {
            (start, end) = match first_segments.get((first + tiles) as usize) {
                Some(&[from, to]) if from < middle => (from.max(start), to.min(end).max(middle)),
                _ => (middle, middle),
            };
        }
        Merger {
            start,
            middle,
            end,
            indices: index_of(tile).max(start)..index_of(tile + 1).min(end),
        }
    }
}

/// Finds how many elements of the left run come before each tile of the result. With segments, it
/// also adds the tiles that have any work to `listed`, and counts them in `listed_count`.
#[kernel(block = THREADS, template)]
pub fn split<T: Pod, F: CheckedBitPattern, C: Order<T, F>>(
    function: F,
    keys: &[T],
    pass: Pass,
    first_segments: &[[u32; 2]],
    splits: Output<u32>,
    listed: Cells<u32>,
    listed_count: Atomics<u32>,
) {
    for (tile, split) in splits {
        let Merger {
            start,
            middle,
            end,
            indices,
        } = pass.merger(tile as u32, first_segments);
        *split = 0;
        if !indices.is_empty() {
            *split = merge_path(
                middle - start,
                end - middle,
                indices.start - start,
                |right, left| {
                    C::less(
                        function,
                        keys[(middle + right) as usize],
                        keys[(start + left) as usize],
                    )
                },
            );
            if let [count] = &*listed_count {
                listed[count.fetch_add(1) as usize].set(tile as u32);
            }
        }
    }
}

/// Merges every tile, or with segments the listed ones. With `only_copies`, it copies those instead.
#[kernel(block = THREADS, template)]
pub fn merge_tiles<T, V, F, C, const PAIRS: bool, const N: usize, const WIDES: usize>(
    function: F,
    keys: Cells<T>,
    values: Cells<V>,
    merged_keys: Cells<T>,
    merged_values: Cells<V>,
    pass: Pass,
    first_segments: &[[u32; 2]],
    splits: &[u32],
    listed: &[u32],
    listed_count: &[u32],
    only_copies: bool,
    staging: Shared<[Wide; WIDES]>,
) where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
    let exchange = Exchange::new(staging);
    let staged = Staged::<T, V, N, PAIRS>::new(&exchange);
    let count = listed_count
        .first()
        .map_or(splits.len(), |&count| count as usize);
    for turn in (block::index()..count).step_by(grid::blocks()) {
        let tile = listed.get(turn).map_or(turn, |&tile| tile as usize);
        let Merger {
            start,
            middle,
            end,
            indices,
        } = pass.merger(tile as u32, first_segments);
        let len = indices.end - indices.start;
        let (left, right, left_len) = if only_copies {
            (indices.start, 0, len)
        } else {
            let (before, through) = (
                splits[tile],
                if indices.end == end {
                    middle - start
                } else {
                    splits[tile + 1]
                },
            );
            assert!(
                through.wrapping_sub(before) <= len,
                "the comparison is not a total order"
            );
            (
                start + before,
                middle + (indices.start - start - before),
                through - before,
            )
        };
        let index = |position: u32| {
            position
                + if position < left_len {
                    left
                } else {
                    right.wrapping_sub(left_len)
                }
        };
        Slices(&keys, &values).stage(staged, len, index);
        // A tile that comes from one run is in order already, and each thread stores what it staged.
        if 0 < left_len && left_len < len {
            exchange.sync();
            let skipped = (thread::index() * N) as u32;
            let items = staged.merge([0, left_len, len], 0..len, skipped, |a, b| {
                C::less(function, a, b)
            });
            exchange.sync();
            staged.set_blocked(&items);
            exchange.sync();
        }
        Slices(&merged_keys, &merged_values).store(staged, indices);
    }
}

#[cfg(not(gpu))]
pub use host::*;

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{DeviceWrite, Read},
    };

    use super::*;
    use crate::{
        Result,
        error::{check_countable, check_length},
        launch,
    };

    /// The kernels of one sort.
    pub(crate) struct Sorter<
        'a,
        T,
        V,
        F,
        C,
        const PAIRS: bool,
        const BY_SEGMENT: bool,
        const N: usize,
        const WIDES: usize,
    >(
        pub(crate) &'a SortTiles<T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>,
        pub(crate) &'a Split<T, F, C>,
        pub(crate) &'a MergeTiles<T, V, F, C, PAIRS, N, WIDES>,
    )
    where
        T: Pod,
        V: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>;

    type Kernels<
        T,
        V,
        F,
        C,
        const PAIRS: bool,
        const BY_SEGMENT: bool,
        const N: usize,
        const WIDES: usize,
    > = (
        SortTiles<T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>,
        Split<T, F, C>,
        MergeTiles<T, V, F, C, PAIRS, N, WIDES>,
    );

    pub fn keys<
        T: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>,
        const N: usize,
        const WIDES: usize,
    >(
        kernels: &Kernels<T, u8, F, C, false, false, N, WIDES>,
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
        T: Pod,
        V: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>,
        const PAIRS: bool,
        const N: usize,
        const WIDES: usize,
    >(
        (tiles, split, merge): &Kernels<T, V, F, C, PAIRS, false, N, WIDES>,
        stream: &Stream,
        function: F,
        keys: impl DeviceWrite<T>,
        values: impl DeviceWrite<V>,
    ) -> Result {
        Sorter(tiles, split, merge).sort(stream, function, keys, values, &launch::nothing(stream)?)
    }

    pub fn keys_by_segment<
        T: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>,
        const N: usize,
        const WIDES: usize,
    >(
        kernels: &Kernels<T, u8, F, C, false, true, N, WIDES>,
        stream: &Stream,
        function: F,
        keys: impl DeviceWrite<T>,
        offsets: impl Read<u32>,
    ) -> Result {
        pairs_by_segment(
            kernels,
            stream,
            function,
            keys,
            &mut launch::nothing(stream)?,
            offsets,
        )
    }

    pub fn pairs_by_segment<
        T: Pod,
        V: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>,
        const PAIRS: bool,
        const N: usize,
        const WIDES: usize,
    >(
        (tiles, split, merge): &Kernels<T, V, F, C, PAIRS, true, N, WIDES>,
        stream: &Stream,
        function: F,
        keys: impl DeviceWrite<T>,
        values: impl DeviceWrite<V>,
        offsets: impl Read<u32>,
    ) -> Result {
        segments::count(offsets.len(), keys.len())?;
        Sorter(tiles, split, merge).sort(stream, function, keys, values, offsets)
    }

    impl<T, V, F, C, const PAIRS: bool, const BY_SEGMENT: bool, const N: usize, const WIDES: usize>
        Sorter<'_, T, V, F, C, PAIRS, BY_SEGMENT, N, WIDES>
    where
        T: Pod,
        V: Pod,
        F: CheckedBitPattern,
        C: Order<T, F>,
    {
        pub(crate) fn sort(
            self,
            stream: &Stream,
            function: F,
            mut keys: impl DeviceWrite<T>,
            mut values: impl DeviceWrite<V>,
            offsets: impl Read<u32>,
        ) -> Result {
            let (Self(sort_tiles, split, merge_tiles), len) = (self, keys.len());
            check_countable("keys", len)?;
            check_length("values", values.len(), if PAIRS { len } else { 0 })?;
            let tiles = len.div_ceil(THREADS * N);
            let levels = tiles.next_power_of_two().ilog2();
            let if_merged = |len: usize| if levels > 0 { len } else { 0 };
            let if_listed = |len: usize| if BY_SEGMENT { if_merged(len) } else { 0 };
            let (mut spare_keys, mut spare_values) = (
                launch::temporary(stream, if_merged(len))?,
                launch::temporary(stream, if_merged(values.len()))?,
            );
            let (mut splits, mut listed) = (
                launch::temporary(stream, if_merged(tiles))?,
                launch::temporary(stream, if_listed(tiles))?,
            );
            let mut first_segments = launch::temporary(stream, if_listed(tiles))?;
            let mut listed_counts = stream.scratch(if_listed(levels as usize))?;

            // Without segments each pass changes sides, and the last must end in the caller's buffers.
            let into_spare = !BY_SEGMENT && levels % 2 == 1;
            let (mut from, mut to) = (
                (keys.view_mut(), values.view_mut()),
                (spare_keys.view_mut(), spare_values.view_mut()),
            );
            let grid = Grid::blocks(tiles);
            sort_tiles.launch(
                stream,
                grid,
                function,
                &mut from.0,
                &mut from.1,
                &mut to.0,
                &mut to.1,
                into_spare,
                offsets,
                &mut first_segments,
            )?;
            if into_spare {
                (from, to) = (to, from);
            }

            let grid = if BY_SEGMENT {
                Grid::blocks(tiles.min(launch::resident_blocks(stream, THREADS)))
            } else {
                grid
            };
            for level in 0..levels {
                let pass = Pass {
                    len: len as u32,
                    tile_len: (THREADS * N) as u32,
                    level,
                };
                let mut count = listed_counts
                    .slice_mut(if_listed(level as usize)..if_listed(level as usize + 1))?;
                split.launch(
                    stream,
                    Grid::auto(),
                    function,
                    &from.0,
                    pass,
                    &first_segments,
                    &mut splits,
                    &mut listed,
                    &mut count,
                )?;
                for only_copies in [false, true].into_iter().take(1 + usize::from(BY_SEGMENT)) {
                    merge_tiles.launch(
                        stream,
                        grid,
                        function,
                        &mut from.0,
                        &mut from.1,
                        &mut to.0,
                        &mut to.1,
                        pass,
                        &first_segments,
                        &splits,
                        &listed,
                        &count,
                        only_copies,
                    )?;
                    (from, to) = (to, from);
                }
            }
            Ok(())
        }
    }
}
