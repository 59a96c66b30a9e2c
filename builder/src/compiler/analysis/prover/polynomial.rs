//! Polynomials with whole coefficients. An operation fails if its result grows too large to be of use.

use std::collections::BTreeMap;

const MOST_TERMS: usize = 32;
const MOST_DEGREE: usize = 8;

/// A whole number that the prover does not take apart.
///
/// Atoms are ordered by where they get their values, and each is bounded in terms of earlier ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Atom {
    /// 0 for a number that the launcher knows.
    pub(super) position: u32,
    pub(super) index: u32,
}

impl Atom {
    pub(super) fn is_of_launch(self) -> bool {
        self.position == 0
    }
}

/// The coefficient, never 0, of each sorted product of atoms.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial(BTreeMap<Vec<Atom>, i128>);

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self::term(Vec::new(), constant)
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self::term(vec![atom], 1)
    }
}

impl Polynomial {
    fn term(product: Vec<Atom>, coefficient: i128) -> Self {
        Self(
            (coefficient != 0)
                .then_some((product, coefficient))
                .into_iter()
                .collect(),
        )
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = (&[Atom], i128)> {
        (self.0.iter()).map(|(product, &coefficient)| (product.as_slice(), coefficient))
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    pub(super) fn has(&self, atom: Atom) -> bool {
        self.atoms().any(|it| it == atom)
    }

    pub(super) fn latest(&self) -> Option<Atom> {
        self.atoms().max()
    }

    /// The position of its latest atom.
    pub(super) fn position(&self) -> u32 {
        self.latest().map_or(0, |atom| atom.position)
    }

    pub(crate) fn is_of_launch(&self) -> bool {
        self.position() == 0
    }

    pub(crate) fn constant_term(&self) -> i128 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    pub(crate) fn as_constant(&self) -> Option<i128> {
        self.latest().is_none().then(|| self.constant_term())
    }

    pub(super) fn as_atom(&self) -> Option<Atom> {
        self.latest().filter(|&atom| *self == atom.into())
    }

    fn add_term(&mut self, product: Vec<Atom>, coefficient: i128) -> Option<()> {
        let sum = self
            .0
            .remove(&product)
            .unwrap_or(0)
            .checked_add(coefficient)?;
        if sum.unsigned_abs() >= 1 << 120 || product.len() > MOST_DEGREE {
            return None;
        }
        self.0.extend((sum != 0).then_some((product, sum)));
        (self.0.len() <= MOST_TERMS).then_some(())
    }

    /// `self + factor * other`.
    pub(crate) fn add_times(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for (product, coefficient) in other.terms() {
            sum.add_term(product.to_vec(), coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    pub(crate) fn add(&self, other: &Self) -> Option<Self> {
        self.add_times(1, other)
    }

    pub(crate) fn sub(&self, other: &Self) -> Option<Self> {
        self.add_times(-1, other)
    }

    pub(crate) fn plus(&self, constant: i128) -> Option<Self> {
        self.add(&constant.into())
    }

    pub(crate) fn times(&self, factor: i128) -> Option<Self> {
        Self::default().add_times(factor, self)
    }

    /// `constant - self`.
    pub(crate) fn taken_from(&self, constant: i128) -> Option<Self> {
        Self::from(constant).sub(self)
    }

    pub(crate) fn mul(&self, other: &Self) -> Option<Self> {
        let mut result = Self::default();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut product = [left, right].concat();
                product.sort_unstable();
                result.add_term(product, a.checked_mul(b)?)?;
            }
        }
        Some(result)
    }

    /// The quotient, if the division leaves nothing over.
    pub(super) fn divide(&self, divisor: &Self) -> Option<Self> {
        let leading = |it: &Self| {
            let term = it
                .terms()
                .max_by_key(|&(product, _)| (product.len(), product));
            term.map(|(product, coefficient)| (product.to_vec(), coefficient))
        };
        let (factors, scale) = leading(divisor)?;
        let (mut rest, mut quotient) = (self.clone(), Self::default());
        while let Some((mut product, coefficient)) = leading(&rest) {
            for factor in &factors {
                product.remove(product.iter().position(|it| it == factor)?);
            }
            let term =
                (coefficient % scale == 0).then(|| Self::term(product, coefficient / scale))?;
            (rest, quotient) = (rest.sub(&term.mul(divisor)?)?, quotient.add(&term)?);
        }
        Some(quotient)
    }

    /// The terms whose coefficients `divisor` divides, over that, and the other terms.
    pub(super) fn split_by(&self, divisor: i128) -> (Self, Self) {
        let (mut multiples, rest): (BTreeMap<_, _>, _) =
            (self.0.clone().into_iter()).partition(|(_, coefficient)| coefficient % divisor == 0);
        multiples.values_mut().for_each(|it| *it /= divisor);
        (Self(multiples), Self(rest))
    }

    /// The `a` and `b` of `a * atom + b`. Only `b` is sure not to have the atom.
    pub(super) fn factor_out(&self, atom: Atom) -> (Self, Self) {
        let (mut factor, mut rest) = (Self::default(), Self::default());
        for (mut product, coefficient) in self.0.clone() {
            let place = product.iter().position(|&it| it == atom);
            let part = match place.map(|place| product.remove(place)) {
                Some(_) => &mut factor,
                None => &mut rest,
            };
            part.0.insert(product, coefficient);
        }
        (factor, rest)
    }

    pub(super) fn substitute(&self, atom: Atom, value: &Self) -> Option<Self> {
        if !self.has(atom) {
            return Some(self.clone());
        }
        let (factor, rest) = self.factor_out(atom);
        factor.substitute(atom, value)?.mul(value)?.add(&rest)
    }

    /// The same modulo 2^`bits`, with each coefficient as near to 0 as it can be.
    pub(super) fn wrapped(mut self, bits: u32) -> Self {
        let unused = i128::BITS - bits;
        self.0.retain(|_, coefficient| {
            *coefficient = *coefficient << unused >> unused;
            *coefficient != 0
        });
        self
    }

    /// The polynomial with the smallest coefficients that is negative just when this one is.
    pub(super) fn reduced(mut self) -> Self {
        fn gcd(a: i128, b: i128) -> i128 {
            if b == 0 { a.abs() } else { gcd(b, a % b) }
        }
        let variable = self.terms().filter(|(product, _)| !product.is_empty());
        let divisor = variable.fold(0, |divisor, (_, it)| gcd(it, divisor)).max(1);
        self.0.retain(|_, coefficient| {
            *coefficient = coefficient.div_euclid(divisor);
            *coefficient != 0
        });
        self
    }
}
