//! The floating-point methods that `std` has and `core` lacks.
//!
//! [`Float`] is accurate, and gives the same bits on every GPU and on the host. [`FastFloat`] uses the hardware's
//! approximations. `docs/math.md` has the error bounds.
//!
//! ```
//! use redwave_device::math::Float;
//!
//! fn gaussian<T: Float>(x: T) -> T {
//!     (-x * x).exp()
//! }
//! assert_eq!(gaussian(0.0_f32), 1.0);
//! ```

mod algebraic;
mod coefficients;
mod dot;
mod exponential;
mod fast;
mod hyperbolic;
mod inverse_trig;
mod logarithm;
mod real;
mod trig;
mod wide;

use core::ops::{Add, Div, Mul, Neg, Sub};

pub use dot::Dot;
pub use fast::FastFloat;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

macro_rules! float_methods {
    ($($(#[$attribute:meta])* fn $name:ident(self $(, $argument:ident: $type:ty)*) -> $output:ty = $body:path;)*) => {
        /// Math on `f32` and `f64`, with the names and the special values of `std`.
        ///
        /// Where `std` is linked, `x.sin()` on a concrete type calls `std`'s method. Write `Float::sin(x)` to get
        /// the GPU's bits on the host.
        pub trait Float:
            sealed::Sealed
            + Copy
            + PartialOrd
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Neg<Output = Self>
        {
            $($(#[$attribute])* #[must_use] fn $name(self $(, $argument: $type)*) -> $output;)*
        }

        impl Float for f32 {
            $(#[inline] fn $name(self $(, $argument: $type)*) -> $output { $body(self $(, $argument)*) })*
        }

        impl Float for f64 {
            $(#[inline] fn $name(self $(, $argument: $type)*) -> $output { $body(self $(, $argument)*) })*
        }
    };
}

float_methods! {
    /// The largest integer that is not above `self`.
    fn floor(self) -> Self = real::Real::floor;
    /// The smallest integer that is not below `self`.
    fn ceil(self) -> Self = real::Real::ceil;
    /// The nearest integer, with ties away from zero.
    fn round(self) -> Self = algebraic::round;
    /// The nearest integer, with ties to the even one.
    #[doc(alias = "rint")]
    fn round_ties_even(self) -> Self = real::Real::round_ties_even;
    /// The integer part.
    fn trunc(self) -> Self = real::Real::trunc;
    /// `self - self.trunc()`.
    fn fract(self) -> Self = algebraic::fract;
    /// `self * a + b`, rounded once.
    #[doc(alias = "fma")]
    fn mul_add(self, a: Self, b: Self) -> Self = real::Real::fma;
    /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, rhs: Self) -> Self = algebraic::div_euclid;
    /// The least remainder that is not negative.
    fn rem_euclid(self, rhs: Self) -> Self = algebraic::rem_euclid;
    /// `self` to an integer power, by repeated squaring. The error grows with `n`.
    fn powi(self, n: i32) -> Self = algebraic::powi;
    /// `self` to the power `n`.
    #[doc(alias = "pow")]
    fn powf(self, n: Self) -> Self = exponential::powf;
    /// The square root, correctly rounded.
    fn sqrt(self) -> Self = real::Real::sqrt;
    /// `1 / self.sqrt()`.
    fn rsqrt(self) -> Self = algebraic::rsqrt;
    /// The cube root.
    fn cbrt(self) -> Self = algebraic::cbrt;
    /// `sqrt(self² + other²)`, without overflow or underflow on the way.
    fn hypot(self, other: Self) -> Self = algebraic::hypot;
    /// `e` to the power `self`.
    fn exp(self) -> Self = exponential::exp;
    /// 2 to the power `self`.
    fn exp2(self) -> Self = exponential::exp2;
    /// `self.exp() - 1`, accurate near zero too.
    #[doc(alias = "expm1")]
    fn exp_m1(self) -> Self = exponential::exp_m1;
    /// The natural logarithm.
    fn ln(self) -> Self = logarithm::ln;
    /// `self.ln() / base.ln()`.
    fn log(self, base: Self) -> Self = logarithm::log;
    /// The logarithm to base 2.
    fn log2(self) -> Self = logarithm::log2;
    /// The logarithm to base 10.
    fn log10(self) -> Self = logarithm::log10;
    /// `(1 + self).ln()`, accurate near zero too.
    #[doc(alias = "log1p")]
    fn ln_1p(self) -> Self = logarithm::ln_1p;
    /// The sine of an angle in radians, however large.
    fn sin(self) -> Self = trig::sin;
    /// The cosine of an angle in radians, however large.
    fn cos(self) -> Self = trig::cos;
    /// The tangent of an angle in radians, however large.
    fn tan(self) -> Self = trig::tan;
    /// The sine and the cosine, for little more than the cost of one.
    #[doc(alias = "sincos")]
    fn sin_cos(self) -> (Self, Self) = trig::sin_cos;
    /// The arcsine, in [-π/2, π/2].
    fn asin(self) -> Self = inverse_trig::asin;
    /// The arccosine, in [0, π].
    fn acos(self) -> Self = inverse_trig::acos;
    /// The arctangent, in [-π/2, π/2].
    fn atan(self) -> Self = inverse_trig::atan;
    /// The angle of the point with y `self` and x `other`, in [-π, π].
    fn atan2(self, other: Self) -> Self = inverse_trig::atan2;
    /// The hyperbolic sine.
    fn sinh(self) -> Self = hyperbolic::sinh;
    /// The hyperbolic cosine.
    fn cosh(self) -> Self = hyperbolic::cosh;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self = hyperbolic::tanh;
    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self = hyperbolic::asinh;
    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self = hyperbolic::acosh;
    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self = hyperbolic::atanh;
    /// The error function. `std` has reserved the name `erf`.
    #[doc(alias = "erf")]
    fn error_function(self) -> Self = exponential::erf;
}
