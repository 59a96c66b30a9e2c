//! Interval arithmetic.

use super::polynomial::{Atom, Polynomial};

/// An end that reaches this, or its negative, stands for no bound at all.
const INFINITY: i128 = 1 << 125;

/// The whole numbers from `low` to `high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Range {
    pub(super) const ALL: Self = Self {
        low: -INFINITY,
        high: INFINITY,
    };

    pub(super) fn new(low: i128, high: i128) -> Self {
        Self {
            low: low.clamp(-INFINITY, INFINITY - 1),
            high: high.clamp(1 - INFINITY, INFINITY),
        }
    }

    pub(super) fn point(number: i128) -> Self {
        Self::new(number, number)
    }

    /// The values of a polynomial, given those of its atoms.
    pub(super) fn of(polynomial: &Polynomial, atom: impl Fn(Atom) -> Self) -> Self {
        let term = |(product, coefficient): (&[Atom], i128)| {
            (product.iter()).fold(Self::point(coefficient), |range, &it| range.mul(atom(it)))
        };
        polynomial.terms().map(term).fold(Self::point(0), Self::add)
    }

    fn add(self, other: Self) -> Self {
        let sum = |a: i128, b: i128, unbounded| {
            if a == unbounded || b == unbounded {
                unbounded
            } else {
                a + b
            }
        };
        Self::new(
            sum(self.low, other.low, -INFINITY),
            sum(self.high, other.high, INFINITY),
        )
    }

    fn mul(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }

    /// The quotients, rounded down. A divisor that is not positive gives 0.
    pub(super) fn quotient(self, divisor: Self) -> Self {
        let positive = Self::new(divisor.low.max(1), divisor.high.max(1));
        let divide = |a: i128, b| {
            if a.abs() == INFINITY {
                a
            } else {
                a.div_euclid(b)
            }
        };
        let range = self.corners(positive, divide);
        if divisor.low > 0 {
            range
        } else {
            range.union(Self::point(0))
        }
    }

    /// What [`quotient`](Self::quotient) leaves over.
    pub(super) fn remainder(self, divisor: Self) -> Self {
        let most = if divisor.high == INFINITY {
            INFINITY
        } else {
            divisor.high - 1
        };
        match (self.low >= 0, divisor.low > 0) {
            (true, true) => Self::new(0, most.min(self.high)),
            (true, false) => Self::new(0, self.high),
            (false, true) => Self::new(0, most),
            (false, false) => Self::new(self.low, most.max(self.high)),
        }
    }

    pub(super) fn min(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let ends = [self.low, self.high].map(|a| [other.low, other.high].map(|b| operation(a, b)));
        let ends = ends.as_flattened().iter().map(|&end| Self::point(end));
        ends.reduce(Self::union).unwrap_or(Self::ALL)
    }
}
