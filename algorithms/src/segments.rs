//! Segments: consecutive parts of a slice that are scanned, reduced or sorted each on its own.
//!
//! They are given by *offsets*, where segment `s` is `offsets[s]..offsets[s + 1]`, or by keys, where
//! a segment is a run of equal ones. A segment's first element is its *head*.

use core::{marker::PhantomData, ops::Range};

use redwave_device::{operator::Operator, prelude::*, unroll};

use crate::{
    declare::Function,
    look_back::{LookBack, Prefix, THREADS},
    pair::Pair,
    tile::{checked_size, clamp, run_len, stripe_start},
};

/// The indices of one segment of a slice of `len`. It panics if the offsets are wrong there.
pub(crate) fn checked(offsets: &[u32], segment: usize, len: usize) -> Range<usize> {
    let (start, end) = (offsets[segment] as usize, offsets[segment + 1] as usize);
    let (is_first, is_last) = (segment == 0, segment + 2 == offsets.len());
    assert!(
        (start <= end) & (end <= len) & (!is_first | (start == 0)) & (!is_last | (end == len)),
        "`offsets` must rise from 0 to the length, {len}, but segment {segment} is {start}..{end}"
    );
    start..end
}

/// How many segments there are. Only an empty slice can have none.
#[cfg(not(gpu))]
pub(crate) fn count(offsets: usize, len: usize) -> crate::Result<usize> {
    crate::error::check_at_least("offsets", offsets, if len == 0 { 1 } else { 2 })?;
    Ok(offsets - 1)
}

/// How many heads some consecutive elements have, and their total from the last head on.
pub(crate) type Headed<V> = Pair<u32, V>;

/// Combines with `O`, and starts again at each head.
#[derive(Clone, Copy, Default)]
pub(crate) struct Restarting<O>(PhantomData<O>);

impl<V: Pod, O: Operator<V>> Operator<Headed<V>> for Restarting<O> {
    const IDENTITY: Headed<V> = Pair(0, O::IDENTITY);
    const IS_EXACT: bool = O::IS_EXACT;

    fn combine(Pair(earlier, left): Headed<V>, Pair(heads, right): Headed<V>) -> Headed<V> {
        let left = if heads == 0 { left } else { O::IDENTITY };
        Pair(earlier + heads, O::combine(left, right))
    }

    fn canonical(Pair(heads, value): Headed<V>) -> Headed<V> {
        Pair(heads, O::canonical(value))
    }
}

/// How many runs of values a thread has, beside as many keys. A word has a bit for each value.
pub const fn runs<T, V>() -> usize {
    let items = clamp(256 / (checked_size::<T>() + checked_size::<V>()), 1, 32);
    clamp(items / run_len::<V>(), 1, 8)
}

/// A thread's values in `Stripes<N, K>`.
pub(crate) struct Items<V, const N: usize, const K: usize> {
    pub(crate) values: [[V; N]; K],
    /// Bit `k * N + i` says whether `values[k][i]` is a head.
    pub(crate) heads: u32,
}

impl<V: Pod, const N: usize, const K: usize> Items<V, N, K> {
    pub(crate) const TILE: usize = THREADS * N * K;

    /// The index in the whole slice at which this thread's run `k` starts.
    pub(crate) fn start(k: usize) -> usize {
        block::index() * Self::TILE + stripe_start::<N, K>(k)
    }

    pub(crate) fn get(&self, k: usize, i: usize) -> Headed<V> {
        Pair(self.heads >> (k * N + i) & 1, self.values[k][i])
    }

    /// What comes before each run. `element` must give any element of an earlier tile.
    pub(crate) fn scan<O: Operator<V> + Default>(
        &self,
        look_back: LookBack<'_, '_, Headed<V>>,
        element: impl Fn(usize) -> Headed<V>,
    ) -> Prefix<[Headed<V>; K], Headed<V>> {
        let (identity, combine) = (Restarting::<O>::IDENTITY, Restarting::<O>::combine);
        look_back.of_runs::<Restarting<O>, N, K>(
            |k| {
                let mut total = identity;
                unroll::<N>(|i| total = combine(total, self.get(k, i)));
                total
            },
            |start| (start..start + N).map(&element).fold(identity, combine),
        )
    }
}

/// Keys, whose runs are segments. `function` gives what is compared of each.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'a, T, F> {
    pub(crate) keys: &'a [T],
    pub(crate) function: F,
}

impl<T: Pod, F: Function<(T,), Output: PartialEq>> Keys<'_, T, F> {
    /// Whether `key`, which is at `index`, is a head.
    pub(crate) fn starts_run(self, index: usize, key: T) -> bool {
        let before = self
            .keys
            .get(index.saturating_sub(1))
            .copied()
            .unwrap_or(key);
        (index == 0) | self.differ(before, key)
    }

    pub(crate) fn is_head(self, index: usize) -> bool {
        self.keys
            .get(index)
            .is_some_and(|&key| self.starts_run(index, key))
    }

    /// This thread's keys, and its heads as [`Items`] has them. Beyond the end both are arbitrary.
    pub(crate) fn load<const N: usize, const K: usize>(self) -> ([[T; N]; K], u32) {
        // The function must see only real keys, since it may panic on others.
        let Some(&fill) = self.keys.first() else {
            return ([[T::zeroed(); N]; K], 0);
        };
        let (keys, mut heads) = (
            self.keys.load_tile::<Stripes<N, K>>(block::index(), fill),
            0,
        );
        unroll::<K>(|k| {
            unroll::<N>(|i| {
                let is_head = match i {
                    0 => self.starts_run(Items::<T, N, K>::start(k), keys[k][0]),
                    _ => self.differ(keys[k][i - 1], keys[k][i]),
                };
                heads |= u32::from(is_head) << (k * N + i);
            });
        });
        (keys, heads)
    }

    fn differ(self, a: T, b: T) -> bool {
        self.function.call((a,)) != self.function.call((b,))
    }
}
