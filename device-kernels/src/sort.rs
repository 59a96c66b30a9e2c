//! Radix sort of `u32` keys, a byte at a time, in the manner of Onesweep.
//!
//! One kernel counts the digits of all four places. Each pass then reads and writes the keys once:
//! a block sorts its tile in shared memory, and learns by decoupled look-back where its keys of
//! each digit go.

use redwave_device::{
    atomic::{Atomic, Block},
    prelude::*,
    relay::Relay,
    unroll,
};

use crate::sweep;

const PLACES: usize = 4;
const DIGITS: usize = 256;
/// Thread `d` sums the counts of digit `d`, and looks back for it.
const THREADS: usize = DIGITS;
/// How many keys a thread has: the most with which two blocks fit in 64 KiB of shared memory.
const KEYS: usize = 22;
const TILE: usize = THREADS * KEYS;
const MOST_WAVES: usize = THREADS / 32;
/// A counter for each digit and wave.
const COUNTERS: usize = DIGITS * MOST_WAVES;
/// Fills out a short tile. It sorts last, and so lands beyond the output's end.
const PADDING: u32 = u32::MAX;

fn digit(key: u32, place: u32) -> usize {
    usize::from((key >> (8 * place)) as u8)
}

/// Adds to `counts` how many keys have each digit in each place.
#[kernel(block = THREADS)]
fn count_digits(keys: &[u32], counts: Atomics<u32>, own_counts: Shared<[u32; PLACES * DIGITS]>) {
    let counts = &counts[..PLACES * DIGITS];
    let own_counts = block::sync(own_counts.fill(|_| 0).then_atomic());
    sweep::for_each::<_, THREADS>(keys, |key| {
        for place in 0..PLACES {
            own_counts[place * DIGITS + digit(key, place as u32)].fetch_add(1);
        }
    });
    let own_counts = block::sync(own_counts);
    for place in 0..PLACES {
        let index = place * DIGITS + thread::index();
        counts[index].fetch_add(own_counts[index]);
    }
}

/// Sorts `keys` into `sorted` by the digit in `place`, and keeps the order of equal digits. It needs
/// that place's `counts`, and for each tile a block and `DIGITS` zeroed cells.
#[kernel(block = THREADS)]
#[allow(clippy::too_many_arguments, reason = "three are shared arrays")]
fn sort_by_digit(
    keys: &[u32],
    sorted: Atomics<u32>,
    place: u32,
    counts: &[u32],
    cells: Atomics<u64>,
    counters: Shared<[u32; COUNTERS]>,
    staged: Shared<[u32; TILE]>,
    shifts: Shared<[u32; DIGITS]>,
) {
    let (tile, own_digit) = (block::index(), thread::index());
    let relay = Relay::in_column(cells, tile, own_digit, DIGITS, Sum);
    let count_in_all = counts[..DIGITS][own_digit];
    let own_keys = load(keys_of(keys, tile));

    // Counting before ranking lets the tile publish early, and keeps ranks out of registers.
    let (counters, staged) = block::sync((
        counters.fill(|_| 0).then_atomic(),
        staged.fill(|_| 0).then_atomic(),
    ));
    let wave_counters = &counters[wave::index() * DIGITS..][..DIGITS];
    unroll::<KEYS>(|round| {
        wave_counters[digit(own_keys[round], place)].fetch_add(1);
    });
    block::barrier();

    // Each counter becomes the position in the tile of its wave's first key with its digit.
    let counter = |wave: usize| &counters[wave * DIGITS + own_digit];
    let (mut before_waves, mut count) = ([0; MOST_WAVES], 0);
    for (wave, before) in before_waves.iter_mut().enumerate().take(wave::count()) {
        *before = count;
        count += counter(wave).load();
    }
    relay.publish(count);
    let [end_in_all, end_in_tile] = block::scan([count_in_all, count], Sum).inclusive;
    let (start_in_all, start_in_tile) = (end_in_all - count_in_all, end_in_tile - count);
    for (wave, before) in before_waves.into_iter().enumerate().take(wave::count()) {
        counter(wave).store(start_in_tile + before);
    }
    block::barrier();

    unroll::<KEYS>(|round| {
        let key = own_keys[round];
        let position = claim_position(wave_counters, key, place);
        staged[position.min(TILE as u32 - 1) as usize].store(key);
    });

    let before = relay.look_back(count, |tile| {
        let has_digit = |key: &&u32| digit(**key, place) == own_digit;
        keys_of(keys, tile).iter().filter(has_digit).count() as u32
    });
    let shift = (start_in_all + before).wrapping_sub(start_in_tile);
    let (staged, shifts) = block::sync((staged, shifts.fill(|_| shift)));

    let len = sorted.len().min(u32::MAX as usize) as u32;
    unroll::<KEYS>(|round| {
        let position = round * THREADS + thread::index();
        let key = staged[position];
        let index = shifts[digit(key, place)].wrapping_add(position as u32);
        if index < len {
            sorted[index as usize].store(key);
        }
    });
}

