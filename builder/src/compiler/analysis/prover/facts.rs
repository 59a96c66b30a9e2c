//! What is known at each place in a kernel, from the branches that lead there.

use std::collections::HashMap;

use redwave_llvm::{BasicBlock, Value};

use super::{
    Ask, Needs, Prover, Sign,
    atoms::Meaning,
    polynomial::Polynomial,
    values::{Reading, width},
};
use crate::compiler::analysis::conditions::{Branch, Condition, Relation, comparison, conjuncts};

/// How many scopes outwards a fact or a reading is looked for. It keeps the time linear.
const REACH: usize = 48;

/// A polynomial that is not negative.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub(super) polynomial: Polynomial,
    pub(super) needs: Needs,
    /// Whether it is likely to be looser than the truth. A check that was passed shows that an index
    /// is below one length, and it would be rash to require that another slice is as long.
    pub(super) is_loose: bool,
}

impl Fact {
    pub(super) fn certain(polynomial: Polynomial) -> Self {
        Self {
            polynomial: polynomial.reduced(),
            needs: Needs::new(),
            is_loose: false,
        }
    }
}

/// The places that share a set of facts. A scope also has those of the scopes around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Scope(usize);

#[derive(Default)]
pub(super) struct Contents<'m> {
    outer: Option<Scope>,
    facts: Vec<Fact>,
    /// Whether a condition on data leads here, which may guard an index in ways that no fact shows.
    has_hidden_guard: bool,
    readings: HashMap<(Value<'m>, Reading), (Polynomial, Needs)>,
}

