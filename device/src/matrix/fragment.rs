//! A wave's operand of one product.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::{Operand, SIZE, lanes};
use crate::{bf16, f16};

/// What the matrix cores multiply: [`f16`](struct@f16) or [`bf16`].
pub trait Half: sealed::Half + Pod + Into<f32> {}

/// The side of a product that a [`Fragment`] is for: [`Left`] or [`Right`].
pub trait Side: sealed::Side + Copy + 'static {}

mod sealed {
    pub trait Half {
        const IS_BRAIN: bool;
    }

    pub trait Side {
        const IS_LEFT: bool;
    }
}

impl Half for f16 {}
impl sealed::Half for f16 {
    const IS_BRAIN: bool = false;
}

impl Half for bf16 {}
impl sealed::Half for bf16 {
    const IS_BRAIN: bool = true;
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

/// This lane's part of a 16 by 16 matrix, for one side of a product.
#[derive(Debug, Clone, Copy)]
pub struct Fragment<S: Side, T: Half = f16> {
    pub(super) words: Words,
    kind: PhantomData<(S, T)>,
}

/// Each holds two elements that are neighbours along the summed axis.
pub(super) type Words = [u32; lanes::MOST_WORDS];

impl<S: Side, T: Half> Fragment<S, T> {
    /// The matrix with `element(x, y)` in column `x` of row `y`. Each lane asks for the elements
    /// that it holds, and several lanes may hold the same one.
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let mut words = [0; lanes::MOST_WORDS];
        for (index, word) in words.iter_mut().enumerate().take(lanes::words()) {
            let (line, k) = lanes::word_position::<S>(index);
            let mut bits = |k| {
                let (x, y) = if S::IS_LEFT { (k, line) } else { (line, k) };
                u32::from(bytemuck::cast::<T, u16>(element(x, y)))
            };
            *word = bits(k) | bits(k + 1) << 16;
        }
        Self::from_words(words)
    }

    /// The matrix that starts in column `x` of row `y` of a view or its transpose, with zeros beyond its edges.
    ///
    /// Where several waves need the same elements, [`Staged`](super::Staged) fragments are faster.
    #[doc(alias = "load_matrix_sync")]
    pub fn load<'a, const IS_TRANSPOSED: bool>(
        matrix: impl Into<Operand<'a, T, IS_TRANSPOSED>>,
        x: usize,
        y: usize,
    ) -> Self {
        let rest = matrix.into().part(x.., y..);
        let (width, height) = (rest.width(), rest.height());
        // SAFETY: it is called only for elements that exist.
        let read = |x, y| unsafe { rest.read(x, y) };
        if width >= SIZE && height >= SIZE {
            Self::from_fn(read)
        } else {
            Self::from_fn(|x, y| {
                if x < width && y < height {
                    read(x, y)
                } else {
                    T::zeroed()
                }
            })
        }
    }

    pub(super) fn from_words(words: Words) -> Self {
        Self {
            words,
            kind: PhantomData,
        }
    }
}
