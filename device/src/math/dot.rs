//! Dot products of a word's worth of narrow numbers.

use crate::{f16, sys};

/// Adds the products of two packed words' elements to a sum, in one instruction where there is one.
///
/// Store the words as `u32`s and cast each with [`bytemuck::cast`], so that they are loaded whole.
///
/// ```
/// use redwave_device::math::Dot;
///
/// assert_eq!([1_i8, -2, 3, 4].dot([5_i8, 6, 7, 8], 100), 146);
/// ```
pub trait Dot<Other = Self> {
    /// What the products are added to.
    type Sum;

    /// `sum` plus the dot product. Integers wrap.
    #[must_use]
    #[doc(alias = "dp4a", alias = "fdot2")]
    fn dot(self, other: Other, sum: Self::Sum) -> Self::Sum;
}

macro_rules! bytes {
    ($($left:ty, $right:ty => $sum:ty;)*) => {$(
        impl Dot<[$right; 4]> for [$left; 4] {
            type Sum = $sum;

            // The builder knows this sum, once it cannot see where the words came from.
            fn dot(self, other: [$right; 4], sum: $sum) -> $sum {
                let (a, b) = (sys::kept(bytemuck::cast(self)), sys::kept(bytemuck::cast(other)));
                let product = |shift: u32| <$sum>::from((a >> shift) as $left) * <$sum>::from((b >> shift) as $right);
                // Kept apart, or LLVM would compute several such sums side by side in a vector.
                sys::kept(sum.wrapping_add(product(0) + product(8) + product(16) + product(24)) as u32) as $sum
            }
        }
    )*};
}

bytes! {
    i8, i8 => i32;
    u8, u8 => u32;
    u8, i8 => i32;
    i8, u8 => i32;
}

/// The products are exact. AMD's instruction rounds their sum in its own way and may take a
/// subnormal for zero, so the last bit can differ between processors.
impl Dot for [f16; 2] {
    type Sum = f32;

    fn dot(self, other: Self, sum: f32) -> f32 {
        sys::dot_f16(bytemuck::cast(self), bytemuck::cast(other), sum)
    }
}
