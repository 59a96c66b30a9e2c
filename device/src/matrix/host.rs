//! On the host, one lane holds every element.

use super::{SIZE, Side, panel::Word};
use crate::f16;

pub(crate) const MOST_WORDS: usize = SIZE * SIZE / 2;
pub(crate) const RUN: usize = SIZE;
pub(crate) const MOST_RUNS: usize = SIZE;

/// # Safety
/// The wave must be whole, as it always is here.
pub(super) unsafe fn add_product(
    sums: &mut [[f32; RUN]; MOST_RUNS],
    a: &[u32; MOST_WORDS],
    b: &[u32; MOST_WORDS],
) {
    let [a, b] = [a, b].map(bytemuck::cast_ref::<_, [[f16; SIZE]; SIZE]>);
    for (sums, row) in sums.iter_mut().zip(a) {
        for (sum, column) in sums.iter_mut().zip(b) {
            for (a, b) in row.iter().zip(column) {
                *sum += a.to_f32() * b.to_f32();
            }
        }
    }
}

pub(super) fn keep_order() {}

pub(super) fn in_register(value: u32) -> u32 {
    value
}

pub(super) fn pair_halves(_first: Word, _second: Word, _high: bool) -> Word {
    unreachable!("the host has no shared memory")
}

/// How many of a fragment's words a lane uses.
pub(super) fn words() -> usize {
    MOST_WORDS
}

/// A word's row of `A` or column of `B`, and its first position along the summed axis.
#[expect(
    clippy::extra_unused_type_parameters,
    reason = "GPUs tell the sides apart"
)]
pub(super) fn word_position<S: Side>(word: usize) -> (usize, usize) {
    (word * 2 / SIZE, word * 2 % SIZE)
}

/// The `(x, y)` at which this lane's part of an accumulator starts.
pub(crate) fn first_run() -> (usize, usize) {
    (0, 0)
}

/// How far across and down from there a run starts.
pub(crate) fn run_offset(run: usize) -> (usize, usize) {
    (0, run)
}
