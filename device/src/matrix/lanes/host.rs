//! On the host, lanes run one after another. So each holds both operands whole, and an equal share
//! of an accumulator, in the order of its rows.

use super::{SIZE, Side, accumulator::run_position, fragment::Words};
use crate::{bf16, f16, sys, wave};

pub(crate) const MOST_WORDS: usize = SIZE * SIZE / 2;
pub(crate) const RUN: usize = 8;
pub(crate) const MOST_RUNS: usize = SIZE * SIZE / RUN;
/// In how many of an accumulator's rows a lane can have elements.
pub(super) const ROWS: usize = SIZE;

/// # Safety
/// The wave must be whole.
pub(super) unsafe fn add_product(
    sums: &mut [[f32; RUN]; MOST_RUNS],
    a: &Words,
    b: &Words,
    is_brain: bool,
) {
    let value = |bits| {
        if is_brain {
            bf16::from_bits(bits).to_f32()
        } else {
            f16::from_bits(bits).to_f32()
        }
    };
    let [a, b] = [a, b].map(bytemuck::cast_ref::<_, [[u16; SIZE]; SIZE]>);
    for (run, sums) in sums.iter_mut().enumerate().take(super::runs()) {
        let (x, y) = run_position(run);
        for (sum, column) in sums.iter_mut().zip(&b[x..]) {
            for (a, b) in a[y].iter().zip(column) {
                *sum += value(*a) * value(*b);
            }
        }
    }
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

/// Which of this lane's rows a run is in.
pub(super) fn row_of(run: usize) -> usize {
    run_offset(run).1
}

/// Which of this lane's columns an element of a run is in.
pub(super) fn column_of(run: usize, offset: usize) -> usize {
    run_offset(run).0 + offset
}

/// The bits in which the numbers of the lanes that share a row differ. Only a lane that is alone can reduce.
pub(super) fn along_a_row() -> usize {
    sys::whole_wave();
    0
}

/// An accumulator's elements as a left operand, which only a lane that is alone has all of.
pub(super) fn left_words(sums: &[[f32; RUN]; MOST_RUNS], is_brain: bool) -> Words {
    sys::whole_wave();
    let sums = sums.as_flattened();
    core::array::from_fn(|word| sys::matrix_pack(sums[2 * word], sums[2 * word + 1], is_brain))
}
