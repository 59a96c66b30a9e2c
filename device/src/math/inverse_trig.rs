//! Inverse trigonometric functions.

use super::real::Real;

/// `quarter_turns π/2 - (head + tail)`.
#[inline]
fn complement<T: Real>(quarter_turns: T, head: T, tail: T) -> T {
    quarter_turns.fma(
        T::HALF_PI[0],
        quarter_turns.fma(T::HALF_PI[1], -tail) - head,
    )
}

/// A head and a tail whose sum is `asin(a)` up to ½, and `acos(a)` from there to 1.
#[inline]
fn arc<T: Real>(a: T) -> (T, T) {
    let half = T::of(0.5);
    let (head, square) = if a <= half {
        (a, a * a)
    } else {
        // acos(a) = 2 asin(sqrt((1 - a) / 2))
        let square = a.fma(-half, half);
        (T::of(2.0) * square.sqrt(), square)
    };
    (head, head * square * square.polynomial(T::ASIN))
}

#[inline]
pub(super) fn asin<T: Real>(x: T) -> T {
    let (head, tail) = arc(x.abs());
    let angle = if x.abs() <= T::of(0.5) {
        head + tail
    } else {
        complement(T::ONE, head, tail)
    };
    angle.copysign(x)
}

#[inline]
pub(super) fn acos<T: Real>(x: T) -> T {
    let (head, tail) = arc(x.abs());
    let (quarter_turns, sign) = if x.abs() <= T::of(0.5) {
        (T::ONE, x.sign_word())
    } else {
        (T::of(2.0), 0)
    };
    let reflected = complement(quarter_turns, head.flip_sign(sign), tail.flip_sign(sign));
    if x > T::of(0.5) {
        head + tail
    } else {
        reflected
    }
}

#[inline]
pub(super) fn atan<T: Real>(x: T) -> T {
    atan2(x, T::ONE)
}

#[inline]
pub(super) fn atan2<T: Real>(y: T, x: T) -> T {
    let steep = y.abs() > x.abs();
    let (rise, run) = if steep {
        (x.abs(), y.abs())
    } else {
        (y.abs(), x.abs())
    };
    // Equal sides include 0 / 0 and ∞ / ∞.
    let diagonal = if rise == T::ZERO { T::ZERO } else { T::ONE };
    let slope = if rise == run { diagonal } else { rise / run };
    let angle = slope.odd_polynomial(T::ATAN);

    // The angle is measured from the nearest axis, towards the point.
    let backwards = x.sign_word() < 0;
    let horizontal = if backwards { T::of(2.0) } else { T::ZERO };
    let axis = if steep { T::ONE } else { horizontal };
    let shortfall = if steep == backwards { -angle } else { angle };
    complement(axis, T::ZERO, shortfall).copysign(y)
}
