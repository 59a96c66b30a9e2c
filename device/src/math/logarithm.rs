//! Logarithms. Each reduces its argument to `2^k (1 + f)` with `1 + f` between √½ and √2.

use core::f64::consts::FRAC_1_SQRT_2;

use super::real::Real;
use super::wide::Wide;

/// `(f, k)` for a positive, finite `x`.
#[inline]
fn reduce<T: Real>(x: T) -> (T, T) {
    let (m, k) = x.split(T::of(FRAC_1_SQRT_2));
    (m - T::ONE, T::from_i32(k))
}

/// `ordinary` if `x` is positive and finite, and otherwise the logarithm of `x` to any base.
#[inline]
fn or_special<T: Real>(ordinary: T, x: T) -> T {
    // This gives infinity for infinity, and NaN for a NaN or a negative number.
    let special = x.fma(T::INFINITY, T::INFINITY);
    let is_ordinary = (x.sign_word() as u32) < T::INFINITY.sign_word() as u32;
    let result = if is_ordinary { ordinary } else { special };
    if x == T::ZERO { -T::INFINITY } else { result }
}

/// `k ln(2) + ln(1 + f) + small`.
#[inline]
fn reconstruct<T: Real>(f: T, k: T, small: T) -> T {
    k.fma(T::LN_2[0], f + (f * f).fma(f.polynomial(T::LN), small))
}

#[inline]
pub(super) fn ln<T: Real>(x: T) -> T {
    let (f, k) = reduce(x);
    or_special(reconstruct(f, k, k * T::LN_2[1]), x)
}

#[inline]
pub(super) fn log<T: Real>(x: T, base: T) -> T {
    ln(x) / ln(base)
}

/// `factor ln(1 + f) + small`.
#[inline]
fn rebased<T: Real>(f: T, [hi, lo]: [T; 2], small: T) -> T {
    f.fma(hi, (f * f * f.polynomial(T::LN)).fma(hi, f.fma(lo, small)))
}

#[inline]
pub(super) fn log2<T: Real>(x: T) -> T {
    let (f, k) = reduce(x);
    or_special(k + rebased(f, T::LOG2_E, -T::ZERO), x)
}

#[inline]
pub(super) fn log10<T: Real>(x: T) -> T {
    let (f, k) = reduce(x);
    or_special(
        k.fma(T::LOG10_2[0], rebased(f, T::LOG10_E, k * T::LOG10_2[1])),
        x,
    )
}

/// `ln(2^shift (1 + x))`. A zero result is positive.
#[inline]
pub(super) fn scaled_ln_1p<T: Real>(x: T, shift: i32) -> T {
    // Once `x` is too large for this sum to be exact, its error is far below the last place of the logarithm.
    let sum = Wide::sum(T::ONE, x);
    let (m, k) = sum.hi.split_normal(T::of(FRAC_1_SQRT_2));
    let (f, lost) = if k == 0 {
        (x, T::ZERO)
    } else {
        (m - T::ONE, sum.lo.ldexp(k.wrapping_neg()))
    };
    let k = T::from_i32(k.wrapping_add(shift));
    // The derivative 1 / (1 + f) is needed only roughly.
    let correction = lost * f.fma(f - T::ONE, T::ONE);
    or_special(reconstruct(f, k, k.fma(T::LN_2[1], correction)), sum.hi)
}

#[inline]
pub(super) fn ln_1p<T: Real>(x: T) -> T {
    scaled_ln_1p(x, 0).copysign(x)
}

/// `ln(x)` with a dozen extra bits, for the power function to multiply.
#[inline]
pub(super) fn ln_wide<T: Real>(x: T) -> Wide<T> {
    let (f, k) = reduce(x);
    // ln(1 + f) = 2 atanh(s)
    let s = Wide::quotient(f, Wide::sum(T::of(2.0), f));
    let square = s.times(s);
    let series = square
        .hi
        .fma(square.hi.polynomial(T::LN_WIDE), T::TWO_THIRDS[1]);
    let tail = square.times(s).times(Wide::sum(T::TWO_THIRDS[0], series));
    let fraction = Wide::new([s.hi + s.hi, s.lo + s.lo]).plus(tail);
    let Wide { hi, lo } = Wide::new(T::LN_2).scaled(k).plus(fraction);
    Wide {
        hi: or_special(hi, x),
        lo,
    }
}
