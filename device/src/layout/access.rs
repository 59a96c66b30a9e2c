//! How a thread's runs are cut into memory accesses, for every layout.

use core::{marker::PhantomData, ptr};

use bytemuck::Pod;

use super::{
    Arrays, BlockShape, EdgeTest, Items, Layout, Region,
    region::{add, is_below, opaque, per_axis},
    shape::Unrolled,
};
use crate::{View2d, wide};

/// An array that may be read for `'a`, or at least this thread's share of it.
pub(crate) struct Source<'a, T, const RANK: usize> {
    pub(super) region: Region<T, RANK>,
    pub(super) borrow: PhantomData<&'a [T]>,
}

impl<'a, T> From<&'a [T]> for Source<'a, T, 1> {
    fn from(elements: &'a [T]) -> Self {
        Self {
            region: ptr::from_ref(elements).cast_mut().into(),
            borrow: PhantomData,
        }
    }
}

impl<'a, T> From<View2d<'a, T>> for Source<'a, T, 2> {
    fn from(view: View2d<'a, T>) -> Self {
        Self {
            region: view.rows.into(),
            borrow: PhantomData,
        }
    }
}

/// A tile's position, in no particular array. `L` then gives the positions of this thread's runs.
pub(crate) struct Tile<L, const RANK: usize> {
    /// A multiple of the tile's size along each axis, or beyond every array. It is at most 2^63 in
    /// one dimension, and 2^31 in more.
    pub(super) start: [usize; RANK],
    pub(super) layout: PhantomData<fn(L) -> L>,
}

impl<L: Layout> Tile<L, 1> {
    /// The tile that has `index` others before it.
    pub(crate) fn nth(index: usize) -> Self {
        let [len] = L::tile(BlockShape::current());
        Self {
            start: [index.saturating_mul(len).min(1 << 63)],
            layout: PhantomData,
        }
    }
}

impl<L: Layout<RANK>, const RANK: usize> Tile<L, RANK> {
    /// The point that this thread's runs are counted from.
    pub(super) fn origin(&self) -> [usize; RANK] {
        add(self.start, L::origin())
    }

    /// This thread's items of `source`, with `fill` for those that do not exist.
    pub(crate) fn load<T: Pod>(&self, source: Source<'_, T, RANK>, fill: T) -> Items<T, L, RANK>
    where
        L::Shape: Arrays,
    {
        let mut items = L::Shape::splat(fill);
        self.read::<L::Shape, T>(source, |run| run, L::Shape::runs(&mut items));
        items
    }

    /// Reads the elements that exist of the layout's run `number(k)` into `runs[k]`.
    pub(super) fn read<S: Unrolled, T: Pod>(
        &self,
        source: Source<'_, T, RANK>,
        number: impl Fn(usize) -> usize,
        mut runs: &mut [S::Run<T>],
    ) {
        self.each_access::<S, T, _>(
            source.region,
            number,
            &mut runs,
            // SAFETY: the run is this thread's part of a readable array, and whole and aligned.
            |runs, k, run| runs[k] = unsafe { wide::read(run) },
            // SAFETY: the element exists, and is this thread's part of a readable array.
            |runs, k, index, element| runs[k].as_mut()[index] = unsafe { element.read() },
        );
    }

    /// Finds this thread's elements of `region`. It calls `whole(state, k, address)` for a run that
    /// exists in full and is aligned for wide accesses, and `element(state, k, index, address)` for
    /// each other element that exists.
    ///
    /// `k` counts the runs of the shape `S`, and stands for the layout's run `number(k)`. `state` is
    /// what both closures change.
    pub(super) fn each_access<S: Unrolled, T: Pod, State>(
        &self,
        region: Region<T, RANK>,
        number: impl Fn(usize) -> usize,
        state: &mut State,
        mut whole: impl FnMut(&mut State, usize, *mut S::Run<T>),
        mut element: impl FnMut(&mut State, usize, usize, *mut T),
    ) {
        const { assert!(S::RUN == L::Shape::RUN) };
        let offset_of = |k: usize| {
            let run = number(k);
            (run < L::Shape::RUNS && L::has(run)).then(|| L::offset(run))
        };
        macro_rules! each_run {
            (|$k:pat_param, $offset:ident| $body:expr) => {
                S::each_run(|k| {
                    if let ($k, Some($offset)) = (k, offset_of(k)) {
                        $body
                    }
                })
            };
        }
        // Run `k` is `offset` from the element at `first`, beyond which the array has `rest`.
        let mut by_element = |state: &mut State, k, offset: [usize; RANK], (first, rest)| {
            S::each_in_run(|index| {
                let mut offset = offset;
                offset[0] += index;
                if is_below(offset, rest) {
                    element(state, k, index, region.step(first, offset));
                }
            });
        };
        let edge_from = |point| {
            let point = opaque(point);
            (region.at(point), region.beyond(point))
        };
        let run_size = per_axis(|axis| if axis == 0 { S::RUN } else { 1 });
        let (origin, is_aligned) = (self.origin(), region.is_aligned::<S::Run<T>>());

        if const { matches!(L::EDGE_TEST, EdgeTest::Run) } {
            if is_aligned && region.extent[0].is_multiple_of(S::RUN) {
                // The edge lies between two runs. With no second path for each, all of the loads
                // are in flight together.
                each_run!(|k, offset| {
                    let start = add(origin, offset);
                    if region.contains(start) {
                        whole(state, k, region.at(start).cast());
                    }
                });
            } else {
                let origin = opaque(origin);
                each_run!(|k, offset| {
                    let start = add(origin, offset);
                    if is_aligned & region.reaches(add(start, run_size)) {
                        whole(state, k, region.at(start).cast());
                    } else {
                        by_element(state, k, [0; RANK], edge_from(start));
                    }
                });
            }
            return;
        }

        let end = if const { matches!(L::EDGE_TEST, EdgeTest::Tile) } {
            add(self.start, L::tile(BlockShape::current()))
        } else {
            let mut size = [0; RANK];
            each_run!(|_, offset| {
                size = per_axis(|axis| size[axis].max(offset[axis] + run_size[axis]));
            });
            add(origin, size)
        };
        // Where a thread has one element, the test for it leaves nothing more to find out.
        let is_exact = const { matches!(L::EDGE_TEST, EdgeTest::Thread) && S::RUN * S::RUNS == 1 };
        if is_aligned & region.reaches(end) {
            let first = region.at(origin);
            each_run!(|k, offset| whole(state, k, region.step(first, offset).cast()));
        } else if !(is_exact && is_aligned) {
            let edge = edge_from(origin);
            each_run!(|k, offset| by_element(state, k, offset, edge));
        }
    }
}
