//! Which lane holds which element on AMD's processors.
//!
//! The instructions give a lane part of a column of their result. The builder passes them the
//! operands swapped, which yields the transpose, so here a lane has part of a row and stores it in
//! wide accesses. Processors without matrix cores use the layout of those with their wave size.

use super::{SIZE, Side, panel::Word};
use crate::wave;

pub(crate) const MOST_WORDS: usize = 8;
pub(crate) const RUN: usize = 4;
pub(crate) const MOST_RUNS: usize = 2;

unsafe extern "C" {
    /// Whether both halves of the wave hold a whole operand, as on RDNA3.
    #[link_name = redwave_abi::symbol!(primitive matrix_is_replicated)]
    safe fn is_replicated() -> bool;

    /// `value`, in a register of its own, which a loop keeps.
    #[link_name = redwave_abi::symbol!(primitive matrix_in_register)]
    pub(super) safe fn in_register(value: u32) -> u32;

    /// The low or the high halves of two words, in one.
    #[link_name = redwave_abi::symbol!(primitive matrix_pair_halves)]
    pub(super) safe fn pair_halves(first: Word, second: Word, high: bool) -> Word;

    /// The compiler moves no instruction across this.
    #[link_name = redwave_abi::symbol!(primitive matrix_keep_order)]
    pub(super) safe fn keep_order();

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
    if is_replicated() {
        MOST_WORDS
    } else {
        SIZE * SIZE / 2 / wave::size()
    }
}

/// A word's row of `A` or column of `B`, and its first position along the summed axis.
pub(super) fn word_position<S: Side>(word: usize) -> (usize, usize) {
    let (group, line) = (wave::lane() / SIZE, wave::lane() % SIZE);
    match (is_replicated(), S::IS_LEFT) {
        (false, _) => (line, (group * words() + word) * 2),
        (true, true) => (line, word * 2),
        // RDNA3 gives a result's even lines to one half of the wave and its odd lines to the other.
        // Permuting `B`'s columns to match leaves each lane with consecutive ones.
        (true, false) => (line % 2 * 8 + line / 2, word * 2),
    }
}

/// The `(x, y)` at which this lane's part of an accumulator starts.
pub(crate) fn first_run() -> (usize, usize) {
    let (group, line) = (wave::lane() / SIZE, wave::lane() % SIZE);
    (group * super::runs() * RUN, line)
}

/// How far across and down from there a run starts.
pub(crate) fn run_offset(run: usize) -> (usize, usize) {
    (run * RUN, 0)
}
