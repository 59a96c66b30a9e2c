//! Merge sort, of a whole slice or of each of its segments.
//!
//! Each block sorts a tile. Then each pass merges neighbouring runs of tiles from one buffer into
//! another: a block finds where its tile of the result starts in both runs, and merges it in shared memory.
//!
//! With segments, only the one that straddles the middle of two runs has anything to merge. The two
//! buffers start alike, so a pass moves only that segment, and what the pass before it has changed.
//! A tile's edge moves back to the start of a segment that is near, so short ones need no pass at all.

use core::ops::Range;

use redwave_device::{cell::Cell, prelude::*};

use crate::{
    block_sort::{Items, Segments, Staged, Whole},
    exchange::{self, Exchange},
    key::Order,
    search::{Search, merge_path},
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
/// each tile starts in.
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
    let (tile, tiling) = (
        block::index() as u32,
        Tiling::new(keys.len(), N, BY_SEGMENT),
    );
    // For the tile's two nominal edges, how many offsets lie at or before each.
    let mut passed = [0; 2];
    if BY_SEGMENT {
        for segment in grid::stride(offsets.len() - 1) {
            segments::checked(offsets, segment, keys.len());
        }
        passed = for_both_edges(|edge| {
            let index = tiling.nominal_edge(tile + edge);
            Search {
                low: 0,
                high: offsets.len() as u32,
                is_before: |at: u32| offsets[at as usize] <= index,
            }
            .with_wave()
        });
    }
    let segment_at = |edge: usize| BY_SEGMENT.then(|| segment_before(offsets, passed[edge]));
    let segments = [segment_at(0), segment_at(1)];
    let start = tiling.edge(tile, segments[0]);
    let indices = start
        ..tiling
            .edge(tile + 1, segments[1])
            .max(start)
            .min(start + (THREADS * N) as u32);
    let (len, exchange) = (indices.end - start, Exchange::new(staging));
    let (staged, less) = (Staged::<T, V, N, PAIRS>::new(&exchange), |a, b| {
        C::less(function, a, b)
    });
    Slices(&keys, &values).stage(staged, len, |position| start + position);
    exchange.sync();

    let mut items = staged.blocked();
    if BY_SEGMENT {
        super::reduce::set(first_segments, segments[0].unwrap_or_default());
        // A tile whose edge has moved back starts with that segment, so the offsets before it do not matter.
        let first = start + (thread::index() * N) as u32;
        let is_before = |at: u32| offsets[at as usize] <= first;
        let passed = Search {
            low: passed[0],
            high: passed[1],
            is_before,
        }
        .alone::<1>();
        let (segment, links) = (
            segment_before(offsets, passed),
            links(&offsets[passed as usize..], first, N as u32),
        );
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
    let (own, spare) = (Slices(&keys, &values), Slices(&spare_keys, &spare_values));
    if BY_SEGMENT {
        own.store(staged, indices.clone());
    }
    if BY_SEGMENT || into_spare { spare } else { own }.store(staged, indices);
}

/// Has one wave work out `find(0)` and another `find(1)`, and gives every thread both.
fn for_both_edges(find: impl FnOnce(u32) -> u32) -> [u32; 2] {
    let mut found = [0; 2];
    if wave::index() < 2 {
        let own = find(wave::index() as u32);
        found = if wave::index() == 0 {
            [own, 0]
        } else {
            [0, own]
        };
    }
    block::scan_waves(found, Max).total
}

/// The start and end of the segment that the offset with `passed` before it ends.
fn segment_before(offsets: &[u32], passed: u32) -> [u32; 2] {
    let offset = |index: u32| offsets.get(index as usize).copied().unwrap_or(u32::MAX);
    [offset(passed.wrapping_sub(1)), offset(passed)]
}

/// The [links](Segments::links) of the `n` elements from index `first` on, given the offsets beyond it.
fn links(later: &[u32], first: u32, n: u32) -> u32 {
    let heads = later
        .iter()
        .map(|offset| offset.wrapping_sub(first + 1))
        .take_while(|&link| link < n - 1);
    heads.fold(u32::MAX, |links, link| links & !(1 << link))
}

/// Where a slice's tiles start.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tiling {
    len: u32,
    /// The distance between nominal edges, and how far one may move back. A block can hold their sum.
    step: u32,
    slack: u32,
}

