//! An instance or two of each algorithm, declared as a user would. Between them they have elements of
//! 1 to 12 bytes, an operator that does not commute, and each form of declaration.

#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the tests say what each does")]

use core::cmp::Reverse;

use redwave_algorithms::{
    block_sort,
    exchange::{Exchange, wides},
    tile::Wide,
    *,
};
use redwave_device::{layout::BlockStripes, operator::Operator, prelude::*};

redwave_device::kernels!();

/// Its size does not divide 16.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub key: i32,
    pub weight: f32,
    pub serial: u32,
}

/// The function `x -> scale * x + shift`, which wraps.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

/// It does not claim to be exact, so a relay keeps to one order, as it does for floats.
#[derive(Clone, Copy, Default)]
pub struct Compose;

impl Operator<Affine> for Compose {
    const IDENTITY: Affine = Affine { scale: 1, shift: 0 };

    fn combine(first: Affine, then: Affine) -> Affine {
        Affine {
            scale: then.scale.wrapping_mul(first.scale),
            shift: then
                .scale
                .wrapping_mul(first.shift)
                .wrapping_add(then.shift),
        }
    }
}

/// A method may have the name of a function that its closure calls.
fn brighten(level: u8, gain: f32) -> f32 {
    f32::from(level) * gain
}

map!(pub brighten(gain: f32) = |level: u8| -> f32 { brighten(level, gain) });
map!(pub mix = |a: u8, b: u8| -> u8 { a ^ b.rotate_left(3) });
map!(pub assemble = |key: i32, weight: f64, serial: u16| -> Record {
    Record { key, weight: weight as f32, serial: serial.into() }
});

reduce!(pub sum = f64, Sum);
reduce!(pub compose = Affine, Compose);
reduce!(pub greatest_key = |record: Record| -> i32 { record.key }, Max);
reduce!(pub dot = |a: i16, b: i32| -> i64 { i64::from(a) * i64::from(b) }, Sum);
arg_min!(pub first_least = f32);
arg_max!(pub first_greatest = |record: Record| -> i32 { record.key });
reduce_by_segment!(pub compose_segments = Affine, Compose);
reduce_by_segment!(pub count_odd = |x: u16| -> u32 { u32::from(x % 2) }, Sum);
reduce_by_key!(pub compose_runs = f32, Affine, Compose);
run_lengths!(pub encode = u8);

inclusive_scan!(pub compose_so_far = Affine, Compose);
// The division would panic on the zeros that fill out a tile.
exclusive_scan!(pub sum_of_inverses = |x: u8| -> u8 { 255 / x }, Sum);
inclusive_scan_by_key!(pub compose_in_runs = |key: u16| -> u16 { key / 2 }, Affine, Compose);
exclusive_scan_by_segment!(pub sums_in_segments = f32, Sum);

select!(pub above(limit: f64) = |x: f64| x > limit);
partition!(pub split_by_sign = |record: Record| record.key < 0);
unique!(pub dedup = u16);

radix_sort!(pub sort_floats = f32);
radix_sort!(pub sort_falling = |key: i64| -> Reverse<i64> { Reverse(key) }, u16);
radix_sort!(pub sort_by_byte = |record: Record| -> i8 { record.key as i8 });
merge_sort!(pub sort_by_weight = |a: Record, b: Record| a.weight < b.weight);
sort_by_segment!(pub sort_segments = f32, u32);
top_k!(pub greatest_floats = f32);
lower_bound!(pub first_places = f32);
upper_bound!(pub last_places = |a: i16, b: i16| a > b);

gather!(pub gather_records = Record);
scatter!(pub scatter_widened = |x: u8| -> u16 { u16::from(x) + 1 });
histogram!(pub count_i32 = i32);
histogram!(pub count_u64 = u64);
histogram!(pub count_weights = |record: Record| -> f32 { record.weight });
histogram_by_edges!(pub count_between = f64);
transpose!(pub transpose_f16 = f16);
transpose!(pub transpose_records = Record);
softmax!(pub softmax_bf16 = bf16);

/// Sorts each 96 by 3 elements with the block-level pieces. The block is not a power of two.
#[kernel(block = 96)]
pub fn sort_groups(
    x: &[i32],
    y: Output<i32, BlockStripes<1, 3>>,
    shared: Shared<[Wide; wides::<i32>(96 * 3)]>,
) {
    let exchange = Exchange::new(shared);
    for mut share in y {
        let len = x.len() - share.tile() * 96 * 3;
        let items = exchange.striped_to_blocked(share.load_from(x, 0).map(|[item]| item));
        let sorted = block_sort::sort(&exchange, items, len, |a, b| a < b);
        share.store(exchange.blocked_to_striped(sorted).map(|item| [item]));
    }
}

/// Tells each block how many started before it.
#[kernel(block = 1)]
pub fn take_tickets(tickets: Output<u32, PerBlock>, next: Atomics<u32>) {
    for (_, ticket) in tickets {
        ticket.set(next[0].fetch_add(1));
    }
}
