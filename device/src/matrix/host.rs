//! On the host, lanes run one after another. So each holds both operands whole, and an equal share
//! of an accumulator, in the order of its rows.

use super::{SIZE, Side, panel::Word};
use crate::{f16, wave};

pub(crate) const MOST_WORDS: usize = SIZE * SIZE / 2;
pub(crate) const RUN: usize = 8;
pub(crate) const MOST_RUNS: usize = SIZE * SIZE / RUN;

/// # Safety
/// The wave must be whole.
pub(super) unsafe fn add_product(
    sums: &mut [[f32; RUN]; MOST_RUNS],
    a: &[u32; MOST_WORDS],
    b: &[u32; MOST_WORDS],
) {
    let [a, b] = [a, b].map(bytemuck::cast_ref::<_, [[f16; SIZE]; SIZE]>);
    for (run, sums) in sums.iter_mut().enumerate().take(super::runs()) {
        let (x, y) = super::run_position(run);
        for (sum, column) in sums.iter_mut().zip(&b[x..]) {
            for (a, b) in a[y].iter().zip(column) {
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
    run_offset(wave::lane() * super::runs())
}

/// How far across and down from there a run starts.
pub(crate) fn run_offset(run: usize) -> (usize, usize) {
    (run * RUN % SIZE, run * RUN / SIZE)
}
