//! The numbers that the launcher knows, and the preconditions that have been put on them.
//!
//! A precondition that a correct launch fails is never wrong, but it sends that launch to the
//! general code. The builder cannot know the arguments, so [`Launch::is_likely`] guesses.

use std::collections::{HashMap, HashSet};

use hsaco_loader::signature::Step;

use super::{
    polynomial::{Atom, Polynomial},
    range::Range,
};

/// A polynomial with a constant above this asks whether something fits a type, and not a buffer.
const TYPE_LIMIT: i128 = 1 << 24;

/// What a launch's atom stands for. Each operation is that of the [`Step`] of its name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Input(Step),
    Min(Polynomial, Polynomial),
    Max(Polynomial, Polynomial),
    Quotient(Polynomial, Polynomial),
    /// What the quotient leaves over.
    Remainder(Polynomial, Polynomial),
}

/// How large an input tends to be, as its base-2 logarithm in a small launch and in a large one.
#[derive(Clone, Copy)]
pub(super) struct Typical(pub(super) u32, pub(super) u32);

/// How much a proof may ask of the launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ask {
    Nothing,
    /// What a small launch is likely to meet. For an index, which must be small in any correct one.
    OfSmallLaunch,
    /// What even a large launch is likely to meet. For a number that may be meant to be large.
    OfLargeLaunch,
}

/// The values of an atom: all that it can have, those that it is likely to have at all, and those
/// that it is likely to have in a small launch and in a large one.
type Ranges = [Range; 4];

#[derive(Default)]
pub(crate) struct Launch {
    atoms: Vec<(Definition, Ranges)>,
    by_definition: HashMap<Definition, Atom>,
    /// Polynomials that must not be negative, and what for.
    preconditions: Vec<(Polynomial, String)>,
}

impl Launch {
    pub(crate) fn definition(&self, atom: Atom) -> &Definition {
        &self.atoms[atom.index as usize].0
    }

    pub(crate) fn preconditions(&self) -> &[(Polynomial, String)] {
        &self.preconditions
    }

    pub(super) fn range_of_atom(&self, atom: Atom) -> Range {
        self.atoms[atom.index as usize].1[0]
    }

    fn ranges(&self, polynomial: &Polynomial) -> Ranges {
        std::array::from_fn(|kind| {
            Range::of(polynomial, |atom| self.atoms[atom.index as usize].1[kind])
        })
    }

    pub(super) fn input(
        &mut self,
        step: Step,
        range: Range,
        Typical(small, large): Typical,
    ) -> Polynomial {
        let [small, large] = [small, large].map(|log| range.high.min(1 << log));
        let ranges = [
            range,
            Range::new(small, range.high),
            Range::point(small),
            Range::point(large),
        ];
        self.atom(Definition::Input(step), ranges)
    }

    /// An input as an atom of its own, of which nothing is taken for granted.
    pub(super) fn unbounded_input(&mut self, step: Step) -> Polynomial {
        let index = self.atoms.len() as u32;
        self.atoms.push((Definition::Input(step), [Range::ALL; 4]));
        Atom { position: 0, index }.into()
    }

    fn atom(&mut self, definition: Definition, ranges: Ranges) -> Polynomial {
        if ranges[0].low == ranges[0].high {
            return ranges[0].low.into();
        }
        let index = self.atoms.len() as u32;
        let entry = self.by_definition.entry(definition);
        (*entry.or_insert_with_key(|definition| {
            self.atoms.push((definition.clone(), ranges));
            Atom { position: 0, index }
        }))
        .into()
    }

    fn operation(
        &mut self,
        (a, b): (&Polynomial, &Polynomial),
        define: fn(Polynomial, Polynomial) -> Definition,
        range: fn(Range, Range) -> Range,
    ) -> Polynomial {
        let (left, right) = (self.ranges(a), self.ranges(b));
        let ranges = std::array::from_fn(|kind| range(left[kind], right[kind]));
        self.atom(define(a.clone(), b.clone()), ranges)
    }

    /// Whether `a <= b` in every launch.
    fn is_at_most(&self, a: &Polynomial, b: &Polynomial) -> bool {
        let range = |it: Polynomial| Range::of(&it, |atom| self.range_of_atom(atom));
        b.sub(a).is_some_and(|gap| range(gap).low >= 0)
    }

