//! Writing the prover's polynomials as the steps that a launcher works out.

use std::collections::HashMap;

use hsaco_loader::signature::{Step, StepIndex};

use super::analysis::prover::{Atom, Definition, Launch, Polynomial};

/// A list of steps in which none is repeated.
pub(super) struct Steps<'l> {
    launch: &'l Launch,
    steps: Vec<Step>,
    indices: HashMap<Step, StepIndex>,
    atoms: HashMap<Atom, StepIndex>,
}

impl<'l> Steps<'l> {
    pub(super) fn new(launch: &'l Launch) -> Self {
        Self {
            launch,
            steps: Vec::new(),
            indices: HashMap::new(),
            atoms: HashMap::new(),
        }
    }

    /// The list. Its indices mean nothing if it is longer than a variant allows.
    pub(super) fn finish(self) -> Vec<Step> {
        self.steps
    }

    pub(super) fn add(&mut self, step: Step) -> StepIndex {
        *self.indices.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            (self.steps.len() - 1) as StepIndex
        })
    }

    pub(super) fn of(&mut self, polynomial: &Polynomial) -> StepIndex {
        let terms = self.terms(polynomial);
        match &terms[..] {
            [(1, factors)] if factors.len() == 1 => factors[0],
            _ => self.add(Step::Sum(terms)),
        }
    }

    fn terms(&mut self, polynomial: &Polynomial) -> Vec<(i128, Vec<StepIndex>)> {
        let term = |(product, coefficient): (&[Atom], _)| {
            (
                coefficient,
                product.iter().map(|&it| self.of_atom(it)).collect(),
            )
        };
        polynomial.terms().map(term).collect()
    }

    fn of_atom(&mut self, atom: Atom) -> StepIndex {
        if let Some(&index) = self.atoms.get(&atom) {
            return index;
        }
        let step = match self.launch.definition(atom) {
            Definition::Input(step) => step.clone(),
            Definition::Min(a, b) => Step::Min(self.of(a), self.of(b)),
            Definition::Max(a, b) => Step::Max(self.of(a), self.of(b)),
            Definition::Quotient(a, b) => Step::Quotient(self.of(a), self.of(b)),
            Definition::Remainder(a, b) => {
                let (a, b) = (self.of(a), self.of(b));
                let quotient = self.add(Step::Quotient(a, b));
                Step::Sum(vec![(1, vec![a]), (-1, vec![b, quotient])])
            }
        };
        let index = self.add(step);
        self.atoms.insert(atom, index);
        index
    }
}