impl<'m> Prover<'_, 'm> {
    pub(super) fn new_scope(&mut self, outer: Option<Scope>) -> Scope {
        self.scopes.push(Contents {
            outer,
            has_hidden_guard: outer.is_some_and(|outer| self.has_hidden_guard(outer)),
            ..Contents::default()
        });
        Scope(self.scopes.len() - 1)
    }

    pub(super) fn has_hidden_guard(&self, scope: Scope) -> bool {
        self.scopes[scope.0].has_hidden_guard
    }

    fn outwards(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |scope| self.scopes[scope.0].outer).take(REACH)
    }

    /// The facts of a scope, the innermost first.
    pub(super) fn facts(&self, scope: Scope) -> impl Iterator<Item = &Fact> {
        self.outwards(scope)
            .flat_map(|scope| &self.scopes[scope.0].facts)
    }

    pub(super) fn facts_between(&self, inner: Scope, outer: Scope) -> Vec<Fact> {
        let scopes = self.outwards(inner).take_while(|&scope| scope != outer);
        scopes
            .flat_map(|scope| self.scopes[scope.0].facts.clone())
            .collect()
    }

    /// The reading that a scope has for `value`, or else the one that `read` gives.
    pub(super) fn remembered(
        &mut self,
        value: Value<'m>,
        reading: Reading,
        scope: Scope,
        read: impl FnOnce(&mut Self) -> Option<Polynomial>,
    ) -> Option<Polynomial> {
        let key = (value, reading);
        let known = (self.outwards(scope))
            .find_map(|scope| self.scopes[scope.0].readings.get(&key).cloned());
        let (polynomial, needs) = known.or_else(|| {
            let (polynomial, needs) = self.tracked(read);
            Some((polynomial?, needs))
        })?;
        (self.scopes[scope.0].readings).insert(key, (polynomial.clone(), needs.clone()));
        self.needs.extend(needs);
        Some(polynomial)
    }

    pub(super) fn scope_of(&mut self, block: BasicBlock<'m>) -> Scope {
        // A loop, since recursion would go as deep as the kernel is long.
        let dominators = std::iter::successors(Some(block), |&it| self.dominators.immediate(it));
        let missing =
            Vec::from_iter(dominators.take_while(|it| !self.block_scopes.contains_key(it)));
        for block in missing.into_iter().rev() {
            let scope = match (
                self.dominators.immediate(block),
                self.predecessors.of(block),
            ) {
                (None, _) => self.new_scope(None),
                (Some(_), &[only]) => self.scope_of_edge(only, block),
                (Some(before), _) if self.loops.contains_key(&block) => {
                    let outer = self.block_scopes[&before];
                    self.tracked(|this| this.scope_of_loop(block, outer)).0
                }
                (Some(before), _) => self.block_scopes[&before],
            };
            self.block_scopes.insert(block, scope);
        }
        self.block_scopes[&block]
    }

    pub(super) fn scope_of_edge(&mut self, from: BasicBlock<'m>, to: BasicBlock<'m>) -> Scope {
        let outer = self.scope_of(from);
        let Some(branch) = Branch::of(from) else {
            if from.successors().len() == 1 {
                return outer;
            }
            let scope = self.new_scope(Some(outer));
            self.scopes[scope.0].has_hidden_guard = true;
            return scope;
        };
        let is_check = !self.live.contains(&branch.other_than(to));
        let mut conditions = conjuncts(branch.towards(to));
        conditions.retain(|it| !self.proved.contains(&(from, *it)));
        if conditions.is_empty() {
            return outer;
        }
        let scope = self.new_scope(Some(outer));
        let mut is_hidden = false;
        for condition in conditions {
            is_hidden |= self.assume(condition, scope, is_check).is_none();
        }
        // All threads get past a check, and out of a loop.
        let leaves =
            |body: &std::collections::HashSet<_>| body.contains(&from) && !body.contains(&to);
        if !is_check && !self.loops.values().any(leaves) {
            let contents = &self.scopes[scope.0];
            let atoms = contents
                .facts
                .iter()
                .flat_map(|fact| fact.polynomial.atoms());
            is_hidden |= atoms
                .into_iter()
                .any(|it| matches!(self.meaning(it), Some(Meaning::Unknown(..))));
            self.scopes[scope.0].has_hidden_guard |= is_hidden;
        }
        scope
    }

    /// A scope within `outer` in which `condition` holds.
    pub(super) fn assuming(&mut self, condition: Condition<'m>, outer: Scope) -> Scope {
        let scope = self.new_scope(Some(outer));
        for condition in conjuncts(condition) {
            self.assume(condition, scope, false);
        }
        scope
    }

    /// Adds the facts that follow from a comparison. It is `None` if there are none.
    pub(super) fn assume(
        &mut self,
        condition: Condition<'m>,
        scope: Scope,
        is_loose: bool,
    ) -> Option<()> {
        let (left, relation, right) = comparison(condition)?;
        let (polynomials, needs) =
            self.tracked(|this| this.consequences(left, relation, right, scope));
        for polynomial in polynomials? {
            let needs = needs.clone();
            self.add_fact(
                scope,
                Fact {
                    polynomial,
                    needs,
                    is_loose,
                },
            );
        }
        Some(())
    }

    fn consequences(
        &mut self,
        left: Value<'m>,
        relation: Relation,
        right: Value<'m>,
        scope: Scope,
    ) -> Option<Vec<Polynomial>> {
        let bits = width(left)?;
        match relation {
            Relation::Equal => {
                let gap = self.exact(right, Sign::Unsigned, scope)?.sub(&self.exact(
                    left,
                    Sign::Unsigned,
                    scope,
                )?)?;
                Some(vec![gap.times(-1)?, gap])
            }
            // Numbers that differ modulo 2^bits differ, so these readings need not be exact.
            Relation::Unequal => {
                let gap = self
                    .modular(right, Sign::Unsigned, scope)?
                    .sub(&self.modular(left, Sign::Unsigned, scope)?)?;
                let gaps = [gap.times(-1)?, gap];
                // Of a launch's numbers nothing is asked, since they may well come in either order.
                let likely = if gaps[0].is_of_launch() {
                    Ask::Nothing
                } else {
                    Ask::OfSmallLaunch
                };
                let attempts = [Ask::Nothing, likely]
                    .into_iter()
                    .flat_map(|ask| gaps.iter().map(move |gap| (gap, ask)));
                let (gap, _) = attempts
                    .into_iter()
                    .find(|&(gap, ask)| self.prove(gap, scope, ask).is_some())?;
                Some(vec![gap.plus(-1)?])
            }
            Relation::Below(sign, gap) => {
                let limit = self.exact(right, sign, scope)?.plus(-gap)?;
                // As an unsigned number, one that is a little below 0 is above the limit. So this is
                // how `0 <= x && x < n` is tested.
                let unwrapped = self.attempt(|this| {
                    let value = this.modular(
                        Some(left).filter(|_| sign == Sign::Unsigned && bits >= 32)?,
                        sign,
                        scope,
                    )?;
                    let most = sign.limits(bits).1;
                    this.prove(&value.taken_from(most)?, scope, Ask::OfSmallLaunch)?;
                    this.prove(&value.plus(most)?.sub(&limit)?, scope, Ask::OfSmallLaunch)?;
                    Some(value)
                });
                let value = unwrapped.or_else(|| self.exact(left, sign, scope))?;
                let is_unsigned = sign == Sign::Unsigned;
                Some(
                    [limit.sub(&value)?]
                        .into_iter()
                        .chain(is_unsigned.then_some(value))
                        .collect(),
                )
            }
        }
    }

    pub(super) fn add_fact(&mut self, scope: Scope, mut fact: Fact) {
        // A case that would contradict the fact is ruled out, which may leave a choice only one.
        for atom in Vec::from_iter(fact.polynomial.atoms()) {
            if let Some(Meaning::Choice(_, cases)) = self.meaning(atom) {
                let substituted = cases
                    .iter()
                    .map(|case| fact.polynomial.substitute(atom, &case.value));
                let possible =
                    substituted.filter(|it| it.as_ref().is_none_or(|it| self.range(it).high >= 0));
                if let [Some(polynomial)] = &Vec::from_iter(possible)[..] {
                    let polynomial = polynomial.clone().reduced();
                    self.scopes[scope.0].facts.push(Fact {
                        polynomial,
                        ..fact.clone()
                    });
                }
            }
        }
        fact.polynomial = fact.polynomial.reduced();
        if self.range(&fact.polynomial).low < 0 {
            self.scopes[scope.0].facts.push(fact);
        }
    }
}
