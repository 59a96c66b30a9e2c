//! Exponentials, powers and the error function. Each reduces to `2^k e^r` with `|r| <= ln(2) / 2`.

use super::logarithm::ln_wide;
use super::real::Real;

/// The power of two beyond which every result overflows, or underflows to zero, with a margin.
#[inline]
fn octave_limit<T: Real>() -> T {
    T::from_i32(T::MAX_EXP + T::PRECISION + 8)
}

#[inline]
fn clamp<T: Real>(x: T, limit: T) -> T {
    if x.abs() > limit {
        limit.copysign(x)
    } else {
        x
    }
}

/// `e^r` for a reduced `r`.
#[inline]
fn near_one<T: Real>(r: T) -> T {
    r.fma(r.fma(r.polynomial(T::EXP), T::ONE), T::ONE)
}

/// `(m, k)` such that `e^x` is `m * 2^k`, for an `x` that has been clamped.
#[inline]
pub(super) fn split_exp<T: Real>(x: T) -> (T, i32) {
    let (n, k) = x.nearest_integer(T::LOG2_E[0]);
    (near_one(n.fma(-T::LN_2[1], n.fma(-T::LN_2[0], x))), k)
}

/// `2^shift e^x`, which may be finite where `e^x` is not.
#[inline]
pub(super) fn scaled_exp<T: Real>(x: T, shift: i32) -> T {
    let (m, k) = split_exp(clamp(x, octave_limit::<T>() * T::LN_2[0]));
    m.scale(k.wrapping_add(shift))
}

#[inline]
pub(super) fn exp<T: Real>(x: T) -> T {
    scaled_exp(x, 0)
}

#[inline]
pub(super) fn exp2<T: Real>(x: T) -> T {
    let x = clamp(x, octave_limit());
    let (n, k) = x.nearest_integer(T::ONE);
    let r = x - n;
    r.fma(r.polynomial(T::EXP2), T::ONE).scale(k)
}

#[inline]
pub(super) fn exp_m1<T: Real>(x: T) -> T {
    let clamped = x
        .at_most((T::from_i32(T::MAX_EXP) + T::of(0.25)) * T::LN_2[0])
        .at_least(-T::from_i32(T::PRECISION));
    let (n, k) = clamped.nearest_integer(T::LOG2_E[0]);
    let (hi, lo) = (n.fma(-T::LN_2[0], clamped), n * -T::LN_2[1]);
    let r = hi + lo;
    let tail = (r * r).fma(r.polynomial(T::EXP_M1), lo);
    // Half the result is formed first, since 2^k itself may overflow.
    let scale = T::power_of_two(k.wrapping_sub(1));
    let half = scale.fma(tail, scale.fma(hi, scale - T::of(0.5)));
    if x.abs() < T::power_of_two(-T::PRECISION) {
        x
    } else {
        half + half
    }
}

#[inline]
pub(super) fn powf<T: Real>(x: T, y: T) -> T {
    let base = x.abs();
    let exponent = ln_wide(base).scaled(y);
    let hi = clamp(exponent.hi, octave_limit::<T>() * T::LN_2[0]);
    let lo = if hi == exponent.hi {
        exponent.lo
    } else {
        T::ZERO
    };
    let (n, k) = hi.nearest_integer(T::LOG2_E[0]);
    let power = near_one(n.fma(-T::LN_2[0], hi) + n.fma(-T::LN_2[1], lo)).scale(k);
    let power = if y == T::ZERO || base == T::ONE {
        T::ONE
    } else {
        power
    };

    let half = y * T::of(0.5);
    let (whole, even) = (y.trunc() == y, half.trunc() == half);
    let power = if whole && !even {
        power.copysign(x)
    } else {
        power
    };
    if !whole && x < T::ZERO && x.is_finite() {
        T::NAN
    } else {
        power
    }
}

#[inline]
pub(super) fn erf<T: Real>(x: T) -> T {
    let a = x.abs();
    let magnitude = if a < T::ONE {
        a.fma((a * a).polynomial(T::ERF), a)
    } else {
        // The result rounds to 1 from here on, and the polynomial ends.
        let end = T::of(if T::PRECISION > 24 { 6.0 } else { 4.0 });
        T::ONE - exp((a.at_most(end) - T::ONE).polynomial(T::LN_ERFC))
    };
    magnitude.copysign(x)
}
