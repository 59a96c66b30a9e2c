//! The numbers that vary within a launch, and the operations that make new ones.

use redwave_llvm::{BasicBlock, Value};

use super::{
    Prover, Sign,
    facts::Fact,
    launch::Definition,
    polynomial::{Atom, Polynomial},
    range::Range,
};

/// What an atom stands for, if the launcher does not know it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Meaning<'m> {
    /// A position along an axis, below a count: the block's in the grid, or the thread's in its block.
    Block(u8, Polynomial),
    Thread(u8, Polynomial),
    /// How often the loop with this header has gone round, in its latest run.
    Iteration(BasicBlock<'m>),
    /// A value that is known only by its type, and to be at most each of these.
    Unknown(Value<'m>, Sign, Vec<Polynomial>),
    /// Rounded down. Wherever one of these two is used, the divisor is positive.
    Quotient(Polynomial, Polynomial),
    Remainder(Polynomial, Polynomial),
    /// One of the cases. The value that chooses among them is named, unless their facts decide.
    Choice(Option<Value<'m>>, Vec<Case>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Case {
    pub(super) value: Polynomial,
    /// What holds if this is the case.
    pub(super) facts: Vec<Fact>,
}

impl<'m> Prover<'_, 'm> {
    pub(super) fn atom(&mut self, meaning: Meaning<'m>, position: u32, range: Range) -> Atom {
        let index = self.atoms.len() as u32;
        *(self.by_meaning.entry(meaning)).or_insert_with_key(|meaning| {
            self.atoms.push((meaning.clone(), range));
            Atom { position, index }
        })
    }

    pub(super) fn meaning(&self, atom: Atom) -> Option<&Meaning<'m>> {
        (!atom.is_of_launch()).then(|| &self.atoms[atom.index as usize].0)
    }

    /// The values that it can have, wherever it is used.
    pub(super) fn range(&self, polynomial: &Polynomial) -> Range {
        Range::of(polynomial, |atom| {
            if atom.is_of_launch() {
                self.launch.range_of_atom(atom)
            } else {
                self.atoms[atom.index as usize].1
            }
        })
    }

    /// `value` as an atom of its own, which is at most each of `limits`.
    pub(super) fn unknown(
        &mut self,
        value: Value<'m>,
        sign: Sign,
        limits: Vec<Polynomial>,
    ) -> Polynomial {
        let (low, high) = sign.limits(value.integer_bits().unwrap_or(64));
        let high = (limits.iter()).fold(high, |high, limit| high.min(self.range(limit).high));
        let position = self.position(value);
        (self.atom(
            Meaning::Unknown(value, sign, limits),
            position,
            Range::new(low, high),
        ))
        .into()
    }

    pub(super) fn choice(
        &mut self,
        chooser: Option<Value<'m>>,
        cases: Vec<Case>,
    ) -> Option<Polynomial> {
        if cases.iter().all(|case| case.value == cases[0].value) {
            return Some(cases.into_iter().next()?.value);
        }
        let range = cases
            .iter()
            .map(|case| self.range(&case.value))
            .reduce(Range::union)?;
        let latest = cases.iter().map(|case| case.value.position()).max()?;
        let position = chooser.map_or(latest, |chooser| self.position(chooser));
        Some(
            self.atom(Meaning::Choice(chooser, cases), position, range)
                .into(),
        )
    }

    pub(super) fn max(&mut self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        if a.is_of_launch() && b.is_of_launch() {
            return Some(self.launch.max(a, b));
        }
        self.extreme(a, b, 1)
    }

    pub(super) fn min(&mut self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        if a.is_of_launch() && b.is_of_launch() {
            return Some(self.launch.min(a, b));
        }
        self.extreme(a, b, -1)
    }

    /// The greater of two numbers if `direction` is 1, and the lesser if it is -1.
    fn extreme(&mut self, a: &Polynomial, b: &Polynomial, direction: i128) -> Option<Polynomial> {
        let mut cases = Vec::new();
        for (value, other) in [(a.min(b), a.max(b)), (a.max(b), a.min(b))] {
            let lead = value.sub(other)?.times(direction)?;
            if self.range(&lead).low >= 0 {
                return Some(value.clone());
            }
            let (value, facts) = (value.clone(), vec![Fact::certain(lead)]);
            cases.push(Case { value, facts });
        }
        let (left, right) = (self.range(a), self.range(b));
        let range = if direction > 0 {
            left.max(right)
        } else {
            left.min(right)
        };
        let position = a.position().max(b.position());
        Some(
            self.atom(Meaning::Choice(None, cases), position, range)
                .into(),
        )
    }

    /// The quotient, rounded down, and the remainder. The divisor must be positive.
    pub(super) fn divide(
        &mut self,
        dividend: &Polynomial,
        divisor: &Polynomial,
    ) -> Option<[Polynomial; 2]> {
        if let Some(exact) = dividend.divide(divisor) {
            return Some([exact, 0.into()]);
        }
        if let Some(divisor) = divisor.as_constant().filter(|&it| it > 0) {
            let (quotient, rest) = dividend.split_by(divisor);
            let Range { low, high } = self.range(&rest);
            if 0 <= low && high < divisor {
                return Some([quotient, rest]);
            }
        }
        if dividend.is_of_launch() && divisor.is_of_launch() {
            let quotient = self.launch.quotient(dividend, divisor);
            return Some([quotient, self.launch.remainder(dividend, divisor)]);
        }
        let position = dividend.position().max(divisor.position());
        let (whole, by) = (self.range(dividend), self.range(divisor));
        let by = Range::new(by.low.max(1), by.high.max(1));
        // `i / a / b` and `i / (a * b)` must be one atom, for what is known of either to serve both.
        let quotient = match dividend.as_atom().and_then(|it| self.meaning(it)) {
            Some(Meaning::Quotient(inner, first)) => {
                Meaning::Quotient(inner.clone(), first.mul(divisor)?)
            }
            _ => Meaning::Quotient(dividend.clone(), divisor.clone()),
        };
        let quotient = self.atom(quotient, position, whole.quotient(by));
        let remainder = Meaning::Remainder(dividend.clone(), divisor.clone());
        Some(
            [
                quotient,
                self.atom(remainder, position, whole.remainder(by)),
            ]
            .map(Polynomial::from),
        )
    }

    /// The dividend and the divisor of a remainder.
    pub(super) fn as_remainder(&self, polynomial: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        let atom = polynomial.as_atom()?;
        match (
            self.meaning(atom),
            atom.is_of_launch().then(|| self.launch.definition(atom)),
        ) {
            (Some(Meaning::Remainder(a, b)), _) | (_, Some(Definition::Remainder(a, b))) => {
                Some((a.clone(), b.clone()))
            }
            _ => None,
        }
    }

    /// For a quotient or a remainder, `dividend - divisor * quotient - remainder`, which is 0.
    pub(super) fn identity(&mut self, atom: Atom) -> Option<Polynomial> {
        let (Meaning::Quotient(dividend, divisor) | Meaning::Remainder(dividend, divisor)) =
            self.meaning(atom)?.clone()
        else {
            return None;
        };
        let [quotient, remainder] = self.divide(&dividend, &divisor)?;
        dividend.sub(&divisor.mul(&quotient)?)?.sub(&remainder)
    }
}
