//! Segments: consecutive parts of a slice that are scanned, reduced or sorted each on its own.
//!
//! They are given by *offsets*, where segment `s` is `offsets[s]..offsets[s + 1]`, or by keys, where
//! a segment is a run of equal ones. A segment's first element is its *head*.

use core::{hint::select_unpredictable, marker::PhantomData, ops::Range};

use redwave_device::{operator::Operator, prelude::*, unroll};

use crate::{
    declare::Function,
    look_back::{self, LookBack, Prefix, THREADS},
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
    crate::error::check_countable("offsets", offsets)?;
    crate::error::check_at_least("offsets", offsets, if len == 0 { 1 } else { 2 })?;
    Ok(offsets - 1)
}

/// How many heads some consecutive elements have, and their total from the last head on.
pub(crate) type Headed<V> = Pair<u32, V>;

/// Combines two totals, unless the second starts at a head.
fn restart<V: Pod, O: Operator<V>>(left: V, is_head: bool, right: V) -> V {
    O::combine(select_unpredictable(is_head, O::IDENTITY, left), right)
}

/// Combines with `O`, and starts again at each head.
#[derive(Clone, Copy, Default)]
struct Restarting<O>(PhantomData<O>);

impl<V: Pod, O: Operator<V>> Operator<Headed<V>> for Restarting<O> {
    const IDENTITY: Headed<V> = Pair(0, O::IDENTITY);
    const IS_EXACT: bool = O::IS_EXACT;

    fn combine(Pair(earlier, left): Headed<V>, Pair(heads, right): Headed<V>) -> Headed<V> {
        Pair(earlier + heads, restart::<V, O>(left, heads != 0, right))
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

    /// The bits of [`heads`](Self::heads) for run `k`.
    pub(crate) fn heads_of(&self, k: usize) -> u32 {
        (self.heads >> (k * N)) % (1 << N)
    }

    /// Makes each value the total of its run up to it, from the last head on. It gives what comes
    /// before each run in the same way, and how many heads come before the wave.
    ///
    /// `element` must give any element of an earlier tile, and whether it is a head.
    pub(crate) fn scan<O: Operator<V> + Default>(
        &mut self,
        look_back: LookBack<'_, '_, Headed<V>>,
        element: impl Fn(usize) -> (bool, V),
    ) -> Prefix<([V; K], u32), Headed<V>> {
        let (mut before_runs, mut wave_total) = ([O::IDENTITY; K], O::IDENTITY);
        // Bit `k` says whether the wave has a head before this thread's run `k`.
        let (mut is_cut_off, mut had_head) = (0_u32, false);
        unroll::<K>(|k| {
            let (heads, mut total) = (self.heads_of(k), O::IDENTITY);
            unroll::<N>(|i| {
                total = restart::<V, O>(total, heads & 1 << i != 0, self.values[k][i]);
                self.values[k][i] = total;
            });
            let stripe = Stripe::scan::<O>(heads != 0, total);
            before_runs[k] = restart::<V, O>(wave_total, stripe.is_cut_off, stripe.before);
            is_cut_off |= u32::from(had_head | stripe.is_cut_off) << k;
            wave_total = restart::<V, O>(wave_total, stripe.has_head, stripe.total);
            had_head |= stripe.has_head;
        });

        let of_wave = Pair(wave::reduce(self.heads.count_ones(), Sum), wave_total);
        let Prefix {
            before: Pair(heads, before),
            total,
        } = look_back.of_wave::<Restarting<O>>(of_wave, |tile| {
            look_back::of_stripes::<_, Restarting<O>, N, K>(tile, |start| {
                let (heads, total) = (start..start + N).map(&element).fold(
                    (0, O::IDENTITY),
                    |(heads, total), (is_head, value)| {
                        (
                            heads + u32::from(is_head),
                            restart::<V, O>(total, is_head, value),
                        )
                    },
                );
                Pair(
                    wave::reduce(heads, Sum),
                    Stripe::scan::<O>(heads != 0, total).total,
                )
            })
        });
        unroll::<K>(|k| {
            before_runs[k] = restart::<V, O>(before, is_cut_off & 1 << k != 0, before_runs[k])
        });
        Prefix {
            before: (before_runs, heads),
            total,
        }
    }

    /// After [`scan`](Self::scan), the total of the segment that the element before `values[k][i]`
    /// is in, up to that element. `i` may be `N`.
    pub(crate) fn total_before<O: Operator<V>>(&self, before_run: V, k: usize, i: usize) -> V {
        match i.checked_sub(1) {
            Some(last) => restart::<V, O>(
                before_run,
                self.heads_of(k) & ((1 << i) - 1) != 0,
                self.values[k][last],
            ),
            None => before_run,
        }
    }
}

/// A wave's scan of one run for each lane. A ballot tells each lane how far back its segment goes, so
/// only values move between lanes.
struct Stripe<V> {
    /// The total of the earlier lanes from the last head on, and whether they have one.
    before: V,
    is_cut_off: bool,
    /// The same of all the lanes.
    total: V,
    has_head: bool,
}

impl<V: Pod> Stripe<V> {
    fn scan<O: Operator<V>>(has_head: bool, mut total: V) -> Self {
        let (lane, lanes) = (wave::lane(), wave::ballot(has_head));
        // With this lane's bit at the top, the zeros count the lanes back to a head.
        let reach = match wave::size() {
            32 => ((lanes as u32 | 1) << (31 - lane)).leading_zeros(),
            _ => ((lanes | 1) << (63 - lane)).leading_zeros(),
        };
        for step in 0..wave::size().ilog2() {
            let earlier = wave::shuffle(total, lane.wrapping_sub(1 << step));
            if reach >= 1 << step {
                total = O::combine(earlier, total);
            }
        }
        let before = wave::shuffle(total, lane.wrapping_sub(1));
        Self {
            before: if lane == 0 { O::IDENTITY } else { before },
            is_cut_off: wave::count_before(lanes) > 0,
            total: wave::broadcast(total, wave::size() - 1),
            has_head: lanes != 0,
        }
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
