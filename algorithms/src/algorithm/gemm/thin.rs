//! A product with a few rows, whose time is that of reading the other operand once.
//!
//! One with a few columns is the transpose of such a product. Each thread multiplies windows of four
//! *lines* of the large operand, which become columns of the result, by 16 bytes of steps of the sum.

use core::{array, ops::Range};

use redwave_device::{matrix::Factor, prelude::*, unroll};

use super::{Epilogue, Parts, finish, rows_of};
use crate::real::Loaded;

pub(super) const THREADS: usize = 256;
const ROWS: usize = 4;
pub(super) const LINES: usize = 4;

/// How many rows a block makes. For more rows of 16-bit elements, the matrix cores are faster.
pub(super) const fn rows(element_bytes: usize) -> usize {
    if element_bytes == 2 { 2 } else { ROWS }
}

/// How a block's threads share its work.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    /// The base 2 logarithm of how many threads lie along the sum. The others have other lines.
    pub(super) step_bits: u32,
    /// Whether the result is the transpose of what was asked for, so that the bias goes by its rows.
    pub(super) is_turned: u32,
}

/// Multiplies `few` by `large`, whose stored rows are lines if `ROWS_ARE_LINES`, and otherwise steps.
#[kernel(block = (THREADS, 1, 1), min_blocks = 3, template)]
pub fn gemm_thin<T: Factor, const ROWS_ARE_LINES: bool, F: CheckedBitPattern, E: Epilogue<F>>(
    function: F,
    few: ViewNd<T, 3>,
    large: ViewNd<T, 3>,
    bias: &[E::Bias],
    c: OutputNd<E::Output, 3, Scatter>,
    parts: Parts,
    partial: OutputNd<f32, 4, Scatter>,
    spread: Spread,
    shared: Shared<[[[f32; LINES]; ROWS]; THREADS]>,
) {
    let (step_bits, line_bits) = (spread.step_bits.min(8), 8 - spread.step_bits.min(8));
    // Neighbouring threads read neighbouring elements.
    let (step_shift, line_shift) = if ROWS_ARE_LINES {
        (0, step_bits)
    } else {
        (line_bits, 0)
    };
    let own =
        |shift: u32, bits: u32| (thread::index() as u32 >> shift & ((1 << bits) - 1)) as usize;

    let (matrix, steps) = (block::position().z, parts.steps());
    let (few, large) = (few.at(0, matrix), rows_of(large));
    let ([height, depth], most) = (few.shape(), rows(size_of::<T>()));
    let (number, groups) = (
        block::position().x as u32,
        height.div_ceil(most).max(1) as u32,
    );
    let (top, left) = (
        (number % groups) as usize * most,
        ((number / groups) as usize * LINES) << line_bits,
    );
    let (rows, line) = (
        (height - top).min(most),
        left + own(line_shift, line_bits) * LINES,
    );

    let share = Share {
        few: few.slice(0, top..top + rows),
        large,
        line,
        steps: steps.start as u32..steps.end.min(depth) as u32,
        place: own(step_shift, step_bits) as u32,
        step_bits,
    };
    let mut sums = match (size_of::<T>(), rows) {
        (2, 1) => share.sums::<ROWS_ARE_LINES, 8, 1>(),
        (2, _) => share.sums::<ROWS_ARE_LINES, 8, 2>(),
        (_, 1) => share.sums::<ROWS_ARE_LINES, 4, 1>(),
        (_, _) => share.sums::<ROWS_ARE_LINES, 4, ROWS>(),
    };

    // The threads of a line add up in their waves, and then through shared memory.
    let wave_bits = wave::size().ilog2();
    unroll::<ROWS>(|row| {
        if row < rows {
            for bit in step_shift..(step_shift + step_bits).min(wave_bits) {
                let others = wave::shuffle(sums[row], wave::lane() ^ (1 << bit));
                sums[row] = array::from_fn(|line| sums[row][line] + others[line]);
            }
        }
    });
    let shared = block::sync(shared.fill(|_| sums));
    let (apart, beyond) = (
        1 << step_shift.max(wave_bits),
        1 << (step_shift + step_bits),
    );
    for number in block::stride((rows * LINES) << line_bits) {
        let (row, line) = (
            number >> line_bits >> LINES.ilog2(),
            number & ((LINES << line_bits) - 1),
        );
        let (first, y, x) = ((line / LINES) << line_shift, top + row, left + line);
        let (mut sum, mut other) = (0.0, 0);
        while other < beyond {
            sum += shared[(first + other) % THREADS][row % ROWS][line % LINES];
            other += apart;
        }
        if parts.count > 1 {
            partial
                .cells()
                .get([block::position().y, matrix, y, x])
                .inspect(|cell| cell.set(sum));
        } else if let Some(cell) = c.cells().get([matrix, y, x]) {
            finish::<F, E>(function, cell, sum, || {
                bias[if spread.is_turned != 0 { y } else { x }]
            });
        }
    }
}

