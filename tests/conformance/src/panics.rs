use core::cell::RefCell;

use redwave_device::prelude::*;

/// Panics in the way numbered `sort`, given `x == [0, 1, 2, 3]` and `n == 4`.
#[allow(clippy::get_unwrap, reason = "that is one of the ways")]
pub fn failure(sort: u32, x: &[u32], n: usize) -> u32 {
    let (zero, view) = (x[0], View2d::new(x, 2));
    match sort {
        0 => x[n],
        1 => x[n << 40],
        2 => [x[1], x[2], zero][n],
        3 => view[n][0],
        4 => view.row(1)[n],
        5 => view.column(n).sum(),
        6 => *x.get(n).unwrap(),
        7 => *x.get(n).expect("the table is too short"),
        8 => u8::try_from(n << 8).unwrap().into(),
        9 => u8::try_from(n << 8).expect("not a byte").into(),
        10 => x[1] / zero,
        11 => x[1] % zero,
        12 => (i32::MIN / (zero as i32 - 1)) as u32,
        13 => x[1..n + 1].iter().sum(),
        14 => x.split_at(n + 1).0.len() as u32,
        15 => x.chunks(zero as usize).len() as u32,
        16 => zero.ilog2(),
        17 => panic!(),
        18 => panic!("braces {{}} and ünïcödé"),
        19 => panic!("{n} is too many"),
        20 => unreachable!(),
        21 => at_most_three(n),
        22 => x[1].strict_sub(x[2]),
        _ => {
            assert!(sort != 23);
            assert!(sort != 24, "not this sort");
            assert_ne!(sort, 25);
            assert_eq!(sort == 26, n == 0);
            assert_eq!(sort == 27, n == 0, "they differ");
            let (cell, mut pair) = (RefCell::new(zero), [0; 2]);
            let held = (sort == 28).then(|| cell.borrow_mut());
            let value = *cell.borrow();
            drop(held);
            pair.copy_from_slice(&x[..if sort == 29 { n } else { 2 }]);
            value + pair[1]
        }
    }
}

#[track_caller]
fn at_most_three(n: usize) -> u32 {
    assert!(n <= 3, "blame the caller");
    n as u32
}

#[kernel]
pub fn fail(sort: u32, culprit: usize, x: &[u32], n: usize, out: Output<u32>) {
    for (i, out) in out {
        *out = if i == culprit { failure(sort, x, n) } else { 1 };
    }
}

#[kernel]
pub fn always_fail() {
    panic!("always");
}

#[kernel]
pub fn fail_at_barrier(culprit: usize) {
    if block::index() == culprit {
        block::barrier();
        panic!("together");
    }
}

#[kernel]
pub fn gather(unwrap: bool, x: &[u32], indices: &[usize], out: Output<u32>) {
    for (i, out) in out {
        let index = indices[i];
        *out = if unwrap {
            *x.get(index).unwrap()
        } else {
            x[index]
        };
    }
}

pub const BEFORE_BARRIER: u32 = 0;
pub const INSIDE_FILL: u32 = 1;
pub const IN_LOOP: u32 = 2;
pub const BEFORE_REDUCE: u32 = 3;
/// The check is the same for all threads, but only the culprit makes it.
pub const UNIFORM_CHECK: u32 = 4;
/// The culprit's whole block fails the check.
pub const WHOLE_BLOCK: u32 = 5;

/// Writes the block's size everywhere, by way of shared memory, unless thread `culprit` panics.
#[kernel(instances(
    BEFORE_BARRIER,
    INSIDE_FILL,
    IN_LOOP,
    BEFORE_REDUCE,
    UNIFORM_CHECK,
    WHOLE_BLOCK
))]
pub fn fail_in_block<const PLACE: u32>(
    culprit: usize,
    rounds: u32,
    out: Output<u32, PerThread>,
    mut tile: Shared<[u32]>,
) {
    let is_culprit = thread::global_index() == culprit;
    assert!(!(PLACE == BEFORE_BARRIER && is_culprit));
    assert!(
        !(PLACE == WHOLE_BLOCK
            && culprit.wrapping_sub(block::index() * block::size()) < block::size())
    );
    if PLACE == UNIFORM_CHECK && is_culprit {
        println!("about to fail");
        assert!(rounds == 0);
    }
    let mut count = 0;
    for round in 1..=if PLACE == IN_LOOP { rounds } else { 1 } {
        assert!(!(PLACE == IN_LOOP && is_culprit && round == rounds));
        let ones = block::sync(tile.fill(|_| {
            assert!(!(PLACE == INSIDE_FILL && is_culprit));
            1
        }));
        count = ones.iter().sum();
        tile = block::sync(ones);
    }
    if PLACE == BEFORE_REDUCE {
        assert!(!is_culprit);
        count = block::reduce(1, Sum);
    }
    if let Some((_, out)) = out.element() {
        *out = count;
    }
}
