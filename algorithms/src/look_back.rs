//! Scanning in a single pass, by decoupled look-back.
//!
//! A block keeps its tile in registers while it learns the total of the tiles before it, so each
//! element is read once. Block `n` has tile `n`.
//!
//! Floats are added in one order, whichever block runs first: the relay keeps to the order of the
//! tiles, and a block that gives up waiting for another adds up that one's tile in the same order.

use redwave_device::{operator::Operator, prelude::*, relay::Relay, unroll};

use crate::tile::IS_NVIDIA;

/// The size of every block that scans.
pub(crate) const THREADS: usize = 256;

/// What a block needs to look back: zeroed cells, and a place to share the result.
pub(crate) struct LookBack<'a, 'id, A> {
    pub(crate) cells: Atomics<'a, u64>,
    pub(crate) slot: Shared<'id, [A; 1]>,
}

/// What comes before a thread's items, and the total of its tile and all before that.
pub(crate) struct Prefix<B, A> {
    pub(crate) before: B,
    pub(crate) total: A,
}

impl<A: Pod> LookBack<'_, '_, A> {
    /// What comes before this wave, given its total. A wave can work out any earlier tile's total with `total_of`.
    pub(crate) fn of_wave<O: Operator<A> + Default>(
        self,
        wave_total: A,
        total_of: impl Fn(usize) -> A,
    ) -> Prefix<A, A> {
        let relay = Relay::new(self.cells, block::index(), O::default());
        let waves = block::scan_waves(wave_total, O::default());
        let mut before = O::IDENTITY;
        if wave::index() == 0 {
            relay.publish(waves.total);
            before = relay.look_back_as_wave(waves.total, total_of);
        }
        let before = block::sync(self.slot.fill(|_| before))[0];
        Prefix {
            before: O::combine(before, waves.exclusive),
            total: O::combine(before, waves.total),
        }
    }

    /// What comes before each of this thread's runs of `Stripes<N, K>`, given the total of each.
    /// `total_at` must give the same bits for the run that starts at an index in an earlier tile.
    pub(crate) fn of_runs<O: Operator<A> + Default, const N: usize, const K: usize>(
        self,
        mut total_of_run: impl FnMut(usize) -> A,
        total_at: impl Fn(usize) -> A,
    ) -> Prefix<[A; K], A> {
        let (mut before_runs, mut wave_total) = ([O::IDENTITY; K], O::IDENTITY);
        let mut add = |k: usize, exclusive: A, total: A| {
            before_runs[k] = O::combine(wave_total, exclusive);
            wave_total = O::combine(wave_total, total);
        };
        unroll::<K>(|k| {
            if const { IS_NVIDIA || size_of::<A>() != 4 || !K.is_multiple_of(4) } {
                let stripe = wave::scan(total_of_run(k), O::default());
                add(k, stripe.exclusive, stripe.total);
            } else if k % 4 == 0 {
                // On CDNA each step of a scan must idle after the one before, unless others come between.
                let totals = [
                    total_of_run(k),
                    total_of_run(k + 1),
                    total_of_run(k + 2),
                    total_of_run(k + 3),
                ];
                let stripes = wave::scan(totals, Each(O::default()));
                unroll::<4>(|i| add(k + i, stripes.exclusive[i], stripes.total[i]));
            }
        });
        let Prefix { before, total } = self.of_wave::<O>(wave_total, |tile| {
            of_stripes::<A, O, N, K>(tile, |start| wave::reduce(total_at(start), O::default()))
        });
        unroll::<K>(|k| before_runs[k] = O::combine(before, before_runs[k]));
        Prefix {
            before: before_runs,
            total,
        }
    }
}

/// An operator, for each of four values.
#[derive(Clone, Copy)]
struct Each<O>(O);

impl<A: Pod, O: Operator<A>> Operator<[A; 4]> for Each<O> {
    const IDENTITY: [A; 4] = [O::IDENTITY; 4];

    fn combine(left: [A; 4], right: [A; 4]) -> [A; 4] {
        [0, 1, 2, 3].map(|i| O::combine(left[i], right[i]))
    }

    fn undo(total: [A; 4], right: [A; 4]) -> Option<[A; 4]> {
        let undo = |i: usize| O::undo(total[i], right[i]);
        Some([undo(0)?, undo(1)?, undo(2)?, undo(3)?])
    }
}

/// The total that the block of a whole tile of `Stripes<N, K>` publishes, worked out by one wave that
/// does the work of each of that block's waves. `of_stripe` gives the total of the stripe in which this
/// lane's run starts at an index.
pub(crate) fn of_stripes<A: Pod, O: Operator<A> + Default, const N: usize, const K: usize>(
    tile: usize,
    of_stripe: impl Fn(usize) -> A,
) -> A {
    // Lane `n` has wave `n`'s total, as in `block::scan_waves`.
    let mut wave_total = O::IDENTITY;
    for stripe in 0..wave::count() * K {
        let total = of_stripe((tile * THREADS * K + stripe * wave::size() + wave::lane()) * N);
        if wave::lane() == stripe / K {
            wave_total = O::combine(wave_total, total);
        }
    }
    wave::reduce(wave_total, O::default())
}

/// Whether this is the one thread that reports a launch's total.
pub(crate) fn is_last() -> bool {
    block::index() + 1 == grid::blocks() && thread::index() == 0
}

/// The cells for `tiles` totals of `A`.
#[cfg(not(gpu))]
pub(crate) fn cells<A>(
    stream: &redwave::Stream,
    tiles: usize,
) -> crate::Result<redwave::DeviceBuffer<u64>> {
    Ok(stream.scratch(tiles * redwave_device::relay::cells_per_tile::<A>())?)
}
