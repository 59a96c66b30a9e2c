//! The tests find a line by the comment at its end, or for a branch by the comment below it.

use redwave_device::{
    matrix::{Accumulator, Fragment},
    operator::Operator,
    prelude::*,
    relay::Relay,
};

fn put<T>(out: Output<T, PerThread>, value: T) {
    if let Some((_, out)) = out.element() {
        *out = value;
    }
}

#[kernel]
pub fn sum_after_return(x: &[u32], total: Atomics<u32>) {
    let i = thread::global_index();
    if i >= x.len() {
        // ^ the early return
        return;
    }
    let sum = wave::reduce(x[i], Sum); // the sum of a wave
    if wave::lane() == 0 {
        total[0].fetch_add(sum);
    }
}

#[kernel]
pub fn reduce_in_stride(x: &[u32], y: Output<u32>) {
    for (i, y) in y {
        // ^ the stride that reduces
        *y = block::reduce(x[i], Sum); // the sum of a block
    }
}

#[kernel(block = 256)]
pub fn sync_in_stride(x: &[u32], y: Output<u32>, mut tile: Shared<[u32; 256]>) {
    for (i, y) in y {
        // ^ the stride that syncs
        let all = block::sync(tile.fill(|_| x[i])); // the first sync
        *y = all.iter().sum();
        tile = block::sync(all);
    }
}

/// Threads whose flag is set wait at another barrier than the rest.
#[kernel(block = 128)]
pub fn two_barriers(flags: &[u32], out: Output<u32, PerThread>, tile: Shared<[u32; 128]>) {
    let tile = if flags[thread::index()] == 0 {
        // ^ the choice of a barrier
        block::sync(tile.fill(|_| 1))
    } else {
        block::sync(tile.fill(|_| 2))
    };
    put(out, tile.iter().sum());
}

/// Threads go different ways, but none returns unless one of its elements is zero.
#[kernel]
pub fn meet_after_search(x: &[u32], out: Output<u32, PerThread>) {
    for &element in x.iter().take(thread::index()) {
        // ^ the search
        if element == 0 {
            return;
        }
    }
    put(out, block::reduce(1, Sum)); // after the search
}

/// Threads stay for different numbers of rounds, which matters only if they `vote`.
#[kernel]
pub fn vote_if_asked(vote: bool, y: Output<u32>) {
    for (i, y) in y {
        // ^ the stride that may vote
        *y = i as u32;
        if vote {
            *y += wave::ballot(true).count_ones(); // the vote
        }
    }
}

/// The inner loop starts the outer one's body, so that the two could share a header.
#[kernel]
pub fn settle(x: &[u32], out: Output<[u32; 2], PerThread>) {
    let (mut mine, mut rounds) = (x[thread::global_index()], 0);
    loop {
        while mine & 1 == 0 {
            mine = mine / 2 + u32::from(mine == 0);
        }
        mine = mine.wrapping_add(wave::reduce(mine, Max));
        rounds += 1;
        if rounds == x.len() as u32 / 32 {
            break;
        }
    }
    put(out, [mine, rounds]);
}

/// Every lane makes the call once, but in a round of its own.
#[kernel]
pub fn take_turns(rounds: usize, out: Output<u32, PerThread>) {
    let mut sum = 0;
    for round in 0..rounds {
        if wave::lane() % rounds != round {
            // ^ the turn
            continue;
        }
        sum += wave::reduce(1, Sum); // in turn
    }
    put(out, sum);
}

/// A call on the way out of a loop comes after the loop, so lanes wait for each other there.
#[kernel]
pub fn meet_on_the_way_out(x: &[u32], out: Output<u32, PerThread>) {
    let mut index = 0;
    loop {
        if x[index] as usize >= wave::lane() {
            return put(out, wave::reduce(index as u32, Sum));
        }
        index += 1;
    }
}

#[kernel]
pub fn multiply_in_some_lanes(lanes: usize, out: Output<f32, PerThread>) {
    let mut sums = Accumulator::ZERO;
    let one = |_, _| f16::from_f32(1.0);
    if wave::lane() < lanes {
        // ^ the lanes that multiply
        sums.add_product(Fragment::from_fn(one), Fragment::from_fn(one)); // the product
    }
    let mut last = 0.0;
    let _ = sums.map(|_, _, sum| {
        last = sum;
        sum
    });
    put(out, last);
}

#[kernel]
pub fn look_back_in_some_lanes(lanes: usize, cells: Atomics<u64>, out: Output<u32, PerThread>) {
    let relay = Relay::new(cells, block::index(), Sum);
    if wave::lane() < lanes {
        // ^ the lanes that look back
        relay.publish(5);
        put(out, relay.look_back_as_wave(5, |_| 5)); // the look-back
    }
}

