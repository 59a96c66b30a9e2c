//! A stable merge sort of one block's items.
//!
//! Each thread sorts its own consecutive items. Then neighbouring runs are merged, twice as long in
//! each round: a thread finds where its part of the result starts in both by a binary search, along
//! the *merge path*, and merges that part alone.

use core::{array, hint::select_unpredictable, ops::Range};

use redwave_device::{prelude::*, unroll};

use crate::{
    exchange::{Array, Exchange, wides},
    search::merge_path,
};

/// Sorts the first `len` of the block's items, where each thread has `N` consecutive ones. `less`
/// sees no others. The exchange must have room for all the items, and an odd `N` is fastest.
///
/// ```
/// # use redwave_algorithms::{block_sort, exchange::{Exchange, wides}, tile::Wide};
/// # use redwave_device::prelude::*;
/// fn by_length(points: [[f32; 2]; 3], shared: Shared<[Wide; wides::<[f32; 2]>(64 * 3)]>) -> [[f32; 2]; 3] {
///     let square = |[x, y]: [f32; 2]| x * x + y * y;
///     block_sort::sort(&Exchange::new(shared), points, 64 * 3, |a, b| square(a) < square(b))
/// }
/// ```
pub fn sort<T: Pod, const N: usize, const WIDES: usize>(
    exchange: &Exchange<'_, WIDES>,
    keys: [T; N],
    len: usize,
    less: impl Fn(T, T) -> bool,
) -> [T; N] {
    let mut items = Items::<T, u8, N, false> {
        keys,
        values: [0; N],
    };
    let whole = Whole(len.min(N * block::size()) as u32);
    items.sort(exchange, &whole, less);
    items.keys
}

/// Which of a tile's items may change places.
pub(crate) trait Segments {
    /// Bit `i` says whether this thread's items `i` and `i + 1`, of `n`, are in one segment.
    fn links(&self, n: usize) -> u32;

    /// The positions of the segment that has a thread's first item.
    fn at_thread(&self, thread: u32) -> Range<u32>;
}

/// One segment of this length.
pub(crate) struct Whole(pub(crate) u32);

impl Segments for Whole {
    fn links(&self, n: usize) -> u32 {
        let links = self.0.saturating_sub((thread::index() * n) as u32 + 1);
        !u32::MAX.unbounded_shl(links)
    }

    fn at_thread(&self, _: u32) -> Range<u32> {
        0..self.0
    }
}

/// A thread's keys and, with `PAIRS`, the values that move with them.
#[derive(Clone, Copy)]
pub(crate) struct Items<T, V, const N: usize, const PAIRS: bool> {
    pub(crate) keys: [T; N],
    pub(crate) values: [V; N],
}

/// A tile of them in shared memory.
#[derive(Clone, Copy)]
pub(crate) struct Staged<'a, T, V, const N: usize, const PAIRS: bool> {
    keys: Array<'a, T>,
    values: Array<'a, V>,
}

impl<T: Pod, V: Pod, const N: usize, const PAIRS: bool> Items<T, V, N, PAIRS> {
    /// Sorts each segment. It ends with a barrier after its last use of the exchange.
    pub(crate) fn sort<const WIDES: usize>(
        &mut self,
        exchange: &Exchange<'_, WIDES>,
        segments: &impl Segments,
        less: impl Fn(T, T) -> bool,
    ) {
        const { assert!(N <= 32, "a thread sorts at most 32 items") };
        self.sort_own(segments.links(N), &less);
        let (staged, own, n) = (Staged::new(exchange), thread::index() as u32, N as u32);
        let (mut threads, mut has_changed) = (1, true);
        while threads < block::size() as u32 {
            if has_changed {
                staged.set_blocked(self);
            }
            exchange.sync();
            let first = own & !(2 * threads - 1);
            let [start, middle, end] = [first, first + threads, first + 2 * threads]
                .map(|thread| thread.min(block::size() as u32));
            // Only the segment that straddles the middle has anything to merge.
            let segment = segments.at_thread(middle.min(block::size() as u32 - 1));
            has_changed = (middle < end)
                & (segment.start < (middle * n).min(own * n + n))
                & (segment.end > (middle * n).max(own * n));
            if has_changed {
                let runs = [start * n, middle * n, end * n];
                *self = staged.merge(runs, segment, (own - start) * n, &less);
            }
            exchange.sync();
            threads *= 2;
        }
    }

