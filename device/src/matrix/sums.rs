//! A block's matrices in registers, where each row is in one wave.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::{
    Accumulator, Fragment, Half, Left, Operand, Panel, SIZE,
    accumulator::{across_lanes, each_element},
    each,
    fragment::Words,
    lanes,
    pipeline::{self, Halves},
    store::{BAND, Band, Target},
};
use crate::{View2d, block, cell::Cell, operator::Operator, sys, thread, wave};

/// The most rows of fragments that a wave has.
const MOST_ROWS: usize = if cfg!(target_arch = "nvptx64") { 1 } else { 2 };
const MOST_COLUMNS: usize = 8;

/// How many rows of fragments a wave has. They alternate with those of the other waves.
fn rows() -> usize {
    wave::size() / 32
}

/// The row of the block's matrix at which one of a wave's rows of fragments starts.
fn top(wave: usize, row: usize) -> usize {
    (row * wave::count() + wave) * SIZE
}

/// Calls `body` with the row and the column of each of this wave's fragments of a matrix that is `W` wide.
fn each_fragment<const W: usize>(mut body: impl FnMut(usize, usize)) {
    each(rows(), |row| each(W / SIZE, |column| body(row, column)));
}

#[track_caller]
fn check_shape<const W: usize, const H: usize>() {
    const {
        assert!(
            matches!((W, H), (64 | 128, 64 | 128)),
            "the sides of a matrix in registers are 64 or 128"
        )
    };
    assert!(
        block::size() == 2 * H,
        "the block must have two threads for each row of this matrix"
    );
}

/// A matrix of `f32` that is `W` wide and `H` high, spread over a block of `2 * H` threads. Each side is 64 or 128.
///
/// ```
/// use redwave_device::{matrix::{LeftTile, Panels, Pipeline, Sums}, output::BlockTiles, prelude::*};
///
/// # redwave_device::kernels!(@unbuilt);
/// /// A perceptron with 64 inputs and 64 outputs, whose hidden layer never leaves the registers.
/// #[kernel(block = (256, 1))]
/// pub fn perceptron(x: View2d<f16>, first: View2d<f16>, second: View2d<f16>, y: Output2d<f32, BlockTiles<64, 128>>) {
///     for ((_, top), tile) in y {
///         let (x, mut sums) = (LeftTile::<_, 64, 128>::load(x.part(.., top..)), Sums::<64, 128>::zero());
///         Pipeline(Panels::across(first), Panels::down(second)).for_each(|_, first, second| {
///             let mut hidden = Sums::<64, 128>::zero();
///             hidden.add_product(&x, first);
///             hidden.apply(|_, _, sum| sum.max(0.0));
///             sums.add_product(&hidden.rounded(), second);
///         });
///         sums.store(tile, |_, _, sum| sum);
///     }
/// }
/// # fn main() {}
/// ```
#[derive(Debug, Clone)]
pub struct Sums<const W: usize, const H: usize>([[Accumulator; MOST_COLUMNS]; MOST_ROWS]);

impl<const W: usize, const H: usize> Sums<W, H> {
    /// The matrix of zeros.
    #[track_caller]
    pub fn zero() -> Self {
        check_shape::<W, H>();
        Self([[Accumulator::ZERO; MOST_COLUMNS]; MOST_ROWS])
    }

    /// Adds the matrix product `a · b`. All of the block's threads must call this together.
    pub fn add_product<T: Half, const K: usize, const B: bool>(
        &mut self,
        a: &LeftTile<T, K, H>,
        b: &Panel<T, W, K, B>,
    ) {
        sys::whole_block();
        #[cfg(target_arch = "nvptx64")]
        if super::has_groups() {
            use super::group;

            // NVIDIA's assembler takes the registers of an operand for dead after a product, even where a loop needs them
            // again. So the product gets a copy, by a mask of all ones that the assembler cannot see through.
            let (mut words, ones) = (a.words[0], group::active_lanes());
            each(K / SIZE, |step| {
                words[step] = words[step].map(|word| word & ones)
            });
            group::hold(&mut self.0[0], W / SIZE);
            group::begin();
            // SAFETY: the panel has this shape, and is borrowed until after the wait.
            each(K / SIZE, |step| unsafe {
                group::add_words_product::<T, B>(&mut self.0[0], &words[step], b.raw, step)
            });
            group::end();
            group::wait(false);
            return group::hold(&mut self.0[0], W / SIZE);
        }
        each(K / SIZE, |step| {
            each(W / SIZE, |column| {
                // SAFETY: the fragment is in the panel, which is borrowed, and the waves are whole.
                let right = Fragment::<_, T>::from_words(unsafe { b.raw.read((0, column), step) });
                each(rows(), |row| {
                    self.0[row][column].add_product(Fragment::from_words(a.words[row][step]), right)
                });
            });
        });
    }

    /// Replaces the `sum` in column `x` of row `y` by `new(x, y, sum)`. One thread sees each element.
    pub fn apply(&mut self, mut new: impl FnMut(usize, usize, f32) -> f32) {
        // In a loop, the position of each element would otherwise be hoisted into a register of its own.
        let wave = thread::unknown_index() / wave::size();
        let (left, first) = lanes::first_run();
        let left = sys::opaque_word(left as u32).min(SIZE as u32) as usize;
        each_fragment::<W>(|row, column| {
            each_element(|run, offset| {
                let ((x, y), sum) = (
                    lanes::run_offset(run),
                    &mut self.0[row][column].runs[run][offset],
                );
                *sum = new(
                    column * SIZE + left + x + offset,
                    top(wave, row) + first + y,
                    *sum,
                );
            });
        });
    }

