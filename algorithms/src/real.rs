//! The floats of neural networks.

use core::marker::PhantomData;

use redwave_device::{prelude::*, unroll};

/// A float whose arithmetic is done in `f32`: `f32`, `f16` or `bf16`.
pub trait Real: Pod + Into<f32> {
    /// Negative infinity.
    const NEG_INFINITY: Self;

    /// The nearest value.
    fn nearest(value: f32) -> Self;
}

impl Real for f32 {
    const NEG_INFINITY: Self = Self::NEG_INFINITY;

    fn nearest(value: f32) -> Self {
        value
    }
}

impl Real for f16 {
    const NEG_INFINITY: Self = Self::from_bits(0xfc00);

    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }
}

impl Real for bf16 {
    const NEG_INFINITY: Self = Self::from_bits(0xff80);

    fn nearest(value: f32) -> Self {
        Self::from_f32(value)
    }
}

/// GELU as GPT-2 has it, by `tanh`, from the hardware's exponential. It suits the closure of a [`gemm!`](crate::gemm).
///
/// ```
/// assert!((redwave_algorithms::gelu(1.0) - 0.841_192).abs() < 1e-6);
/// ```
#[inline]
pub fn gelu(x: f32) -> f32 {
    // (1 + tanh u) / 2 is 1 / (1 + e^-2u), for u = √(2/π) (x + 0.044715 x³).
    const SLOPE: f32 = -2.0 * 0.797_884_6 * core::f32::consts::LOG2_E;
    let exponent = x * (x * x).mul_add(SLOPE * 0.044_715, SLOPE);
    x * (1.0 + exponent.fast_exp2()).fast_recip()
}

/// Up to eight floats of 16 or 32 bits, as they were loaded.
///
/// An array of 16-bit elements would be taken apart at once, which waits for its load and doubles its registers.
#[derive(Clone, Copy)]
pub(crate) struct Loaded<T>([u32; 8], PhantomData<T>);

impl<T: Pod + Into<f32>> Loaded<T> {
    pub(crate) const ZERO: Self = Self([0; 8], PhantomData);

    /// `N` must be even.
    pub(crate) fn new<const N: usize>(elements: [T; N]) -> Self {
        let (mut loaded, bytes) = (Self::ZERO, bytemuck::bytes_of(&elements).as_chunks::<4>().0);
        unroll::<8>(|word| {
            loaded.0[word] = bytes.get(word).map_or(0, |&it| u32::from_le_bytes(it))
        });
        loaded
    }

    pub(crate) fn get(self, index: usize) -> f32 {
        match size_of::<T>() {
            2 => bytemuck::cast::<_, T>((self.0[index / 2] >> (index % 2 * 16)) as u16).into(),
            _ => bytemuck::cast::<_, T>(self.0[index]).into(),
        }
    }
}