    /// Odd-even transposition, which is stable and needs only constant indices.
    fn sort_own(&mut self, links: u32, less: impl Fn(T, T) -> bool) {
        for _ in 0..N.div_ceil(2) {
            unroll::<2>(|parity| {
                unroll::<N>(|i| {
                    if i % 2 == parity && i + 1 < N {
                        let is_swapped =
                            links & 1 << i != 0 && less(self.keys[i + 1], self.keys[i]);
                        swap_if(is_swapped, &mut self.keys, i);
                        swap_if(is_swapped, &mut self.values, i);
                    }
                });
            });
        }
    }
}

fn swap_if<T: Copy, const N: usize>(is_swapped: bool, items: &mut [T; N], i: usize) {
    let (a, b) = (items[i], items[i + 1]);
    (items[i], items[i + 1]) = (
        select_unpredictable(is_swapped, b, a),
        select_unpredictable(is_swapped, a, b),
    );
}

impl<'a, T: Pod, V: Pod, const N: usize, const PAIRS: bool> Staged<'a, T, V, N, PAIRS> {
    pub(crate) fn new<const WIDES: usize>(exchange: &'a Exchange<'_, WIDES>) -> Self {
        let len = N * block::size();
        Self {
            keys: exchange.array(0, len),
            values: exchange.array(wides::<T>(len), if PAIRS { len } else { 0 }),
        }
    }

    pub(crate) fn blocked(self) -> Items<T, V, N, PAIRS> {
        self.items(Array::blocked, Array::blocked)
    }

    pub(crate) fn striped(self) -> Items<T, V, N, PAIRS> {
        self.items(Array::striped, Array::striped)
    }

    pub(crate) fn set_blocked(self, items: &Items<T, V, N, PAIRS>) {
        self.keys.set_blocked(items.keys);
        if PAIRS {
            self.values.set_blocked(items.values);
        }
    }

    pub(crate) fn set_striped(self, items: &Items<T, V, N, PAIRS>) {
        self.keys.set_striped(items.keys);
        if PAIRS {
            self.values.set_striped(items.values);
        }
    }

    fn items(
        self,
        keys: impl FnOnce(Array<'a, T>) -> [T; N],
        values: impl FnOnce(Array<'a, V>) -> [V; N],
    ) -> Items<T, V, N, PAIRS> {
        Items {
            keys: keys(self.keys),
            values: if PAIRS {
                values(self.values)
            } else {
                [V::zeroed(); N]
            },
        }
    }

    /// The `N` items after the first `skipped`, in the merger of the sorted runs `start..middle` and
    /// `middle..end`. Only items in `segment` pass each other.
    pub(crate) fn merge(
        self,
        [start, middle, end]: [u32; 3],
        segment: Range<u32>,
        skipped: u32,
        less: impl Fn(T, T) -> bool,
    ) -> Items<T, V, N, PAIRS> {
        let (key, limit) = (|index: u32| self.keys.at(index).get(), segment.end.min(end));
        let passes = |(j, right): (u32, T), (i, left): (u32, T)| {
            (i >= segment.start) & (j < limit) && less(right, left)
        };
        let path = merge_path([middle - start, end - middle], skipped, |right, left| {
            let (j, i) = (middle + right, start + left);
            passes((j, key(j)), (i, key(i)))
        });
        let taken = path.alone::<1>();

        let (mut i, mut j) = (start + taken, middle + skipped - taken);
        let (mut left, mut right) = (key(i), key(j));
        let (mut keys, mut sources) = ([left; N], [0; N]);
        unroll::<N>(|k| {
            let is_right = i >= middle || passes((j, right), (i, left));
            keys[k] = select_unpredictable(is_right, right, left);
            sources[k] = select_unpredictable(is_right, j, i);
            let next = key(sources[k] + 1);
            (i, j) = (i + u32::from(!is_right), j + u32::from(is_right));
            left = select_unpredictable(is_right, left, next);
            right = select_unpredictable(is_right, next, right);
        });
        self.items(
            |_| keys,
            |values| array::from_fn(|k| values.at(sources[k]).get()),
        )
    }
}