    /// Replaces each `sum` by `new(sum, value)`, with the value for its row.
    pub fn apply_by_row(&mut self, values: PerRow<H>, mut new: impl FnMut(f32, f32) -> f32) {
        each_fragment::<W>(|row, column| {
            each_element(|run, offset| {
                let sum = &mut self.0[row][column].runs[run][offset];
                *sum = new(*sum, values.0[row][lanes::row_of(run)]);
            });
        });
    }

    /// The total of each row. The operator must commute. All of a wave's lanes must call this together.
    pub fn reduce_rows<O: Operator<f32>>(&self, _operator: O) -> PerRow<H> {
        // Four chains do not wait for each other.
        let mut chains = [[[O::IDENTITY; 4]; lanes::ROWS]; MOST_ROWS];
        each_fragment::<W>(|row, column| {
            each_element(|run, offset| {
                let (chain, sum) = (
                    &mut chains[row][lanes::row_of(run)][column % 4],
                    self.0[row][column].runs[run][offset],
                );
                *chain = if column < 4 && lanes::column_of(run, offset) == 0 {
                    sum
                } else {
                    O::combine(*chain, sum)
                };
            });
        });
        PerRow::from_fn(|row, line| {
            let [a, b, c, d] = chains[row][line];
            across_lanes::<O>(
                O::combine(O::combine(a, b), O::combine(c, d)),
                lanes::along_a_row(),
            )
        })
    }

    /// The same matrix, rounded, as the left side of another product. All of a wave's lanes must call this together.
    pub fn rounded<T: Half>(&self) -> LeftTile<T, W, H> {
        LeftTile::from_fn(|row, column| self.0[row][column].rounded::<T>().words)
    }

    /// As [`Product::store`](super::Product::store).
    pub fn store<U: Pod>(&self, cells: View2d<'_, Cell<U>>, new: impl Fn(usize, usize, f32) -> U) {
        let (target, across) = (
            Target {
                cells,
                is_read: false,
                new: |x, y, _, sum| new(x, y, sum),
            },
            W / BAND,
        );
        let band = |wave: usize, number: usize| Band {
            x: number % across * BAND,
            y: top(wave, number / across),
            spacing: 1,
        };
        target.store(rows() * across, band, |number, slab| {
            slab.write_fragments(&self.0[number / across][number % across * BAND / SIZE..]);
        });
    }
}

/// The left side of a product with [`Sums`], in registers.
#[derive(Debug, Clone)]
pub struct LeftTile<T, const W: usize, const H: usize> {
    words: [[Words; MOST_COLUMNS]; MOST_ROWS],
    element: PhantomData<T>,
}

impl<T: Half, const W: usize, const H: usize> LeftTile<T, W, H> {
    /// The first `W` columns of the first `H` rows of a matrix, with zeros for those that do not exist.
    /// All of the block's threads must call this together.
    #[track_caller]
    pub fn load<'a, const IS_TRANSPOSED: bool>(
        matrix: impl Into<Operand<'a, T, IS_TRANSPOSED>>,
    ) -> Self {
        check_shape::<W, H>();
        let feed = Halves::<Left, _>::new(matrix.into(), (H, W), true);
        let panel = feed.panel();
        pipeline::once(feed, |stage| {
            let first = thread::index() / wave::size();
            // SAFETY: the fragment is in the panel, and the waves are whole.
            Self::from_fn(|row, step| unsafe {
                panel(stage).read((first, row * wave::count()), step)
            })
        })
    }

    fn from_fn(mut fragment: impl FnMut(usize, usize) -> Words) -> Self {
        let mut words = [[[0; lanes::MOST_WORDS]; MOST_COLUMNS]; MOST_ROWS];
        each_fragment::<W>(|row, column| words[row][column] = fragment(row, column));
        Self {
            words,
            element: PhantomData,
        }
    }
}

/// A number for each row of [`Sums`]. The threads that share a row each have a copy.
#[derive(Debug, Clone, Copy)]
pub struct PerRow<const H: usize>([[f32; lanes::ROWS]; MOST_ROWS]);

impl<const H: usize> PerRow<H> {
    /// The same value for every row.
    pub fn splat(value: f32) -> Self {
        Self([[value; lanes::ROWS]; MOST_ROWS])
    }

    /// What `new` makes of each value.
    #[must_use]
    pub fn map(self, mut new: impl FnMut(f32) -> f32) -> Self {
        Self::from_fn(|row, line| new(self.0[row][line]))
    }

    /// What `new` makes of each row's value in both.
    #[must_use]
    pub fn zip(self, other: Self, mut new: impl FnMut(f32, f32) -> f32) -> Self {
        Self::from_fn(|row, line| new(self.0[row][line], other.0[row][line]))
    }

    fn from_fn(mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut values = Self::splat(0.0);
        each(rows(), |row| {
            each(lanes::ROWS, |line| values.0[row][line] = value(row, line))
        });
        values
    }
}