impl Tiling {
    fn new(len: usize, items: usize, by_segment: bool) -> Self {
        let (len, most) = (len as u32, (THREADS * items) as u32);
        let slack = if by_segment { most / 16 } else { 0 };
        Self {
            len,
            step: most - slack,
            slack,
        }
    }

    fn tiles(self) -> u32 {
        self.len.div_ceil(self.step)
    }

    fn nominal_edge(self, tile: u32) -> u32 {
        tile.saturating_mul(self.step).min(self.len)
    }

    /// Where a tile starts, given the segment at its nominal edge.
    fn edge(self, tile: u32, segment: Option<[u32; 2]>) -> u32 {
        let nominal = self.nominal_edge(tile);
        match segment {
            Some([start, _]) if start <= nominal && nominal - start <= self.slack => start,
            _ => nominal,
        }
    }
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
    tiling: Tiling,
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
    /// What the pass before has changed of a tile, unless this one writes all of that in `indices`.
    fn stale(self, tile: u32, first_segments: &[[u32; 2]], indices: &Range<u32>) -> Range<u32> {
        let Some(level) = self
            .level
            .checked_sub(1)
            .filter(|_| !first_segments.is_empty())
        else {
            return 0..0;
        };
        let changed = Self { level, ..self }.merger(tile, first_segments).indices;
        if indices.start <= changed.start && changed.end <= indices.end {
            0..0
        } else {
            changed
        }
    }

    /// `first_segments` is empty unless there are segments.
    fn merger(self, tile: u32, first_segments: &[[u32; 2]]) -> Merger {
        let index_of = |tile: u32| {
            self.tiling
                .edge(tile, first_segments.get(tile as usize).copied())
        };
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

impl Merger {
    /// The search for how many elements of the left run come before `index` in the result.
    fn path<T>(
        &self,
        index: u32,
        key: impl Fn(usize) -> T,
        less: impl Fn(T, T) -> bool,
    ) -> Search<impl Fn(u32) -> bool> {
        let &Self {
            start, middle, end, ..
        } = self;
        merge_path(
            [middle - start, end - middle],
            index - start,
            move |right, left| less(key((middle + right) as usize), key((start + left) as usize)),
        )
    }
}

/// Finds how many elements of the left run come before each tile of the result.
#[kernel(block = THREADS, template)]
pub fn split<T: Pod, F: CheckedBitPattern, C: Order<T, F>>(
    function: F,
    keys: &[T],
    pass: Pass,
    first_segments: &[[u32; 2]],
    splits: Output<u32>,
) {
    for (tile, split) in splits {
        let merger = pass.merger(tile as u32, first_segments);
        *split = 0;
        if !merger.indices.is_empty() {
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
    splits: &[u32],
    staging: Shared<[Wide; WIDES]>,
) where
    T: Pod,
    V: Pod,
    F: CheckedBitPattern,
    C: Order<T, F>,
{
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
            let tiling = Tiling::new(len, N, BY_SEGMENT);
            let tiles = tiling.tiles() as usize;
            let levels = tiles.next_power_of_two().ilog2();
            let if_merged = |len: usize| if levels > 0 { len } else { 0 };
            let resident = launch::resident_blocks(stream, THREADS);
            let (mut spare_keys, mut spare_values) = (
                launch::temporary(stream, if_merged(len))?,
                launch::temporary(stream, if_merged(values.len()))?,
            );
            let mut first_segments =
                launch::temporary(stream, if BY_SEGMENT { if_merged(tiles) } else { 0 })?;
            // A block's own search holds it up and reads more, which matters only once blocks must queue.
            let mut splits = launch::temporary(
                stream,
                if tiles > resident * if BY_SEGMENT { 4 } else { 1 } {
                    tiles
                } else {
                    0
                },
            )?;

            // Each pass changes sides, and the last must end in the caller's buffers.
            let into_spare = levels % 2 == 1;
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

            // With segments, most tiles may have nothing to do.
            let grid = if BY_SEGMENT {
                Grid::blocks(tiles.min(2 * resident))
            } else {
                grid
            };
            for level in 0..levels {
                let pass = Pass { tiling, level };
                if !splits.is_empty() {
                    split.launch(
                        stream,
                        Grid::auto(),
                        function,
                        &from.0,
                        pass,
                        &first_segments,
                        &mut splits,
                    )?;
                }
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
                )?;
                (from, to) = (to, from);
            }
            Ok(())
        }
    }
}
