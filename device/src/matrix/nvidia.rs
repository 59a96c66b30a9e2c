//! Which lane holds which element on NVIDIA's processors: two `mma.m16n8k16` side by side.

use super::Side;
use crate::wave;

pub(crate) const MOST_WORDS: usize = 4;
pub(crate) const RUN: usize = 2;
pub(crate) const MOST_RUNS: usize = 4;

unsafe extern "C" {
    /// The wave must be whole.
    #[link_name = redwave_abi::symbol!(primitive matrix_add_product)]
    pub(super) fn add_product(
        sums: &mut [[f32; RUN]; MOST_RUNS],
        a: &[u32; MOST_WORDS],
        b: &[u32; MOST_WORDS],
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
