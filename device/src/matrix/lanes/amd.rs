//! Which lane holds which element on AMD's processors.
//!
//! The instructions give a lane part of a column of their result. The builder passes them the
//! operands swapped, which yields the transpose, so here a lane has part of a row and stores it in
//! wide accesses. Processors without matrix cores use the layout of those with their wave size.

use super::{SIZE, Side, each, fragment::Words};
use crate::{sys, wave};

pub(crate) const MOST_WORDS: usize = 8;
pub(crate) const RUN: usize = 4;
pub(crate) const MOST_RUNS: usize = 2;
/// In how many of an accumulator's rows a lane has elements.
pub(super) const ROWS: usize = 1;

unsafe extern "C" {
    #[link_name = redwave_abi::symbol!(primitive matrix_has_cores)]
    pub(in crate::matrix) safe fn has_cores() -> bool;

    /// Whether both halves of the wave hold a whole operand, as on RDNA3.
    #[link_name = redwave_abi::symbol!(primitive matrix_is_replicated)]
    safe fn is_replicated() -> bool;

    /// The `value` of the same lane in the wave's other half, where it has 32 lanes.
    #[link_name = redwave_abi::symbol!(primitive matrix_of_other_half)]
    safe fn of_other_half(value: u32) -> u32;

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

/// Which of this lane's rows a run is in.
pub(super) fn row_of(_run: usize) -> usize {
    0
}

/// Which of this lane's columns an element of a run is in.
pub(super) fn column_of(run: usize, offset: usize) -> usize {
    run * RUN + offset
}

/// The bits in which the numbers of the lanes that share a row differ.
pub(super) fn along_a_row() -> usize {
    !(SIZE - 1)
}

/// An accumulator's elements as a left operand. A lane holds the same elements of both, or on RDNA3 half.
pub(super) fn left_words(sums: &[[f32; RUN]; MOST_RUNS], is_brain: bool) -> Words {
    let mut words = [0; MOST_WORDS];
    each(super::runs() * RUN / 2, |word| {
        let pair = &sums[word / 2][word % 2 * 2..];
        words[word] = sys::matrix_pack(pair[0], pair[1], is_brain);
        if is_replicated() {
            let (own, other) = (words[word], of_other_half(words[word]));
            [words[word], words[word + 4]] = if wave::lane() < SIZE {
                [own, other]
            } else {
                [other, own]
            };
        }
    });
    words
}