/// A plain sum, with a reduction of the whole block in each step.
#[derive(Clone, Copy)]
struct Nested;

impl Operator<u32> for Nested {
    const IDENTITY: u32 = 0;

    fn combine(left: u32, right: u32) -> u32 {
        let zero = block::reduce(right & 0xff, Max) >> 8;
        left.wrapping_add(right).wrapping_add(zero)
    }
}

#[kernel(block = 130)]
pub fn nested_in_declared_block(x: &[u32], out: Output<u32, PerThread>) {
    put(out, block::scan_waves(x[0], Nested).total);
}

#[kernel]
pub fn nested_in_any_block(x: &[u32], out: Output<u32, PerThread>) {
    put(out, block::scan_waves(x[0], Nested).total);
}

/// A sum that waits for the block whenever it adds a large number.
#[derive(Clone, Copy)]
struct Hesitant;

impl Operator<u32> for Hesitant {
    const IDENTITY: u32 = 0;

    fn combine(left: u32, right: u32) -> u32 {
        if right > 1000 {
            // ^ the large number
            block::barrier(); // in the operator
        }
        left + right
    }
}

#[kernel(block = 128)]
pub fn hesitate(x: &[u32], out: Output<u32, PerThread>) {
    put(out, block::reduce(x[thread::index()], Hesitant));
}

/// Its total differs between waves, so nothing may take it to be uniform.
#[derive(Clone, Copy)]
struct Partisan;

impl Operator<u32> for Partisan {
    const IDENTITY: u32 = 0;

    fn combine(_left: u32, _right: u32) -> u32 {
        wave::index() as u32
    }
}

#[kernel(block = 128)]
pub fn branch_on_a_partisan_total() {
    if block::reduce(0, Partisan) == 0 {
        // ^ the partisan total
        block::barrier(); // after the partisan total
    }
}

/// With `strict`, no thread returns: each one panics or reaches the barrier.
#[kernel(block = 128)]
pub fn mirror(strict: bool, seen: Atomics<u32>, tile: Shared<[u32; 128]>) {
    if thread::index() >= 64 {
        // The side effect keeps LLVM from merging the two conditions.
        if let Some(count) = seen.first() {
            count.fetch_add(1);
        }
        assert!(!strict, "bad input");
        return;
    }
    let tile = block::sync(tile.fill(|_| 7));
    println!("went on with {}", tile[127 - thread::index()]);
}

/// The culprit's lane is the one whose value the others take.
#[kernel]
pub fn lose_a_lane(culprit: usize) {
    assert!(thread::index() != culprit, "lost");
    let value = wave::broadcast(thread::index() + 1, culprit);
    if wave::index() == culprit / wave::size() {
        println!("went on with {value}");
    }
}

/// Only optimisation shows which functions these are.
#[kernel]
pub fn call_through_a_table(limit: usize, out: Output<u32, PerThread>) {
    let steps: [fn(u32) -> u32; 2] = [
        |x| block::reduce(x, Sum), // in the table
        |x| block::reduce(x + 1, Max),
    ];
    if thread::index() < limit {
        // ^ the callers
        put(out, steps.iter().fold(1, |x, step| step(x)));
    }
}

/// Each of these kinds of loop and branch is provably the same for its threads.
#[kernel(block = 256)]
pub fn all_proved(
    rounds: u32,
    x: &[u32],
    sums: Output<u32, PerBlock>,
    mut tree: Shared<[u32; 256]>,
) {
    for (group, sum) in sums {
        let mut mine = x.get(group * 256 + thread::index()).copied().unwrap_or(0);
        for half in [128, 64, 32, 16, 8, 4, 2, 1] {
            let level = block::sync(tree.fill(|_| mine));
            mine += level[thread::index() ^ half];
            tree = block::sync(level);
        }
        for _ in (0..=rounds).step_by(3).chain(0..x[group]) {
            if thread::index().is_multiple_of(3) {
                mine += x[thread::index()];
            }
            block::barrier();
        }
        while block::reduce(mine, Max) > 1000 {
            mine /= 2;
        }
        while wave::any(mine > 10) && wave::index() > 1 {
            mine = wave::shuffle(mine / 2, wave::lane() ^ 1);
        }
        let level = block::sync(tree.fill(|_| mine));
        if level[0] > 5 {
            block::barrier();
        }
        tree = block::sync(level);
        sum.set(mine);
    }
}