    /// Whether `a <= b` in every launch that meets the preconditions so far.
    fn is_surely_at_most(&self, a: &Polynomial, b: &Polynomial) -> bool {
        b.sub(a).is_some_and(|gap| self.implies(&gap))
    }

    pub(super) fn min(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        match (self.is_surely_at_most(a, b), self.is_surely_at_most(b, a)) {
            (true, _) => a.clone(),
            (_, true) => b.clone(),
            _ => self.operation((a.min(b), a.max(b)), Definition::Min, Range::min),
        }
    }

    pub(crate) fn max(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        match (self.is_surely_at_most(a, b), self.is_surely_at_most(b, a)) {
            (true, _) => b.clone(),
            (_, true) => a.clone(),
            _ => self.operation((a.min(b), a.max(b)), Definition::Max, Range::max),
        }
    }

    /// About how many steps the launcher takes to work these out.
    pub(super) fn cost<'p>(
        &'p self,
        polynomials: impl IntoIterator<Item = &'p Polynomial>,
    ) -> usize {
        let (mut pending, mut seen) = (Vec::from_iter(polynomials), HashSet::new());
        let mut sums = HashSet::new();
        while let Some(polynomial) = pending.pop() {
            sums.extend(polynomial.as_atom().is_none().then_some(polynomial));
            for atom in polynomial.atoms().filter(|&atom| seen.insert(atom)) {
                use Definition::*;
                if let Min(a, b) | Max(a, b) | Quotient(a, b) | Remainder(a, b) =
                    self.definition(atom)
                {
                    pending.extend([a, b]);
                }
            }
        }
        sums.len() + seen.len()
    }

    /// The polynomials of which this one is the maximum.
    pub(super) fn alternatives(&self, polynomial: &Polynomial) -> Vec<Polynomial> {
        match polynomial.as_atom().map(|atom| self.definition(atom)) {
            Some(Definition::Max(a, b)) => [a, b].map(|it| self.alternatives(it)).concat(),
            _ => vec![polynomial.clone()],
        }
    }

    /// Whether a precondition, or one way to meet it, only says that one size is at least another.
    pub(super) fn is_plain(&self, condition: &Polynomial) -> bool {
        let is_input = |atom| matches!(self.definition(atom), Definition::Input(_));
        (self.alternatives(condition).iter())
            .any(|it| it.terms().count() == 2 && it.atoms().all(is_input))
    }

    pub(crate) fn quotient(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        self.operation((a, b), Definition::Quotient, Range::quotient)
    }

    pub(super) fn remainder(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        self.operation((a, b), Definition::Remainder, Range::remainder)
    }

    /// Whether the preconditions so far show that `condition` is not negative.
    pub(super) fn implies(&self, condition: &Polynomial) -> bool {
        let implies = |(known, _): &(Polynomial, String)| self.is_at_most(known, condition);
        self.is_at_most(&0.into(), condition) || self.preconditions.iter().any(implies)
    }

    /// Whether a launch of a correct kernel is likely to leave `condition` not negative.
    pub(super) fn is_likely(&self, condition: &Polynomial, ask: Ask) -> bool {
        let [_, at_all, small, large] = self.ranges(condition);
        match ask {
            Ask::Nothing => false,
            _ if !is_about_a_type(condition) => at_all.high > 0,
            Ask::OfSmallLaunch => small.low >= 0,
            Ask::OfLargeLaunch => large.low >= 0,
        }
    }

    /// 1 or -1.
    pub(super) fn likely_sign(&self, polynomial: &Polynomial) -> i128 {
        let [.., large] = self.ranges(polynomial);
        if large.low < 0 { -1 } else { 1 }
    }

    /// Requires that `condition` is not negative.
    pub(super) fn require(&mut self, condition: &Polynomial, purpose: &str) {
        if let Some(Definition::Min(a, b)) =
            condition.as_atom().map(|it| self.definition(it).clone())
        {
            self.require(&a, purpose);
            self.require(&b, purpose);
        } else if !self.implies(condition) {
            let mut known = std::mem::take(&mut self.preconditions);
            known.retain(|(weaker, _)| !self.is_at_most(condition, weaker));
            known.push((condition.clone(), purpose.to_owned()));
            self.preconditions = known;
        }
    }
}

pub(super) fn is_about_a_type(condition: &Polynomial) -> bool {
    condition.constant_term() >= TYPE_LIMIT
}
