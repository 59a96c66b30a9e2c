//! A thread's part of one tile.

use core::{fmt, marker::PhantomData, slice};

use bytemuck::{Pod, Zeroable};

use super::{Arrays, Items, Layout, Region, Tile, access::Source, region::add, shape::Unrolled};
use crate::{View2d, wide};

/// The runs that one thread owns in one tile of an output, by the layout `L`.
///
/// Where the output ends within the tile, some of them are cut short or do not exist. Loads give a
/// fill for what is missing, and stores leave it out.
pub struct Share<'a, T, L, const RANK: usize = 1> {
    region: Region<T, RANK>,
    tile: Tile<L, RANK>,
    tile_index: [usize; RANK],
    borrow: PhantomData<&'a mut [T]>,
}

impl<T, L: Layout<RANK>, const RANK: usize> Share<'_, T, L, RANK> {
    /// # Safety
    /// `tile_start` must be `tile_index` times the tile's size, and be at most `region`'s extent.
    /// The elements that `L` gives this thread in that tile must be this share's alone. If they are
    /// not initialised, they must not be read, and only a `MaybeUninit` may be borrowed.
    pub(crate) unsafe fn new(
        region: Region<T, RANK>,
        tile_index: [usize; RANK],
        tile_start: [usize; RANK],
    ) -> Self {
        Self {
            region,
            tile: Tile {
                start: tile_start,
                layout: PhantomData,
            },
            tile_index,
            borrow: PhantomData,
        }
    }
}

impl<T: Pod, L: Layout<RANK>, const RANK: usize> Share<'_, T, L, RANK> {
    /// Reads the elements that exist of the layout's run `number(k)` into `runs[k]`.
    pub(crate) fn read<S: Unrolled>(
        &mut self,
        number: impl Fn(usize) -> usize,
        runs: &mut [S::Run<T>],
    ) {
        let source = Source {
            region: self.region,
            borrow: PhantomData,
        };
        self.tile.read::<S, T>(source, number, runs);
    }

    /// Writes `value(k, index)` to each element that exists of the layout's run `number(k)`.
    pub(crate) fn write<S: Unrolled>(
        &mut self,
        number: impl Fn(usize) -> usize,
        mut value: impl FnMut(usize, usize) -> T,
    ) {
        self.tile.each_access::<S, T, _>(
            self.region,
            number,
            &mut value,
            |value, k, run| {
                let mut values = S::Run::<T>::zeroed();
                S::each_in_run(|index| values.as_mut()[index] = value(k, index));
                // SAFETY: the run is this share's, and whole and aligned.
                unsafe { wide::write(run, values) }
            },
            |value, k, index, element| {
                let value = value(k, index);
                // SAFETY: the element exists, and is this share's.
                unsafe { element.write(value) }
            },
        );
    }
}

impl<T: Pod, L: Layout<RANK, Shape: Arrays>, const RANK: usize> Share<'_, T, L, RANK> {
    /// The output's present values, with `fill` for elements that do not exist.
    pub fn load_or(&mut self, fill: T) -> Items<T, L, RANK> {
        let mut items = L::Shape::splat(fill);
        self.read::<L::Shape>(|run| run, L::Shape::runs(&mut items));
        items
    }

    /// Writes the items for the elements that exist.
    pub fn store(&mut self, mut items: Items<T, L, RANK>) {
        let runs = L::Shape::runs(&mut items);
        self.write::<L::Shape>(|run| run, |run, index| runs[run].as_ref()[index]);
    }
}

impl<'a, T, L: Layout> Share<'a, T, L> {
    /// How many tiles of the output come before this one.
    pub fn tile(&self) -> usize {
        self.tile_index[0]
    }

    /// The index at which the thread's first run starts. It may be beyond the output's end.
    pub fn start(&self) -> usize {
        add(self.tile.origin(), L::offset(0))[0]
    }

    /// The elements of `input` at this share's indices, with `fill` for any beyond its end.
    pub fn load_from<U: Pod>(&self, input: &[U], fill: U) -> Items<U, L>
    where
        L::Shape: Arrays,
    {
        self.tile.load(input.into(), fill)
    }

    /// The elements that exist of the thread's first run.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        let reborrowed = Share::<T, L> {
            tile: Tile { ..self.tile },
            ..*self
        };
        reborrowed.into_first_run()
    }

    /// The output, and the index in it at which the tile starts.
    pub(crate) fn into_parts(self) -> (Region<T, 1>, usize) {
        (self.region, self.tile.start[0])
    }

    pub(crate) fn into_first_run(self) -> &'a mut [T] {
        let (start, [len]) = (self.start(), self.region.extent);
        if L::has(0) && start < len {
            let len = (len - start).min(L::Shape::RUN);
            // SAFETY: these elements exist and are this share's, which is consumed.
            unsafe { slice::from_raw_parts_mut(self.region.first.add(start), len) }
        } else {
            &mut []
        }
    }
}

impl<T, L: Layout<2>> Share<'_, T, L, 2> {
    /// The `(x, y)` at which the block's tile starts.
    pub fn block_origin(&self) -> (usize, usize) {
        self.tile.start.into()
    }

    /// The `(x, y)` at which the thread's first run starts. It may be beyond the output's edges.
    pub fn origin(&self) -> (usize, usize) {
        add(self.tile.origin(), L::offset(0)).into()
    }

    /// The elements of `input` at this share's positions, with `fill` for any beyond its edges.
    pub fn load_from<U: Pod>(&self, input: View2d<'_, U>, fill: U) -> Items<U, L, 2>
    where
        L::Shape: Arrays,
    {
        self.tile.load(input.into(), fill)
    }
}

impl<T, L, const RANK: usize> fmt::Debug for Share<'_, T, L, RANK> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Share"))
            .field("tile", &self.tile_index)
            .finish_non_exhaustive()
    }
}
