//! Ranking a block's items by a byte of each: one step of a stable radix sort.

use redwave_device::{
    atomic::{Atomic, Block},
    prelude::*,
    shared, unroll,
};

/// How many values a digit has. The block must have as many threads, since each sums one digit's counts.
pub const DIGITS: usize = 256;
/// The length of the shared array that ranking needs: a counter for each digit and wave.
pub const COUNTERS: usize = DIGITS * MOST_WAVES;
const MOST_WAVES: usize = DIGITS / 32;

/// Hands out the positions that a block's items have when they are sorted by their digits.
///
/// The items must be in the layout `Stripes<1, N>`, in which a wave meets its own in their order.
///
/// ```
/// # use redwave_algorithms::rank::{COUNTERS, Ranks};
/// # use redwave_device::prelude::*;
/// fn positions(digits: [u8; 4], counters: Shared<[u32; COUNTERS]>) -> [u32; 4] {
///     let ranks = Ranks::count::<4>(counters, |item| digits[item], |_| ());
///     digits.map(|digit| ranks.next(digit))
/// }
/// ```
#[derive(Debug)]
pub struct Ranks<'id> {
    counters: Shared<'id, [u32; COUNTERS], shared::Atomic>,
    /// How many items have the digit that is this thread's index.
    pub count: u32,
    /// How many have a lesser digit than that.
    pub start: u32,
}

impl<'id> Ranks<'id> {
    /// Counts the digits of this thread's `N` items, with the whole block. `counted` learns
    /// [`count`](field@Self::count) as soon as it is known.
    pub fn count<const N: usize>(
        counters: Shared<'id, [u32; COUNTERS]>,
        digit: impl Fn(usize) -> u8,
        counted: impl FnOnce(u32),
    ) -> Self {
        assert!(
            block::size() == DIGITS,
            "ranking needs a block of 256 threads"
        );
        let counters = block::sync(counters.fill(|_| 0).then_atomic());
        unroll::<N>(|item| {
            of_wave(&counters)[usize::from(digit(item))].fetch_add(1);
        });
        block::sync(&counters);

        // Each counter becomes the position of its wave's first item with its digit.
        let counter = |wave: usize| &counters[wave * DIGITS + thread::index()];
        let (mut before_waves, mut count) = ([0; MOST_WAVES], 0);
        for (wave, before) in before_waves.iter_mut().enumerate().take(wave::count()) {
            *before = count;
            count += counter(wave).load();
        }
        counted(count);
        let start = block::scan(count, Sum).exclusive;
        for (wave, before) in before_waves.into_iter().enumerate().take(wave::count()) {
            counter(wave).store(start + before);
        }
        block::sync(&counters);
        Self {
            counters,
            count,
            start,
        }
    }

    /// The position of this thread's next item, which has this digit. A wave's lanes call it together.
    pub fn next(&self, digit: u8) -> u32 {
        let peers = wave::matching::<8>(digit.into());
        let earlier = wave::count_before(peers) as u32;
        let mut first = 0;
        if earlier == 0 {
            first = of_wave(&self.counters)[usize::from(digit)].fetch_add(peers.count_ones());
        }
        wave::shuffle(first, peers.trailing_zeros() as usize) + earlier
    }
}

fn of_wave(counters: &[Atomic<u32, Block>]) -> &[Atomic<u32, Block>] {
    &counters[wave::index() * DIGITS..][..DIGITS]
}
