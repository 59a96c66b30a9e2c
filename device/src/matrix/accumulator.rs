//! A wave's sums of products.

use super::{Fragment, Half, Left, Right, SIZE, check_whole_waves, each, lanes};
use crate::{operator::Operator, wave};

/// This lane's part of a 16 by 16 `f32` matrix that sums products.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub struct Accumulator {
    /// Runs of neighbours in a row.
    pub(crate) runs: [[f32; lanes::RUN]; lanes::MOST_RUNS],
}

impl Accumulator {
    /// The matrix of zeros.
    pub const ZERO: Self = Self {
        runs: [[0.0; lanes::RUN]; lanes::MOST_RUNS],
    };

    /// Adds the matrix product `a · b`. The order and the rounding of its partial sums are the
    /// processor's.
    #[doc(alias = "mma_sync", alias = "wmma", alias = "mfma")]
    #[track_caller]
    pub fn add_product<T: Half>(&mut self, a: Fragment<Left, T>, b: Fragment<Right, T>) {
        check_whole_waves();
        // SAFETY: the wave is whole.
        unsafe { lanes::add_product(&mut self.runs, &a.words, &b.words, T::IS_BRAIN) };
    }

    /// Replaces the `sum` in column `x` of row `y` by `new(x, y, sum)`. One lane sees each element.
    ///
    /// ```
    /// # use redwave_device::matrix::Accumulator;
    /// fn add_bias_and_rectify(sums: Accumulator, bias: &[f32; 16]) -> Accumulator {
    ///     sums.map(|x, _, sum| (sum + bias[x]).max(0.0))
    /// }
    /// ```
    #[must_use]
    pub fn map(mut self, mut new: impl FnMut(usize, usize, f32) -> f32) -> Self {
        each_element(|run, offset| {
            let ((x, y), sum) = (run_position(run), &mut self.runs[run][offset]);
            *sum = new(x + offset, y, *sum);
        });
        self
    }

    /// Replaces each sum by what `new` makes of it and of the same element of `other`.
    #[must_use]
    pub fn zip(mut self, other: Self, mut new: impl FnMut(f32, f32) -> f32) -> Self {
        each_element(|run, offset| {
            self.runs[run][offset] = new(self.runs[run][offset], other.runs[run][offset]);
        });
        self
    }

    /// Gives each element the total of its row. The operator must commute.
    ///
    /// ```
    /// # use redwave_device::{matrix::Accumulator, prelude::*};
    /// fn scaled_to_one(sums: Accumulator) -> Accumulator {
    ///     sums.zip(sums.reduce_rows(Sum), |sum, of_row| sum / of_row)
    /// }
    /// # scaled_to_one(Accumulator::ZERO.map(|_, _, _| 3.0)).map(|_, _, it| { assert_eq!(it, 0.0625); it });
    /// ```
    #[must_use]
    #[track_caller]
    pub fn reduce_rows<O: Operator<f32>>(self, _operator: O) -> Self {
        self.reduce::<O>(|run, _| lanes::row_of(run), lanes::along_a_row())
    }

    /// Gives each element the total of its column. The operator must commute.
    #[must_use]
    #[track_caller]
    pub fn reduce_columns<O: Operator<f32>>(self, _operator: O) -> Self {
        self.reduce::<O>(lanes::column_of, !lanes::along_a_row())
    }

    /// Combines this lane's elements of each `line`, and then those of the lanes that differ in `bits`.
    #[track_caller]
    fn reduce<O: Operator<f32>>(
        mut self,
        line: impl Fn(usize, usize) -> usize,
        bits: usize,
    ) -> Self {
        check_whole_waves();
        let mut totals = [None; SIZE];
        each_element(|run, offset| {
            let (total, sum) = (&mut totals[line(run, offset)], self.runs[run][offset]);
            *total = Some(total.map_or(sum, |total| O::combine(total, sum)));
        });
        let lines = line(runs() - 1, lanes::RUN - 1) + 1;
        let mut combined = [0.0; SIZE];
        each(lines, |line| {
            combined[line] = across_lanes::<O>(totals[line].unwrap_or(O::IDENTITY), bits);
        });
        each_element(|run, offset| self.runs[run][offset] = combined[line(run, offset)]);
        self
    }

    /// The same matrix, rounded, as the left side of another product. It stays in registers.
    #[track_caller]
    pub fn rounded<T: Half>(self) -> Fragment<Left, T> {
        check_whole_waves();
        Fragment::from_words(lanes::left_words(&self.runs, T::IS_BRAIN))
    }
}

/// Combines the values of the lanes whose numbers differ only in `bits`, and gives each the result.
pub(super) fn across_lanes<O: Operator<f32>>(mut value: f32, bits: usize) -> f32 {
    const {
        assert!(
            O::IS_COMMUTATIVE,
            "a lane's elements are not neighbours, so the operator must commute"
        )
    };
    each(6, |bit| {
        if bits & (wave::size() - 1) & 1 << bit != 0 {
            value = O::combine(value, wave::shuffle(value, wave::lane() ^ 1 << bit));
        }
    });
    value
}

/// Calls `body` with each of this lane's runs and each offset in it.
pub(super) fn each_element(mut body: impl FnMut(usize, usize)) {
    each(runs(), |run| each(lanes::RUN, |offset| body(run, offset)));
}

/// How many of an accumulator's runs a lane uses.
pub(crate) fn runs() -> usize {
    SIZE * SIZE / lanes::RUN / wave::size()
}

/// The `(x, y)` at which one of this lane's runs starts.
pub(super) fn run_position(run: usize) -> (usize, usize) {
    let ((x, y), (across, down)) = (lanes::first_run(), lanes::run_offset(run));
    (x + across, y + down)
}
