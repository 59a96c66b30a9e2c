//! Polynomials with whole coefficients. An operation fails if its result grows too large to be of use.

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
    ops::Deref,
};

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

/// A sorted product of atoms. It needs no allocation, since a search makes millions.
#[derive(Debug, Clone, Copy, Eq)]
struct Product {
    len: usize,

    atoms: [Atom; MOST_DEGREE],
}

impl Product {
    const ONE: Self = Self {
        len: 0,
        atoms: [Atom {
            position: 0,
            index: 0,
        }; MOST_DEGREE],
    };

    fn times(mut self, atoms: &[Atom]) -> Option<Self> {
        self.atoms
            .get_mut(self.len..self.len + atoms.len())?
            .copy_from_slice(atoms);
        self.len += atoms.len();
        self.atoms[..self.len].sort_unstable();
        Some(self)
    }

    fn over(mut self, atom: Atom) -> Option<Self> {
        let place = self.iter().position(|&it| it == atom)?;
        self.atoms.copy_within(place + 1.., place);

        self.len -= 1;
        Some(self)
    }
}

impl Deref for Product {
    type Target = [Atom];

    fn deref(&self) -> &[Atom] {
        &self.atoms[..self.len]
    }
}

impl PartialEq for Product {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Hash for Product {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl Ord for Product {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for Product {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Each product, in order, with its coefficient, which is never 0.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial(Vec<(Product, i128)>);

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self::term(Product::ONE, constant)
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        let mut product = Product::ONE;
        (product.len, product.atoms[0]) = (1, atom);
        Self::term(product, 1)
    }
}

impl Polynomial {
    fn term(product: Product, coefficient: i128) -> Self {
        Self(if coefficient == 0 {
            Vec::new()
        } else {
            vec![(product, coefficient)]
        })
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = (&[Atom], i128)> {
        (self.0.iter()).map(|(product, coefficient)| (&**product, *coefficient))
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0
            .iter()
            .flat_map(|(product, _)| product.iter())
            .copied()
    }

    pub(super) fn has(&self, atom: Atom) -> bool {
        self.0.iter().any(|(product, _)| product.contains(&atom))
    }

    pub(super) fn latest(&self) -> Option<Atom> {
        self.0
            .iter()
            .filter_map(|(product, _)| product.last())
            .max()
            .copied()
    }

    /// The position of its latest atom.
    pub(super) fn position(&self) -> u32 {
        self.latest().map_or(0, |atom| atom.position)
    }

    pub(crate) fn is_of_launch(&self) -> bool {
        self.position() == 0
    }

    pub(crate) fn constant_term(&self) -> i128 {
        self.0
            .first()
            .filter(|(product, _)| product.is_empty())
            .map_or(0, |term| term.1)
    }

    pub(crate) fn as_constant(&self) -> Option<i128> {
        self.latest().is_none().then(|| self.constant_term())
    }

    pub(super) fn as_atom(&self) -> Option<Atom> {
        self.latest().filter(|&atom| *self == atom.into())
    }

    fn add_term(&mut self, product: Product, coefficient: i128) -> Option<()> {
        let place = self.0.binary_search_by(|term| term.0.cmp(&product));
        let sum = place
            .map_or(0, |place| self.0[place].1)
            .checked_add(coefficient)?;
        match (place, sum) {
            _ if sum.unsigned_abs() >= 1 << 120 => return None,
            (Ok(place), 0) => drop(self.0.remove(place)),
            (Ok(place), _) => self.0[place].1 = sum,
            (Err(_), 0) => {}
            (Err(place), _) => self.0.insert(place, (product, sum)),
        }
        (self.0.len() <= MOST_TERMS).then_some(())
    }

    /// `self + factor * other`.
    pub(crate) fn add_times(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = Self(Vec::with_capacity(self.0.len() + other.0.len()));
        sum.0.extend_from_slice(&self.0);
        for &(product, coefficient) in &other.0 {
            sum.add_term(product, coefficient.checked_mul(factor)?)?;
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
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                result.add_term(left.times(right)?, a.checked_mul(*b)?)?;
            }
        }
        Some(result)
    }

    /// The quotient, if the division leaves nothing over.
    pub(super) fn divide(&self, divisor: &Self) -> Option<Self> {
        let leading = |it: &Self| {
            it.0.iter()
                .copied()
                .max_by_key(|&(product, _)| (product.len, product))
        };
        let (factors, scale) = leading(divisor)?;
        let (mut rest, mut quotient) = (self.clone(), Self::default());
        while let Some((product, coefficient)) = leading(&rest) {
            let product = factors
                .iter()
                .try_fold(product, |product, &factor| product.over(factor))?;
            let term =
                (coefficient % scale == 0).then(|| Self::term(product, coefficient / scale))?;
            (rest, quotient) = (rest.sub(&term.mul(divisor)?)?, quotient.add(&term)?);
        }
        Some(quotient)
    }

    /// The terms whose coefficients `divisor` divides, over that, and the other terms.
    pub(super) fn split_by(&self, divisor: i128) -> (Self, Self) {
        let (mut multiples, rest): (Vec<_>, _) =
            (self.0.iter().copied()).partition(|(_, coefficient)| coefficient % divisor == 0);
        multiples.iter_mut().for_each(|term| term.1 /= divisor);
        (Self(multiples), Self(rest))
    }

    /// The `a` and `b` of `a * atom + b`. Only `b` is sure not to have the atom.
    pub(super) fn factor_out(&self, atom: Atom) -> (Self, Self) {
        let (mut factor, mut rest) = (Self::default(), Self::default());
        for &(product, coefficient) in &self.0 {
            match product.over(atom) {
                Some(product) => factor.0.push((product, coefficient)),
                None => rest.0.push((product, coefficient)),
            }
        }
        factor.0.sort_unstable();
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
        self.0.retain_mut(|(_, coefficient)| {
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
        self.0.retain_mut(|(_, coefficient)| {
            *coefficient = coefficient.div_euclid(divisor);
            *coefficient != 0
        });
        self
    }
}
