//! Numbers of twice the precision, as the sum of two floats.

use super::real::Real;

#[derive(Clone, Copy)]
pub(super) struct Wide<T> {
    pub(super) hi: T,
    pub(super) lo: T,
}

impl<T: Real> Wide<T> {
    #[inline]
    pub(super) fn new([hi, lo]: [T; 2]) -> Self {
        Self { hi, lo }
    }

    /// The exact sum, provided that `large` is a multiple of the last place of `small`, as any larger float is.
    #[inline]
    pub(super) fn sum(large: T, small: T) -> Self {
        let hi = large + small;
        Self {
            hi,
            lo: small - (hi - large),
        }
    }

    /// The exact product.
    #[inline]
    pub(super) fn product(a: T, b: T) -> Self {
        let hi = a * b;
        Self {
            hi,
            lo: a.fma(b, -hi),
        }
    }

    #[inline]
    pub(super) fn quotient(numerator: T, denominator: Self) -> Self {
        let inverse = T::ONE / denominator.hi;
        let hi = numerator * inverse;
        let residual = (-hi).fma(denominator.lo, (-hi).fma(denominator.hi, numerator));
        Self {
            hi,
            lo: residual * inverse,
        }
    }

    /// Adds a number that meets the condition of [`sum`](Self::sum).
    #[inline]
    pub(super) fn plus(self, small: Self) -> Self {
        let Self { hi, lo } = Self::sum(self.hi, small.hi);
        Self {
            hi,
            lo: lo + (self.lo + small.lo),
        }
    }

    #[inline]
    pub(super) fn times(self, other: Self) -> Self {
        let Self { hi, lo } = self.scaled(other.hi);
        Self {
            hi,
            lo: self.hi.fma(other.lo, lo),
        }
    }

    #[inline]
    pub(super) fn scaled(self, factor: T) -> Self {
        let Self { hi, lo } = Self::product(self.hi, factor);
        Self {
            hi,
            lo: self.lo.fma(factor, lo),
        }
    }
}