fn keys_of(keys: &[u32], tile: usize) -> &[u32] {
    let rest = keys.get(tile * TILE..).unwrap_or_default();
    &rest[..rest.len().min(TILE)]
}

/// This thread's keys. They are wave-striped, so a wave meets its keys in their order.
fn load(tile: &[u32]) -> [u32; KEYS] {
    let first = wave::index() % wave::count() * wave::size() * KEYS + wave::lane();
    let key = |tile: &[u32], round: usize| {
        tile.get(first + round * wave::size())
            .copied()
            .unwrap_or(PADDING)
    };
    let mut keys = [PADDING; KEYS];
    match tile.first_chunk::<TILE>() {
        Some(whole) => unroll::<KEYS>(|round| keys[round] = key(whole, round)),
        None => unroll::<KEYS>(|round| keys[round] = key(tile, round)),
    }
    keys
}

/// Takes the next position for each lane's digit. Lanes with the same one get theirs in order.
fn claim_position(next: &[Atomic<u32, Block>], key: u32, place: u32) -> u32 {
    let peers = wave::matching::<8>(key >> (8 * place));
    let earlier = wave::count_before(peers) as u32;
    let mut first = 0;
    if earlier == 0 {
        first = next[digit(key, place)].fetch_add(peers.count_ones());
    }
    wave::shuffle(first, peers.trailing_zeros() as usize) + earlier
}

#[cfg(not(gpu))]
mod host {
    use redwave::{Grid, Stream, arg::DeviceWrite};

    use super::{DIGITS, PLACES, THREADS, TILE};
    use crate::{Error, Kernels, Result};

    /// Positions have 32 bits, those of the padding included.
    const MAX_KEYS: usize = u32::MAX as usize / TILE * TILE;

    impl Kernels {
        /// Sorts up to about 2^32 keys into rising order. It takes temporary memory of a little
        /// more than their size.
        pub fn sort(&self, stream: &Stream, mut keys: impl DeviceWrite<u32>) -> Result {
            let len = keys.len();
            if len > MAX_KEYS {
                return Err(Error::TooLong {
                    argument: "keys",
                    given: len,
                    limit: MAX_KEYS,
                });
            }
            let tiles = len.div_ceil(TILE);
            let mut counts = stream.scratch(PLACES * DIGITS)?;
            let mut cells = stream.scratch(tiles * DIGITS)?;
            let mut spare = stream.scratch(len)?;

            let resident = stream.device().properties().multiprocessors as usize * (2048 / THREADS);
            self.count_digits(
                stream,
                Grid::blocks(tiles.min(resident)),
                &keys,
                &mut counts,
            )?;
            let (mut from, mut to) = (keys.view_mut(), spare.slice_mut(..)?);
            for place in 0..PLACES {
                if place > 0 {
                    stream.fill(&mut cells, 0)?;
                }
                let counts = counts.slice(place * DIGITS..)?;
                self.sort_by_digit(
                    stream,
                    Grid::blocks(tiles),
                    &from,
                    &mut to,
                    place as u32,
                    counts,
                    &mut cells,
                )?;
                (from, to) = (to, from);
            }
            Ok(())
        }
    }
}
