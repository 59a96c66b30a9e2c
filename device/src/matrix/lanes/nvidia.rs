//! Which lane holds which element on NVIDIA's processors: two `mma.m16n8k16` side by side.

use super::{Side, fragment::Words};
use crate::{sys, wave};

pub(crate) const MOST_WORDS: usize = 4;
pub(crate) const RUN: usize = 2;
pub(crate) const MOST_RUNS: usize = 4;
/// In how many of an accumulator's rows a lane has elements.
pub(super) const ROWS: usize = 2;

unsafe extern "C" {
    /// The wave must be whole.
    #[link_name = redwave_abi::symbol!(primitive matrix_add_product)]
    pub(super) fn add_product(
        sums: &mut [[f32; RUN]; MOST_RUNS],
        a: &Words,
        b: &Words,
        is_brain: bool,
    );
}

/// How many of a fragment's words a lane uses.
pub(super) fn words() -> usize {
    MOST_WORDS
}

/// A word's row of `A` or column of `B`, and its first position along the summed axis.
pub(super) fn word_position<S: Side>(word: usize) -> (usize, usize) {
    let (line_half, k_half) = if S::IS_LEFT {
        (word % 2, word / 2)
    } else {
        (word / 2, word % 2)
    };
    (
        line_half * 8 + wave::lane() / 4,
        k_half * 8 + wave::lane() % 4 * 2,
    )
}

/// The `(x, y)` at which this lane's part of an accumulator starts.
pub(crate) fn first_run() -> (usize, usize) {
    (wave::lane() % 4 * 2, wave::lane() / 4)
}

/// How far across and down from there a run starts.
pub(crate) fn run_offset(run: usize) -> (usize, usize) {
    (run / 2 * 8, run % 2 * 8)
}

/// Which of this lane's rows a run is in.
pub(super) fn row_of(run: usize) -> usize {
    run % 2
}

/// Which of this lane's columns an element of a run is in.
pub(super) fn column_of(run: usize, offset: usize) -> usize {
    run / 2 * RUN + offset
}

/// The bits in which the numbers of the lanes that share a row differ.
pub(super) fn along_a_row() -> usize {
    3
}

/// An accumulator's elements as a left operand. A lane holds the same elements of both.
pub(super) fn left_words(sums: &[[f32; RUN]; MOST_RUNS], is_brain: bool) -> Words {
    sums.map(|[low, high]| sys::matrix_pack(low, high, is_brain))
}
