//! What a case takes and gives.

use core::array;

use bytemuck::{Pod, Zeroable};

/// Bits that a case reads as whatever it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Words(pub [u32; 64]);

impl Words {
    /// The bytes of `value`, and then zeros.
    pub(crate) fn of<T: Pod>(value: T) -> Self {
        let mut words = Self::zeroed();
        bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        words
    }

    /// Rust leaves a NaN's bits open, so all NaNs become one.
    pub(crate) fn of_floats<const N: usize>(values: [impl Into<f64>; N]) -> Self {
        Self::of(
            values
                .map(Into::into)
                .map(|x| if x.is_nan() { u64::MAX } else { x.to_bits() }),
        )
    }

    /// The first bytes, as a `T`.
    pub(crate) fn first<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(self)[..size_of::<T>()])
    }

    /// Up to 255 bytes. How many differs from thread to thread.
    pub(crate) fn message(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..self.0[63] as usize % 256]
    }

    /// Numbers from -8 to 8.
    pub(crate) fn moderate<const N: usize>(&self) -> [f32; N] {
        array::from_fn(|i| self.0[i] as i32 as f32 / (1 << 28) as f32)
    }
}
