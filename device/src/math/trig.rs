//! Sine, cosine and tangent. Each reduces its argument to `n π/2 + r` with `|r|` about π/4 at most.

use core::f64::consts::FRAC_2_PI;

use super::coefficients::TWO_OVER_PI;
use super::real::Real;
use super::wide::Wide;

/// Payne and Hanek's reduction: an integer product with just those bits of 2/π that affect the result.
pub(super) trait Angle: Real {
    /// From here on, three floats' worth of π/2 is too little.
    const HUGE: Self;

    /// For a huge, positive angle: the nearest count of quarter turns modulo 4, and three exact parts of the
    /// fraction that remains.
    fn quarter_turns(self) -> (i32, [Self; 3]);
}

/// 192 bits of `2^exponent 2/π`, from the one worth 2 down. Higher bits only add whole turns.
#[inline]
fn window(exponent: i32) -> [u64; 3] {
    let position = exponent.wrapping_add(62) as u32;
    let (word, shift) = ((position / 64).min(16) as usize, position % 64);
    let at = |word: usize| TWO_OVER_PI[word] << shift | TWO_OVER_PI[word + 1] >> 1 >> (63 - shift);
    [at(word), at(word + 1), at(word + 2)]
}

impl Angle for f32 {
    const HUGE: Self = (1 << 17) as Self;

    #[inline]
    fn quarter_turns(self) -> (i32, [Self; 3]) {
        let significand = u64::from(self.to_bits() & 0x7f_ffff | 1 << 23);
        let [high, low, _] = window(self.exponent() - 23);
        let turns = significand
            .wrapping_mul(high)
            .wrapping_add((significand * (low >> 32)) >> 32);
        let fraction = (turns << 2) as i64;
        let part = |bits: i64, exponent| bits as i32 as Self * Self::power_of_two(exponent);
        let mask = (1 << 21) - 1;
        (
            (turns.wrapping_add(1 << 61) >> 62) as i32,
            [
                part(fraction >> 42, -22),
                part(fraction >> 21 & mask, -43),
                part(fraction & mask, -64),
            ],
        )
    }
}

impl Angle for f64 {
    const HUGE: Self = (1_u64 << 40) as Self;

    #[inline]
    fn quarter_turns(self) -> (i32, [Self; 3]) {
        let significand = u128::from(self.to_bits() & 0xf_ffff_ffff_ffff | 1 << 52);
        let [high, middle, low] = window(self.exponent() - 52);
        let turns = significand
            .wrapping_mul(u128::from(high) << 64 | u128::from(middle))
            .wrapping_add(significand.wrapping_mul(low.into()) >> 64);
        let fraction = (turns << 2) as i128;
        let part = |bits: i128, exponent| bits as i64 as Self * Self::power_of_two(exponent);
        let mask = (1 << 48) - 1;
        (
            (turns.wrapping_add(1 << 125) >> 126) as i32,
            [
                part(fraction >> 96, -32),
                part(fraction >> 48 & mask, -80),
                part(fraction & mask, -128),
            ],
        )
    }
}

/// `(n, r)` for an angle that is not negative. Infinity gives NaN.
#[inline]
fn reduce<T: Angle>(angle: T) -> (i32, Wide<T>) {
    let [first, second, third] = T::HALF_PI;
    if angle >= T::HUGE {
        let (n, [high, middle, low]) = angle.quarter_turns();
        let high = if angle.is_finite() { high } else { T::NAN };
        let fraction = Wide::sum(high, middle).plus(Wide::new([low, -T::ZERO]));
        return (n, fraction.times(Wide::new([first, second])));
    }
    let (count, n) = angle.nearest_integer(T::of(FRAC_2_PI));
    let exact = Wide::new([count.fma(-first, angle), count * -third]);
    (n, exact.plus(Wide::product(count, -second)))
}

#[inline]
pub(super) fn sin_cos<T: Angle>(x: T) -> (T, T) {
    let (n, Wide { hi, lo }) = reduce(x.abs());
    let square = hi.fma(hi, (hi + hi) * lo);
    let sine = hi + (hi * square).fma(square.polynomial(T::SIN), lo);
    let cosine = square.fma(square.polynomial(T::COS), T::ONE);
    let (sine, cosine) = if n & 1 == 0 {
        (sine, cosine)
    } else {
        (cosine, sine)
    };
    (
        sine.flip_sign(n << 30 ^ x.sign_word()),
        cosine.flip_sign(n.wrapping_add(1) << 30),
    )
}

#[inline]
pub(super) fn sin<T: Angle>(x: T) -> T {
    sin_cos(x).0
}

#[inline]
pub(super) fn cos<T: Angle>(x: T) -> T {
    sin_cos(x).1
}

#[inline]
pub(super) fn tan<T: Angle>(x: T) -> T {
    let (n, Wide { hi, lo }) = reduce(x.abs());
    let square = hi.fma(hi, (hi + hi) * lo);
    let tangent = Wide::sum(
        hi,
        hi.fma(
            square * square.polynomial(T::TAN),
            lo.fma(square * T::of(0.5), lo),
        ),
    );
    let inverse = Wide::quotient(-T::ONE, tangent);
    let value = if n & 1 == 0 {
        tangent.hi
    } else {
        inverse.hi + inverse.lo
    };
    value.flip_sign(x.sign_word())
}
