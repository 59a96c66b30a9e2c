//! Rounding, remainders, integer powers and roots.

use super::real::Real;
use super::wide::Wide;

#[inline]
pub(super) fn round<T: Real>(x: T) -> T {
    let step = if fract(x).abs() >= T::of(0.5) {
        T::ONE
    } else {
        T::ZERO
    };
    x.trunc() + step.copysign(x)
}

#[inline]
pub(super) fn fract<T: Real>(x: T) -> T {
    x - x.trunc()
}

/// `x % y`, exactly. LLVM's lowering of `%` is not exact on every GPU.
#[inline]
fn remainder<T: Real>(x: T, y: T) -> T {
    let divisor = y.abs();
    let mut rest = if x.is_finite() && divisor > T::ZERO {
        x.abs()
    } else {
        T::NAN
    };
    let (_, divisor_exponent) = divisor.split(T::ONE);
    while rest >= divisor {
        // Long division, by as many bits at a time as keep the quotient within one of the true one.
        let gap = rest.split(T::ONE).1.wrapping_sub(divisor_exponent);
        let step = divisor.ldexp(gap.wrapping_sub(T::PRECISION - 2).max(0));
        rest = (-(rest / step).trunc()).fma(step, rest);
        if rest < T::ZERO {
            rest = rest + step;
        }
    }
    rest.copysign(x)
}

/// The builder sends NVIDIA's `%` here.
#[cfg(target_arch = "nvptx64")]
const _: () = {
    #[unsafe(export_name = redwave_abi::symbol!(remainder_f32))]
    extern "C" fn remainder_f32(x: f32, y: f32) -> f32 {
        remainder(x, y)
    }

    #[unsafe(export_name = redwave_abi::symbol!(remainder_f64))]
    extern "C" fn remainder_f64(x: f64, y: f64) -> f64 {
        remainder(x, y)
    }
};

#[inline]
pub(super) fn div_euclid<T: Real>(x: T, y: T) -> T {
    let quotient = (x / y).trunc();
    if remainder(x, y) < T::ZERO {
        quotient - T::ONE.copysign(y)
    } else {
        quotient
    }
}

#[inline]
pub(super) fn rem_euclid<T: Real>(x: T, y: T) -> T {
    let rest = remainder(x, y);
    if rest < T::ZERO { rest + y.abs() } else { rest }
}

#[inline]
pub(super) fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut power, mut square, mut bits) = (T::ONE, x, n.unsigned_abs());
    while bits != 0 {
        if bits & 1 != 0 {
            power = power * square;
        }
        square = square * square;
        bits >>= 1;
    }
    if n < 0 { T::ONE / power } else { power }
}

#[inline]
pub(super) fn rsqrt<T: Real>(x: T) -> T {
    T::ONE / x.sqrt()
}

#[inline]
pub(super) fn cbrt<T: Real>(x: T) -> T {
    let third = T::of(1.0 / 3.0);
    let (m, k) = x.abs().split(T::ONE);
    // The bias makes the division round down.
    let biased = k.wrapping_add(3 * 512) as u32;
    let m = m * T::power_of_two((biased % 3) as i32);

    // Newton's iteration for the inverse root needs no division.
    let refine = |r: T| (r * third).fma((-m * r).fma(r * r, T::ONE), r);
    let inverse = refine(m.polynomial(T::INVERSE_CBRT));
    let inverse = if T::PRECISION > 24 {
        refine(inverse)
    } else {
        inverse
    };

    let slope = inverse * inverse;
    let root = m * slope;
    let square = Wide::product(root, root);
    let residual = (-square.lo).fma(root, (-square.hi).fma(root, m));
    let root = residual
        .fma(slope * third, root)
        .ldexp((biased / 3) as i32 - 512);
    if x.is_finite() && x != T::ZERO {
        root.copysign(x)
    } else {
        x
    }
}

#[inline]
pub(super) fn hypot<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = if x < y { (y, x) } else { (x, y) };
    let k = large.exponent();
    let (large, small) = (large.ldexp(k.wrapping_neg()), small.ldexp(k.wrapping_neg()));
    let length = large.fma(large, small * small).sqrt().ldexp(k);
    if x == T::INFINITY || y == T::INFINITY {
        T::INFINITY
    } else {
        length
    }
}
