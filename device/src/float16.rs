//! 16-bit floats on the hardware's own instructions.
//!
//! The `half` crate's types work in kernels too, but convert in software. These have the same
//! bits, so `bytemuck` casts between them.

use core::{cmp::Ordering, fmt, ops};

use bytemuck::{Pod, Zeroable};

use crate::sys;

macro_rules! float16 {
    ($(#[$doc:meta])* $name:ident, $widen:expr, $narrow:expr) => {
        $(#[$doc])*
        #[expect(non_camel_case_types, reason = "named like the primitive floats")]
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(u16);

        impl $name {
            /// The value with these bits.
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// The value's bits.
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            /// The nearest value, with ties to even.
            pub fn from_f32(value: f32) -> Self {
                // LLVM would fuse a product into the conversion, and so skip one rounding and
                // lose the sign of a zero.
                Self::narrowed(sys::rounded_first(value))
            }

            fn narrowed(value: f32) -> Self {
                Self($narrow(value) as u16)
            }

            /// The same value, exactly.
            pub fn to_f32(self) -> f32 {
                $widen(u32::from(self.0))
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl ops::Neg for $name {
            type Output = Self;

            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000)
            }
        }

        float16!(@format $name: Debug Display LowerExp UpperExp);
        float16!(@arithmetic $name: Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div DivAssign div_assign);
    };
    (@format $name:ident: $($trait:ident)*) => {$(
        impl fmt::$trait for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$trait::fmt(&self.to_f32(), formatter)
            }
        }
    )*};
    // `f32` has over twice the precision, so rounding twice gives the correctly rounded result,
    // and LLVM narrows the three steps to one 16-bit instruction where there is one.
    (@arithmetic $name:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident),*) => {$(
        impl ops::$trait for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::narrowed(ops::$trait::$method(self.to_f32(), other.to_f32()))
            }
        }

        impl ops::$assign_trait for $name {
            fn $assign(&mut self, other: Self) {
                *self = ops::$trait::$method(*self, other);
            }
        }
    )*};
}

float16! {
    /// An IEEE 754 half-precision float: 5 bits of exponent and 11 of precision.
    f16, sys::f16_to_f32, sys::f32_to_f16
}

float16! {
    /// A brain float: the 8 exponent bits of an `f32`, and 8 bits of precision.
    bf16, |bits: u32| f32::from_bits(bits << 16), sys::f32_to_bf16
}
