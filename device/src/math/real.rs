//! The operations that the algorithms are written in, so that each serves `f32` and `f64`.
//!
//! IEEE 754 defines every one of them to the last bit, which is why results are the same on every platform.

use core::ops::{Add, Div, Mul, Neg, Sub};

use super::coefficients::Coefficients;
use crate::sys;

pub(super) trait Real:
    Coefficients
    + Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Bits in the significand.
    const PRECISION: i32;
    /// The first power of two that overflows.
    const MAX_EXP: i32;
    const ZERO: Self;
    const ONE: Self;
    const INFINITY: Self;
    const NAN: Self;
    const MIN_POSITIVE: Self;

    /// A constant. The conversion folds away, so `f32` code has no `f64` in it.
    fn of(constant: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    /// 2^`n`, which must be a normal number.
    fn power_of_two(n: i32) -> Self;
    /// The unbiased exponent field of a value that is not negative.
    fn exponent(self) -> i32;
    /// `(m, k)` such that a positive normal `self` is `m * 2^k`, with `m` from `least` up to twice that.
    fn split_normal(self, least: Self) -> (Self, i32);
    fn low_bits(self) -> i32;
    /// Negates the value if bit 31 of `sign` is set.
    fn flip_sign(self, sign: i32) -> Self;
    /// A word whose bit 31 is the sign.
    fn sign_word(self) -> i32;

    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_finite(self) -> bool;
    fn fma(self, a: Self, b: Self) -> Self;
    fn ldexp(self, n: i32) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round_ties_even(self) -> Self;

    /// As [`split_normal`](Self::split_normal), for subnormals too.
    #[inline]
    fn split(self, least: Self) -> (Self, i32) {
        let (scale, shift) = if self < Self::MIN_POSITIVE {
            (Self::power_of_two(Self::PRECISION), Self::PRECISION)
        } else {
            (Self::ONE, 0)
        };
        let (m, k) = (self * scale).split_normal(least);
        (m, k.wrapping_sub(shift))
    }

    /// The integer nearest to `self * factor`, as a float and modulo 2^32. It must be below 2^(`PRECISION` - 2).
    #[inline]
    fn nearest_integer(self, factor: Self) -> (Self, i32) {
        // The sum has no fraction bits, so its low bits are the integer. A cast would cost a saturation.
        let shifter = Self::of(1.5) * Self::power_of_two(Self::PRECISION - 1);
        let sum = self.fma(factor, shifter);
        (
            sum - shifter,
            sum.low_bits().wrapping_sub(shifter.low_bits()),
        )
    }

    /// As [`ldexp`](Self::ldexp), for a value near 1, and an `n` whose halves are normal exponents.
    #[inline]
    fn scale(self, n: i32) -> Self {
        if cfg!(target_arch = "nvptx64") {
            // There is no instruction for it there. The first product is exact, so the bits are the same.
            self * Self::power_of_two(n >> 1) * Self::power_of_two(n.wrapping_sub(n >> 1))
        } else {
            self.ldexp(n)
        }
    }

    /// The lesser of the two, or `self` if it is NaN.
    #[inline]
    fn at_most(self, limit: Self) -> Self {
        if self > limit { limit } else { self }
    }

    /// The greater of the two, or `self` if it is NaN.
    #[inline]
    fn at_least(self, limit: Self) -> Self {
        if self < limit { limit } else { self }
    }

    /// A polynomial's value at `self`, by Horner's rule.
    #[inline(always)]
    fn polynomial(self, coefficients: &[Self]) -> Self {
        let Some((&last, rest)) = coefficients.split_last() else {
            return Self::ZERO;
        };
        let mut sum = last;
        for &coefficient in rest.iter().rev() {
            sum = sum.fma(self, coefficient);
        }
        sum
    }

    /// `self + self³ P(self²)`.
    #[inline(always)]
    fn odd_polynomial(self, coefficients: &[Self]) -> Self {
        let square = self * self;
        self.fma(square * square.polynomial(coefficients), self)
    }
}

macro_rules! real {
    ($float:ident, $bits:ident, $signed:ident, $fma:ident, $ldexp:ident, $($method:ident = $function:ident),*) => {
        impl Real for $float {
            const PRECISION: i32 = $float::MANTISSA_DIGITS as i32;
            const MAX_EXP: i32 = $float::MAX_EXP;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;

            #[inline(always)]
            fn of(constant: f64) -> Self {
                constant as Self
            }
            #[inline]
            fn from_i32(value: i32) -> Self {
                value as Self
            }
            #[inline]
            fn power_of_two(n: i32) -> Self {
                Self::from_bits((n.wrapping_add(Self::MAX_EXP - 1) as $bits) << (Self::PRECISION - 1))
            }
            #[inline]
            fn exponent(self) -> i32 {
                (self.to_bits() >> (Self::PRECISION - 1)) as i32 - (Self::MAX_EXP - 1)
            }
            #[inline]
            fn split_normal(self, least: Self) -> (Self, i32) {
                let k = self.to_bits().wrapping_sub(least.to_bits()) as $signed >> (Self::PRECISION - 1);
                (Self::from_bits(self.to_bits().wrapping_sub((k as $bits) << (Self::PRECISION - 1))), k as i32)
            }
            #[inline]
            fn low_bits(self) -> i32 {
                self.to_bits() as i32
            }
            #[inline]
            fn flip_sign(self, sign: i32) -> Self {
                Self::from_bits(self.to_bits() ^ $bits::from(sign as u32 & 1 << 31) << ($bits::BITS - 32))
            }
            #[inline]
            fn sign_word(self) -> i32 {
                (self.to_bits() >> ($bits::BITS - 32)) as i32
            }
            #[inline]
            fn abs(self) -> Self {
                $float::abs(self)
            }
            #[inline]
            fn copysign(self, sign: Self) -> Self {
                $float::copysign(self, sign)
            }
            #[inline]
            fn is_finite(self) -> bool {
                $float::is_finite(self)
            }
            #[inline]
            fn fma(self, a: Self, b: Self) -> Self {
                sys::$fma(self, a, b)
            }
            #[inline]
            fn ldexp(self, n: i32) -> Self {
                sys::$ldexp(self, n)
            }
            $(#[inline]
            fn $method(self) -> Self {
                sys::$function(self)
            })*
        }
    };
}

real! {
    f32, u32, i32, fma_f32, ldexp_f32,
    sqrt = sqrt_f32, floor = floor_f32, ceil = ceil_f32, trunc = trunc_f32, round_ties_even = round_ties_even_f32
}
real! {
    f64, u64, i64, fma_f64, ldexp_f64,
    sqrt = sqrt_f64, floor = floor_f64, ceil = ceil_f64, trunc = trunc_f64, round_ties_even = round_ties_even_f64
}