/// A thread's part of the product.
struct Share<'a, T> {
    few: ViewNd<'a, T, 2>,
    large: View2d<'a, T>,
    /// The first of its lines.
    line: usize,
    /// The block's steps, which `1 << step_bits` threads take in turn. `place` is its own among them.
    steps: Range<u32>,
    step_bits: u32,
    place: u32,
}

impl<T: Factor> Share<'_, T> {
    /// Its sums for the first `R` rows, `STEPS` at a time. Rows that do not exist repeat the last, which spares the loop a branch.
    fn sums<const ROWS_ARE_LINES: bool, const STEPS: usize, const R: usize>(
        &self,
    ) -> [[f32; LINES]; ROWS] {
        let (mut sums, mut k) = (
            [[0.0; LINES]; ROWS],
            self.steps.start + self.place * STEPS as u32,
        );
        let has_line = self.line
            < if ROWS_ARE_LINES {
                self.large.height()
            } else {
                self.large.width()
            };
        while has_line && k < self.steps.end {
            let window = self.window::<ROWS_ARE_LINES, STEPS>(k as usize);
            let mut factors = [Loaded::ZERO; R];
            unroll::<R>(|row| {
                factors[row] = self.run::<STEPS>(row.min(self.few.shape()[0] - 1), k as usize)
            });
            unroll::<STEPS>(|step| {
                unroll::<R>(|row| {
                    sums[row] = array::from_fn(|line| {
                        factors[row]
                            .get(step)
                            .mul_add(window(line, step), sums[row][line])
                    })
                });
            });
            k += (STEPS as u32) << self.step_bits;
        }
        sums
    }

    /// Loads the steps from `k` on of its lines, and gives each by its line and step among them.
    fn window<const ROWS_ARE_LINES: bool, const STEPS: usize>(
        &self,
        k: usize,
    ) -> impl Fn(usize, usize) -> f32 {
        let mut rows = [Loaded::ZERO; STEPS];
        if ROWS_ARE_LINES {
            let window = self
                .large
                .window_or::<STEPS, LINES>(k, self.line, T::zeroed());
            unroll::<LINES>(|row| rows[row] = Loaded::new(window[row]));
        } else {
            let window = self
                .large
                .window_or::<LINES, STEPS>(self.line, k, T::zeroed());
            unroll::<STEPS>(|row| rows[row] = Loaded::new(window[row]));
        }
        move |line, step| {
            if ROWS_ARE_LINES {
                rows[line].get(step)
            } else {
                rows[step].get(line)
            }
        }
    }

    /// The steps from `k` on of one of the few rows.
    fn run<const STEPS: usize>(&self, row: usize, k: usize) -> Loaded<T> {
        if let Some(rows) = self.few.rows() {
            return Loaded::new(rows.window_or::<STEPS, 1>(k, row, T::zeroed())[0]);
        }
        let (row, mut run) = (self.few.at(0, row), [T::zeroed(); STEPS]);
        unroll::<STEPS>(|step| {
            let element = row[[(k + step).min(row.len() - 1)]];
            if k + step < row.len() {
                run[step] = element;
            }
        });
        Loaded::new(run)
    }
}
