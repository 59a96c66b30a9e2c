//! The hardware's approximations.

use core::f32::consts::{LN_2, LOG2_E};

use super::Float;
use crate::sys;

/// Approximate math on `f32`, at one to three of the GPU's transcendental and multiply instructions each.
///
/// Results differ between platforms, and subnormal inputs and results may count as zero.
pub trait FastFloat: Float {
    /// `e` to the power `self`. The error grows with the magnitude of `self`.
    #[doc(alias = "__expf")]
    #[must_use]
    fn fast_exp(self) -> Self;
    /// 2 to the power `self`.
    #[must_use]
    fn fast_exp2(self) -> Self;
    /// The natural logarithm.
    #[doc(alias = "__logf")]
    #[must_use]
    fn fast_ln(self) -> Self;
    /// The logarithm to base 2.
    #[doc(alias = "__log2f")]
    #[must_use]
    fn fast_log2(self) -> Self;
    /// The sine of an angle in radians. The error is absolute, and grows outside [-π, π].
    #[doc(alias = "__sinf")]
    #[must_use]
    fn fast_sin(self) -> Self;
    /// The cosine of an angle in radians. The error is absolute, and grows outside [-π, π].
    #[doc(alias = "__cosf")]
    #[must_use]
    fn fast_cos(self) -> Self;
    /// `self` to the power `n`, for positive `self`.
    #[doc(alias = "__powf")]
    #[must_use]
    fn fast_powf(self, n: Self) -> Self;
    /// `1 / self`.
    #[must_use]
    fn fast_recip(self) -> Self;
    /// `self / rhs`, for `rhs` of magnitude up to 2^126.
    #[doc(alias = "__fdividef")]
    #[must_use]
    fn fast_div(self, rhs: Self) -> Self;
    /// The square root.
    #[must_use]
    fn fast_sqrt(self) -> Self;
    /// `1 / self.sqrt()`.
    #[must_use]
    fn fast_rsqrt(self) -> Self;
}

impl FastFloat for f32 {
    #[inline]
    fn fast_exp(self) -> Self {
        sys::fast_exp2_f32(self * LOG2_E)
    }
    #[inline]
    fn fast_exp2(self) -> Self {
        sys::fast_exp2_f32(self)
    }
    #[inline]
    fn fast_ln(self) -> Self {
        sys::fast_log2_f32(self) * LN_2
    }
    #[inline]
    fn fast_log2(self) -> Self {
        sys::fast_log2_f32(self)
    }
    #[inline]
    fn fast_sin(self) -> Self {
        sys::fast_sin_f32(self)
    }
    #[inline]
    fn fast_cos(self) -> Self {
        sys::fast_cos_f32(self)
    }
    #[inline]
    fn fast_powf(self, n: Self) -> Self {
        sys::fast_exp2_f32(n * sys::fast_log2_f32(self))
    }
    #[inline]
    fn fast_recip(self) -> Self {
        sys::fast_recip_f32(self)
    }
    #[inline]
    fn fast_div(self, rhs: Self) -> Self {
        self * sys::fast_recip_f32(rhs)
    }
    #[inline]
    fn fast_sqrt(self) -> Self {
        sys::fast_sqrt_f32(self)
    }
    #[inline]
    fn fast_rsqrt(self) -> Self {
        sys::fast_rsqrt_f32(self)
    }
}
