//! What elements are ordered by.

use core::{
    cmp::Reverse,
    ops::{BitAnd, BitOr, Not, Shl},
};

use bytemuck::Pod;
use redwave_device::{bf16, f16};

use crate::declare::Function;

/// What a radix sort can order by: an integer, a float, `bool`, `char`, or the [`Reverse`] of one.
///
/// Floats have the order of [`f32::total_cmp`], in which -0.0 is below 0.0 and NaNs lie at the ends.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key that elements can be ordered by",
    note = "name the key with a closure, as in `|p: Particle| -> u32 {{ p.cell }}`"
)]
pub trait Key: Copy {
    /// An unsigned integer of its size.
    type Bits: Bits;

    /// A number that rises as the key does.
    fn bits(self) -> Self::Bits;
}

/// An unsigned integer.
pub trait Bits:
    Pod
    + Ord
    + From<u8>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Shl<u32, Output = Self>
{
    /// The greatest.
    const MAX: Self;

    /// The byte that has `place` less significant ones.
    fn digit(self, place: u32) -> u8;
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        impl Bits for $unsigned {
            const MAX: Self = Self::MAX;

            fn digit(self, place: u32) -> u8 {
                self.wrapping_shr(8 * place) as u8
            }
        }

        impl Key for $unsigned {
            type Bits = Self;

            fn bits(self) -> Self {
                self
            }
        }

        impl Key for $signed {
            type Bits = $unsigned;

            fn bits(self) -> $unsigned {
                (self ^ Self::MIN).cast_unsigned()
            }
        }
    )*};
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize;);

macro_rules! floats {
    ($($float:ty: $unsigned:ty,)*) => {$(
        impl Key for $float {
            type Bits = $unsigned;

            fn bits(self) -> $unsigned {
                // A negative float's bits fall as it rises, so all are flipped. Otherwise only the sign is.
                let (bits, top) = (self.to_bits(), <$unsigned>::BITS - 1);
                bits ^ ((bits.cast_signed() >> top).cast_unsigned() | 1 << top)
            }
        }
    )*};
}

floats!(f16: u16, bf16: u16, f32: u32, f64: u64,);

impl Key for bool {
    type Bits = u8;

    fn bits(self) -> u8 {
        self.into()
    }
}

impl Key for char {
    type Bits = u32;

    fn bits(self) -> u32 {
        self.into()
    }
}

impl<K: Key> Key for Reverse<K> {
    type Bits = K::Bits;

    fn bits(self) -> K::Bits {
        !self.0.bits()
    }
}

/// The bits of the keys that the function `F` gives.
pub(crate) type BitsOf<F, T> = <<F as Function<(T,)>>::Output as Key>::Bits;

/// How a declaration's function `F` orders elements.
pub trait Order<T, F> {
    /// Whether `a` must come before `b`.
    fn less(function: F, a: T, b: T) -> bool;
}

/// The function says whether its first argument comes before its second.
pub enum ByLess {}

/// The function gives a key, and the least comes first.
pub enum ByKey {}

/// The function gives a key, and the greatest comes first.
pub enum ByFallingKey {}

impl<T, F: Function<(T, T), Output = bool>> Order<T, F> for ByLess {
    fn less(function: F, a: T, b: T) -> bool {
        function.call((a, b))
    }
}

impl<T, F: Function<(T,), Output: Key>> Order<T, F> for ByKey {
    fn less(function: F, a: T, b: T) -> bool {
        function.call((a,)).bits() < function.call((b,)).bits()
    }
}

impl<T, F: Function<(T,), Output: Key>> Order<T, F> for ByFallingKey {
    fn less(function: F, a: T, b: T) -> bool {
        ByKey::less(function, b, a)
    }
}

/// The [`Order`] that a closure with these parameter types stands for.
#[doc(hidden)]
#[macro_export]
macro_rules! __order {
    ($T:ty) => {
        $crate::__private::ByKey
    };
    ($T:ty, $Other:ty) => {
        $crate::__private::ByLess
    };
}
