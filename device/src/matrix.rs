//! Products of 16 by 16 `f16` matrices, summed in `f32` on the matrix cores.
//!
//! A [`Fragment`] or an [`Accumulator`] is one matrix, spread over the lanes of a wave. The same
//! source uses WMMA on RDNA3 and RDNA4, MFMA on CDNA, `mma` on NVIDIA, and plain multiply-adds on
//! other processors and on the host. Results reach memory through
//! [`WaveTiles`](crate::output::WaveTiles).
//!
//! All of a wave's lanes must multiply, and take staged fragments, together, or the kernel panics.
//! They should name the same positions. These functions also panic in a block whose size is not a multiple of [`wave::size`].
//!
//! ```
//! use redwave_device::{matrix::{Accumulator, Fragment}, output::WaveTiles, prelude::*};
//!
//! fn multiply(a: View2d<f16>, b: View2d<f16>, c: Output2d<f32, WaveTiles<32, 32>>) {
//!     for mut tile in c {
//!         let (x, y) = tile.origin();
//!         for row in 0..tile.rows() {
//!             for column in 0..tile.columns() {
//!                 let mut sums = Accumulator::ZERO;
//!                 for k in (0..a.width()).step_by(16) {
//!                     sums.add_product(Fragment::load(a, k, y + 16 * row), Fragment::load(b, x + 16 * column, k));
//!                 }
//!                 tile.store(column, row, sums);
//!             }
//!         }
//!     }
//! }
//! # let ([a, b], mut c) = ([[1., 2., 3., 4.], [5., 6., 7., 8.]].map(|x| x.map(f16::from_f32)), [[0.; 2]; 2]);
//! # multiply(View2d::new(&a, 2), View2d::new(&b, 2), (&mut c[..]).into());
//! # assert_eq!(c, [[19., 22.], [43., 50.]]);
//! ```

#[cfg_attr(target_arch = "amdgpu", path = "matrix/amd.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "matrix/nvidia.rs")]
#[cfg_attr(not(gpu), path = "matrix/host.rs")]
pub(crate) mod lanes;
#[cfg_attr(not(target_arch = "nvptx64"), path = "matrix/quads.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "matrix/swizzled.rs")]
mod panel;
mod staged;

use core::marker::PhantomData;

pub use staged::{Fetch, Fetched, Staged, finish_after};

use crate::{View2d, block, f16, wave};

/// How many rows and columns a fragment has.
pub const SIZE: usize = 16;

/// The side of a product that a [`Fragment`] is for: [`Left`] or [`Right`].
pub trait Side: sealed::Side + Copy + 'static {}

mod sealed {
    pub trait Side {
        const IS_LEFT: bool;
    }
}

/// The side of `A` in `A · B`.
#[derive(Debug, Clone, Copy)]
#[doc(alias = "matrix_a")]
pub enum Left {}

/// The side of `B` in `A · B`.
#[derive(Debug, Clone, Copy)]
#[doc(alias = "matrix_b")]
pub enum Right {}

impl Side for Left {}
impl sealed::Side for Left {
    const IS_LEFT: bool = true;
}

impl Side for Right {}
impl sealed::Side for Right {
    const IS_LEFT: bool = false;
}

/// This lane's part of a 16 by 16 `f16` matrix, for one side of a product.
#[derive(Debug, Clone, Copy)]
pub struct Fragment<S: Side> {
    /// Each holds two elements that are neighbours along the summed axis.
    words: [u32; lanes::MOST_WORDS],
    side: PhantomData<S>,
}

impl<S: Side> Fragment<S> {
    /// The matrix with `element(x, y)` in column `x` of row `y`. Each lane asks for the elements
    /// that it holds, and several lanes may hold the same one.
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> f16) -> Self {
        let mut words = [0; lanes::MOST_WORDS];
        for (index, word) in words.iter_mut().enumerate().take(lanes::words()) {
            let (line, k) = lanes::word_position::<S>(index);
            let mut bits = |k| {
                let (x, y) = if S::IS_LEFT { (k, line) } else { (line, k) };
                u32::from(element(x, y).to_bits())
            };
            *word = bits(k) | bits(k + 1) << 16;
        }
        Self::from_words(words)
    }

    /// The matrix that starts in column `x` of row `y` of `view`, with zeros beyond its edges.
    ///
    /// Where several waves need the same elements, [`Staged`] fragments are faster.
    #[doc(alias = "load_matrix_sync")]
    pub fn load(view: View2d<'_, f16>, x: usize, y: usize) -> Self {
        let rest = view.rows.from(x, y);
        let (width, height) = (rest.width as usize, rest.height as usize);
        // SAFETY: it is called only for elements that exist.
        let read = |x, y| unsafe { *rest.at(x, y) };
        if width >= SIZE && height >= SIZE {
            Self::from_fn(read)
        } else {
            Self::from_fn(|x, y| {
                if x < width && y < height {
                    read(x, y)
                } else {
                    f16::default()
                }
            })
        }
    }

    fn from_words(words: [u32; lanes::MOST_WORDS]) -> Self {
        Self {
            words,
            side: PhantomData,
        }
    }
}

/// This lane's part of a 16 by 16 `f32` matrix that sums products.
#[derive(Debug, Clone, Copy)]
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
    pub fn add_product(&mut self, a: Fragment<Left>, b: Fragment<Right>) {
        check_whole_waves();
        // SAFETY: the wave is whole.
        unsafe { lanes::add_product(&mut self.runs, &a.words, &b.words) };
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
        for (index, run) in self.runs.iter_mut().enumerate().take(runs()) {
            let (x, y) = run_position(index);
            for (offset, sum) in run.iter_mut().enumerate() {
                *sum = new(x + offset, y, *sum);
            }
        }
        self
    }
}

/// How many of an accumulator's runs a lane uses.
pub(crate) fn runs() -> usize {
    SIZE * SIZE / lanes::RUN / wave::size()
}

/// The `(x, y)` at which one of this lane's runs starts.
pub(crate) fn run_position(run: usize) -> (usize, usize) {
    let ((x, y), (across, down)) = (lanes::first_run(), lanes::run_offset(run));
    (x + across, y + down)
}

/// A short wave would lack part of every matrix, and NVIDIA leaves its products undefined.
#[track_caller]
pub(crate) fn check_whole_waves() {
    assert!(
        block::size().is_multiple_of(wave::size()),
        "matrix fragments need a block whose size is a multiple of the wave size"
    );
}
