//! Prefix sums in a single pass, by decoupled look-back.
//!
//! A block keeps its tile in registers while it learns the total of the tiles before it, so each
//! element is read once and written once.
//!
//! Floats are added in one order, whichever block runs first: the relay keeps to the order of the
//! tiles, and a block that gives up waiting for another adds up that one's tile in the same order.

use core::array;

use redwave_device::{
    operator::{Operator, Scan},
    prelude::*,
    relay::Relay,
    unroll,
};

const THREADS: usize = 256;
/// How many runs of four elements a thread has. A block moves no data while it looks back, so
/// larger tiles, with fewer look-backs, keep memory busier.
const RUNS: usize = 16;
const TILE: usize = THREADS * RUNS * 4;

/// What can be scanned.
trait Element: Pod {
    /// The sum of the earlier lanes, where this lane gave `own`.
    fn before(scan: Scan<Self>, own: Self) -> Self;

    /// The same value, in bits that do not depend on how it was reached.
    fn canonical(self) -> Self {
        self
    }
}

impl Element for u32 {
    fn before(scan: Scan<u32>, own: u32) -> u32 {
        // This is exact, and cheaper than moving a value between lanes.
        scan.inclusive.wrapping_sub(own)
    }
}

impl Element for f32 {
    fn before(scan: Scan<f32>, _own: f32) -> f32 {
        scan.exclusive
    }

    fn canonical(self) -> f32 {
        // Which of two NaNs a sum keeps is up to the compiler, in each place that adds them.
        if self.is_nan() { f32::NAN } else { self }
    }
}

/// It needs a block and a zeroed cell for each tile.
#[kernel(block = THREADS, instances((u32, true), (u32, false), (f32, true), (f32, false)))]
fn scan_tiles<T: Element, const INCLUSIVE: bool>(
    input: &[T],
    sums: Output<T, Stripes<4, RUNS>>,
    cells: Atomics<u64>,
    before_tile: Shared<[T; 1]>,
) where
    Sum: Operator<T>,
{
    let (zero, add) = (Sum::IDENTITY, Sum::combine);
    let Some(mut share) = sums.into_iter().next() else {
        return;
    };
    let relay = Relay::new(cells, share.tile(), Sum);
    let mut runs = share.load_from(input, zero);

    let (mut before_runs, mut wave_total) = ([zero; RUNS], zero);
    unroll::<RUNS>(|index| {
        let mut run = runs[index];
        for i in 1..4 {
            run[i] = add(run[i - 1], run[i]);
        }
        runs[index] = run;
        let stripe = wave::scan(run[3], Sum);
        before_runs[index] = add(wave_total, T::before(stripe, run[3]));
        wave_total = add(wave_total, stripe.total);
    });

    let waves = block::scan_waves(wave_total, Sum);
    let mut before = zero;
    if wave::index() == 0 {
        relay.publish(waves.total);
        before = relay
            .look_back_as_wave(waves.total, |tile| total_as_wave(input, tile))
            .canonical();
    }
    let before_wave = add(
        block::sync(before_tile.fill(|_| before))[0],
        waves.exclusive,
    );

    unroll::<RUNS>(|index| {
        let before = add(before_wave, before_runs[index]);
        let [a, b, c, d] = runs[index].map(|sum| add(before, sum));
        runs[index] = if INCLUSIVE {
            [a, b, c, d]
        } else {
            [before, a, b, c]
        };
    });
    if !INCLUSIVE && share.tile() == 0 && thread::index() == 0 {
        // The floats' identity is a negative zero, which nobody expects a list of offsets to start with.
        runs[0][0] = T::zeroed();
    }
    share.store(runs);
}

/// The total that the block of a whole tile publishes, worked out by one wave that does the work
/// of each of that block's waves. It makes the same additions, so floats round alike.
fn total_as_wave<T: Element>(input: &[T], tile: usize) -> T
where
    Sum: Operator<T>,
{
    let (zero, add) = (Sum::IDENTITY, Sum::combine);
    // Lane `n` has wave `n`'s total, as in `block::scan_waves`.
    let mut wave_total = zero;
    for stripe in 0..wave::count() * RUNS {
        let start = tile * TILE + (stripe * wave::size() + wave::lane()) * 4;
        let [a, b, c, d] = array::from_fn(|i| input.get(start + i).copied().unwrap_or(zero));
        let total = wave::reduce(add(add(add(a, b), c), d), Sum);
        if wave::lane() == stripe / RUNS {
            wave_total = add(wave_total, total);
        }
    }
    wave::reduce(wave_total, Sum)
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::{Element, HasScanTiles, Operator, Sum, TILE};
    use crate::{Kernels, Result, error::check_length};

    impl Kernels {
        /// Sets each of `sums` to the sum of `input` up to and including that index, for `u32` or
        /// `f32`. Integers wrap. Floats are added in an order that depends only on the device, so
        /// every run gives the same bits.
        pub fn inclusive_scan<T: Element>(
            &self,
            stream: &Stream,
            input: impl Read<T>,
            sums: impl Write<T>,
        ) -> Result
        where
            Self: HasScanTiles<T, true>,
            Sum: Operator<T>,
        {
            self.scan::<T, true>(stream, input, sums)
        }

        /// As [`inclusive_scan`](Self::inclusive_scan), where each sum stops before its own index,
        /// so the first is zero.
        pub fn exclusive_scan<T: Element>(
            &self,
            stream: &Stream,
            input: impl Read<T>,
            sums: impl Write<T>,
        ) -> Result
        where
            Self: HasScanTiles<T, false>,
            Sum: Operator<T>,
        {
            self.scan::<T, false>(stream, input, sums)
        }

        fn scan<T: Element, const INCLUSIVE: bool>(
            &self,
            stream: &Stream,
            input: impl Read<T>,
            sums: impl Write<T>,
        ) -> Result
        where
            Self: HasScanTiles<T, INCLUSIVE>,
            Sum: Operator<T>,
        {
            check_length("sums", sums.len(), input.len())?;
            let tiles = input.len().div_ceil(TILE);
            let mut cells = stream.scratch(tiles)?;
            Ok(self.scan_tiles::<T, INCLUSIVE>(
                stream,
                Grid::blocks(tiles),
                input,
                sums,
                &mut cells,
            )?)
        }
    }
}
