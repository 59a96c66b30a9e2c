//! What is known inside a loop.
//!
//! A counter is its first value, plus its step times the loop's *iteration*. The tests that leave
//! the loop bound the iteration. Other variables, such as the ends of a binary search, get the
//! invariants that can be guessed and then proved by induction.

use std::collections::HashSet;

use redwave_llvm::{BasicBlock, Instruction, Opcode::*, Value};

use super::{
    Ask, Prover, Sign,
    atoms::Meaning,
    facts::{Fact, Scope},
    polynomial::{Atom, Polynomial},
    range::Range,
};
use crate::compiler::analysis::conditions::{Branch, Condition, Relation, comparison, conjuncts};

/// A phi of a loop's header, with its values on entry and for the next iteration.
#[derive(Clone, Copy)]
struct Variable<'m> {
    phi: Value<'m>,
    first: Value<'m>,
    next: Value<'m>,
}

/// A guess that `low + gap <= high` at the start of each iteration. Each is a phi, or invariant.
#[derive(Clone, Copy)]
struct Guess<'m> {
    low: Value<'m>,
    gap: i128,
    high: Value<'m>,
    sign: Sign,
}

impl<'m> Prover<'_, 'm> {
    pub(super) fn iteration(&mut self, header: BasicBlock<'m>) -> Atom {
        let position = self.position(header.value());
        self.atom(
            Meaning::Iteration(header),
            position,
            Range::new(0, Range::ALL.high),
        )
    }

    /// The block that enters the loop and the one that repeats it, if there is one of each.
    fn entry_and_latch(&self, header: BasicBlock<'m>) -> Option<[BasicBlock<'m>; 2]> {
        let (&[a, b], body) = (self.predecessors.of(header), &self.loops[&header]) else {
            return None;
        };
        (body.contains(&a) != body.contains(&b))
            .then(|| if body.contains(&a) { [b, a] } else { [a, b] })
    }

    fn variable(&self, phi: Instruction<'m>) -> Option<Variable<'m>> {
        let incoming = phi.incoming();
        let from = |block| Some(incoming.iter().find(|it| it.1 == block)?.0);
        let [first, next] = self.entry_and_latch(phi.block())?.map(from);
        Some(Variable {
            phi: phi.value(),
            first: first?,
            next: next?,
        })
    }

    fn is_invariant(&self, value: Value<'m>, header: BasicBlock<'m>) -> bool {
        (value.as_instruction()).is_none_or(|it| !self.loops[&header].contains(&it.block()))
    }

    /// The invariants that an iteration adds to a counter, each with its factor.
    fn steps(&self, phi: Instruction<'m>) -> Option<Vec<(Value<'m>, i128)>> {
        let is_invariant = |value| self.is_invariant(value, phi.block());
        let (mut value, mut steps) = (self.variable(phi)?.next, Vec::new());
        while value != phi.value() {
            let instruction = value.as_instruction()?;
            let [a, b] = instruction.operands().try_into().ok()?;
            let step;
            (value, step) = match instruction.opcode() {
                _ if instruction.is_sum() && is_invariant(a) => (b, (a, 1)),
                _ if instruction.is_sum() => (a, (b, 1)),
                Sub => (a, (b, -1)),
                GetElementPtr if b.integer_bits() == Some(64) => {
                    (a, (b, instruction.stride()? as i128))
                }
                _ => return None,
            };
            steps.push(is_invariant(step.0).then_some(step)?);
        }
        Some(steps)
    }

    /// The modular reading of a counter.
    pub(super) fn induction(
        &mut self,
        phi: Instruction<'m>,
        sign: Sign,
        scope: Scope,
    ) -> Option<Polynomial> {
        let (steps, iteration) = (
            self.steps(phi)?,
            Polynomial::from(self.iteration(phi.block())),
        );
        let mut value = self.modular(self.variable(phi)?.first, sign, scope)?;
        for (step, factor) in steps {
            value = value.add_times(factor, &self.modular(step, sign, scope)?.mul(&iteration)?)?;
        }
        Some(value)
    }

    pub(super) fn scope_of_loop(&mut self, header: BasicBlock<'m>, outer: Scope) -> Scope {
        let scope = self.new_scope(Some(outer));
        let Some([entry, latch]) = self.entry_and_latch(header) else {
            return scope;
        };
        let before = self.scope_of_edge(entry, header);
        for condition in self.conditions_to_repeat(header, latch) {
            // Readings that are made before the iteration has a bound are poor, and must not last.
            let scratch = self.new_scope(Some(before));
            let (bounds, needs) =
                self.tracked(|this| this.iteration_bounds(header, condition, scratch));
            for polynomial in bounds.into_iter().flatten() {
                let needs = needs.clone();
                self.add_fact(
                    scope,
                    Fact {
                        polynomial,
                        needs,
                        is_loose: false,
                    },
                );
            }
        }
        self.add_invariants(header, [entry, latch], scope);
        scope
    }

    /// The conditions that every iteration but the last has passed, checks apart.
    fn conditions_to_repeat(
        &self,
        header: BasicBlock<'m>,
        latch: BasicBlock<'m>,
    ) -> Vec<Condition<'m>> {
        let body = &self.loops[&header];
        let up = std::iter::successors(Some(latch), |&it| {
            self.dominators.immediate(it).filter(|_| it != header)
        });
        let condition = |block| {
            let branch = Branch::of(block)?;
            let inside = branch.only(|it| body.contains(it))?;
            (self.live.contains(&branch.other_than(inside)))
                .then(|| conjuncts(branch.towards(inside)))
        };
        up.filter_map(condition).flatten().collect()
    }

    /// Polynomials that are not negative in an iteration, given that all earlier ones passed `condition`.
    fn iteration_bounds(
        &mut self,
        header: BasicBlock<'m>,
        condition: Condition<'m>,
        scope: Scope,
    ) -> Option<Vec<Polynomial>> {
        let iteration = self.iteration(header);
        // The first value and the step of a polynomial in which only the iteration changes.
        let linear = |polynomial: Polynomial| {
            let (step, first) = polynomial.factor_out(iteration);
            (step.position().max(first.position()) < iteration.position).then_some((first, step))
        };
        let ask = Ask::OfSmallLaunch;
        match comparison(condition)? {
            (_, Relation::Equal, _) => None,
            (left, Relation::Unequal, right) => {
                let gap = self
                    .modular(right, Sign::Unsigned, scope)?
                    .sub(&self.modular(left, Sign::Unsigned, scope)?)?;
                let (first, step) = linear(gap)?;
                // The gap is 0 in this iteration, so there is no later one.
                let last = first.times(-1)?.divide(&step)?;
                self.prove(&last, scope, ask)?;
                let mut bounds = vec![last.sub(&iteration.into())?];
                let count = last.plus(1)?.as_atom().and_then(|it| self.meaning(it));
                if let Some(Meaning::Quotient(dividend, divisor)) = count {
                    bounds
                        .push(dividend.sub(&divisor.mul(&Polynomial::from(iteration).plus(1)?)?)?);
                }
                Some(bounds)
            }
            (left, Relation::Below(sign, gap), right) => {
                // A counter that falls is the negative of one that rises.
                let (counter, end, direction) = if self.is_invariant(right, header) {
                    (left, right, 1)
                } else {
                    (right, left, -1)
                };
                let (low, high) = sign.limits(counter.integer_bits().filter(|&bits| bits <= 64)?);
                let (low, high) = if direction > 0 {
                    (low, high)
                } else {
                    (-high, -low)
                };
                let (first, step) = linear(self.modular(counter, sign, scope)?.times(direction)?)?;
                let end = self.exact(
                    Some(end).filter(|&it| self.is_invariant(it, header))?,
                    sign,
                    scope,
                )?;
                let limit = end.times(direction)?.plus(-gap)?;
                // The counter starts within its type, and cannot wrap in a step from the limit.
                self.is_within(&first, (low, high), scope, ask)
                    .then_some(())?;
                self.prove(&step, scope, ask)?;
                self.prove(&limit.add(&step)?.taken_from(high)?, scope, ask)?;
                // The previous iteration's counter was within the limit. The first iteration has no
                // previous one, but the loop is mostly entered on the same condition.
                let mut slack = limit.sub(&first)?.add(&step)?;
                if self.prove(&slack, scope, Ask::Nothing).is_none() {
                    slack = self.max(&slack, &0.into())?;
                }
                Some(vec![slack.sub(&step.mul(&iteration.into())?)?])
            }
        }
    }

    /// Assumes all the guesses, drops those that an iteration then fails to keep, and tries again.
    fn add_invariants(
        &mut self,
        header: BasicBlock<'m>,
        [entry, latch]: [BasicBlock<'m>; 2],
        scope: Scope,
    ) {
        let body: HashSet<_> = self.loops[&header].clone();
        // Each attempt reads the whole body, which would take exponential time in a deep nest.
        if self
            .loops
            .keys()
            .filter(|other| body.contains(other))
            .count()
            > 3
        {
            return;
        }
        let phis = header
            .instructions()
            .into_iter()
            .filter(|it| it.opcode() == Phi && self.steps(*it).is_none());
        let variables = Vec::from_iter(phis.filter_map(|phi| self.variable(phi)));
        let mut guesses = self.guesses(header, latch, &variables);
        let gap =
            |this: &mut Self, guess: &Guess<'m>, pick: fn(&Variable<'m>) -> Value<'m>, scope| {
                let [low, high] = [guess.low, guess.high].map(|value| {
                    let variable = variables.iter().find(|it| it.phi == value);
                    this.exact(variable.map_or(value, pick), guess.sign, scope)
                });
                high?.sub(&low?)?.plus(-guess.gap)
            };
        while !guesses.is_empty() {
            let (count, assumed) = (guesses.len(), self.new_scope(Some(scope)));
            let (facts, needs) = self.tracked(|this| {
                let facts = Vec::from_iter(
                    guesses
                        .iter()
                        .filter_map(|guess| gap(this, guess, |it| it.phi, scope)),
                );
                for fact in &facts {
                    this.add_fact(assumed, Fact::certain(fact.clone()));
                }
                this.block_scopes.insert(header, assumed);
                let [before, after] = [entry, latch].map(|from| this.scope_of_edge(from, header));
                let mut holds = |guess: &Guess<'m>, pick, scope| {
                    gap(this, guess, pick, scope)
                        .and_then(|it| this.prove(&it, scope, Ask::Nothing))
                };
                guesses.retain(|guess| {
                    holds(guess, |it| it.first, before)
                        .and_then(|()| holds(guess, |it| it.next, after))
                        .is_some()
                });
                facts
            });
            self.block_scopes.retain(|block, _| !body.contains(block));
            if guesses.len() == count {
                for polynomial in facts {
                    let needs = needs.clone();
                    self.add_fact(
                        scope,
                        Fact {
                            polynomial,
                            needs,
                            is_loose: false,
                        },
                    );
                }
                return;
            }
        }
    }

    fn guesses(
        &self,
        header: BasicBlock<'m>,
        latch: BasicBlock<'m>,
        variables: &[Variable<'m>],
    ) -> Vec<Guess<'m>> {
        let mut guesses = Vec::new();
        // What the latch tests of the next values was also tested of the first.
        let current = |value: Value<'m>| {
            let variable = variables.iter().find(|it| it.next == value);
            (variable.map(|it| it.phi)).or(self.is_invariant(value, header).then_some(value))
        };
        for (low, relation, high) in self
            .conditions_to_repeat(header, latch)
            .into_iter()
            .filter_map(comparison)
        {
            if let (Some(low), Relation::Below(sign, gap), Some(high)) =
                (current(low), relation, current(high))
            {
                guesses.push(Guess {
                    low,
                    gap,
                    high,
                    sign,
                });
            }
        }
        // An index may only fall, or stay under a mask.
        for variable in variables
            .iter()
            .filter(|it| it.phi.integer_bits() == Some(64))
        {
            let mask = variable
                .next
                .as_instruction()
                .filter(|it| it.opcode() == And);
            let masks = mask.into_iter().flat_map(Instruction::operands);
            for high in masks
                .chain([variable.first])
                .filter(|&it| self.is_invariant(it, header) && !it.is_zero())
            {
                guesses.push(Guess {
                    low: variable.phi,
                    gap: 0,
                    high,
                    sign: Sign::Unsigned,
                });
            }
        }
        guesses
    }
}
