//! Hyperbolic functions and their inverses.

use super::exponential::{scaled_exp, split_exp};
use super::logarithm::scaled_ln_1p;
use super::real::Real;

#[inline]
pub(super) fn sinh<T: Real>(x: T) -> T {
    let a = x.abs();
    let half = scaled_exp(a, -1);
    let magnitude = if a < T::ONE {
        a.odd_polynomial(T::SINH)
    } else {
        half - T::of(0.25) / half
    };
    magnitude.copysign(x)
}

#[inline]
pub(super) fn cosh<T: Real>(x: T) -> T {
    let half = scaled_exp(x.abs(), -1);
    half + T::of(0.25) / half
}

#[inline]
pub(super) fn tanh<T: Real>(x: T) -> T {
    let a = x.abs();
    // The result rounds to 1 well before this limit, so the power cannot overflow.
    let (m, k) = split_exp((a + a).at_most(T::from_i32(T::PRECISION)));
    let large = (T::ONE / m.fma(T::power_of_two(k), T::ONE)).fma(-T::of(2.0), T::ONE);
    // A wave mostly needs both forms, so a branch would only add to them.
    let magnitude =
        core::hint::select_unpredictable(a < T::of(0.625), a.odd_polynomial(T::TANH), large);
    magnitude.copysign(x)
}

/// `ln(1 + excess)`, where `1 + excess` is `a + sqrt(a² ± 1)`. That is `2a` before the square can overflow.
#[inline]
fn area<T: Real>(a: T, excess: T) -> T {
    let (excess, shift) = if a > T::power_of_two(T::PRECISION) {
        (a, 1)
    } else {
        (excess, 0)
    };
    scaled_ln_1p(excess, shift)
}

#[inline]
pub(super) fn asinh<T: Real>(x: T) -> T {
    let a = x.abs();
    area(a, a.fma(a / (T::ONE + a.fma(a, T::ONE).sqrt()), a)).copysign(x)
}

#[inline]
pub(super) fn acosh<T: Real>(x: T) -> T {
    let t = if x < T::ONE { T::NAN } else { x - T::ONE };
    area(x, t + t.fma(t, t + t).sqrt())
}

#[inline]
pub(super) fn atanh<T: Real>(x: T) -> T {
    let a = x.abs();
    let ratio = (a + a) / (T::ONE - a);
    // The same value, in a form that keeps the error of the division out of the leading term.
    let excess = if a < T::of(0.5) {
        a.fma(ratio, a + a)
    } else {
        ratio
    };
    (T::of(0.5) * scaled_ln_1p(excess, 0)).copysign(x)
}
