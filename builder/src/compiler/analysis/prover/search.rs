//! Finding a lower bound of a polynomial that the launcher can work out.
//!
//! The latest atom is replaced by a bound of its own, and so on until only the launch's are left, as
//! in Fourier-Motzkin elimination. Where an atom has several bounds, each is tried. Which is best
//! depends on the arguments, so the result is their maximum.

use super::{
    Ask, Needs, Prover,
    atoms::{Case, Meaning},
    facts::{Fact, Scope},
    launch::is_about_a_type,
    polynomial::{Atom, Polynomial},
};

/// How many polynomials one search may visit.
const FUEL: u32 = 300;
/// How often one line of reasoning may replace an atom by later ones.
const MOST_DETOURS: u32 = 3;

/// What the alternatives of one bound may cost the launcher.
const MOST_STEPS: usize = 32;

/// A lower bound, which holds if its needs do.
struct Bound {
    value: Polynomial,
    needs: Needs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    /// A bound.
    Number,
    /// Any polynomial that, if it is not negative, shows that this one is not.
    Proof,
}

/// A polynomial that is at most `scale` times the one that it replaces.
struct Candidate {
    polynomial: Polynomial,
    scale: i128,
    /// The fact or identity that led to it, which is not used again further on.
    premise: Polynomial,
    /// Whether that is a fact from the kernel's branches.
    is_guard: bool,
    needs: Needs,
}

struct Search<'s, 'l, 'm> {
    prover: &'s mut Prover<'l, 'm>,
    facts: Vec<Fact>,
    ask: Ask,
    /// Whether loose facts and the limits of types may be used.
    is_loose: bool,
    /// Whether a precondition may only compare two sizes, as when a slice must be as long as the output.
    is_wary: bool,
    premises: Vec<Polynomial>,
    detours: u32,
    fuel: u32,
}

impl Prover<'_, '_> {
    /// Proves that `goal` is not negative in `scope`, and records what that needs of the launch.
    pub(super) fn prove(&mut self, goal: &Polynomial, scope: Scope, ask: Ask) -> Option<()> {
        if self.range(goal).low >= 0 {
            return Some(());
        }
        let is_about_a_type = is_about_a_type(goal);
        let mut search = |ask, is_loose| {
            let facts = self.facts(scope).filter(|fact| is_loose || !fact.is_loose);
            let mut search = Search {
                facts: facts.cloned().collect(),
                is_wary: !is_about_a_type && !goal.is_of_launch() && self.has_hidden_guard(scope),
                prover: self,
                ask,
                is_loose,
                premises: Vec::new(),
                detours: 0,
                fuel: FUEL,
            };
            search.lower(goal, Want::Proof)
        };
        let Bound { value, needs } = match ask {
            _ if is_about_a_type => search(ask, true),
            Ask::Nothing => search(ask, true),
            _ => search(Ask::Nothing, true).or_else(|| search(ask, false)),
        }?;
        self.needs.extend(needs);
        self.need(value, scope)
    }

    /// Records that `condition` must not be negative, unless the launch cannot reach `scope` at all.
    pub(super) fn need(&mut self, mut condition: Polynomial, scope: Scope) -> Option<()> {
        if self.launch.implies(&condition) {
            return Some(());
        }
        // Nearly every launch meets a type's limit, so for that the excuses would be wasted.
        if !is_about_a_type(&condition) {
            let is_excuse = |fact: &&Fact| {
                fact.polynomial.is_of_launch() && !fact.is_loose && fact.needs.is_empty()
            };
            for fact in Vec::from_iter(self.facts(scope).filter(is_excuse).cloned()) {
                if !self.launch.implies(&fact.polynomial) {
                    condition = self
                        .launch
                        .max(&condition, &fact.polynomial.taken_from(-1)?);
                }
            }
        }
        self.needs.insert(condition);
        Some(())
    }

    pub(super) fn is_within(
        &mut self,
        value: &Polynomial,
        (low, high): (i128, i128),
        scope: Scope,
        ask: Ask,
    ) -> bool {
        let proof = self.attempt(|this| {
            this.prove(&value.taken_from(high)?, scope, ask)?;
            this.prove(&value.plus(-low)?, scope, ask)
        });
        proof.is_some()
    }
}

impl Search<'_, '_, '_> {
    fn lower(&mut self, polynomial: &Polynomial, want: Want) -> Option<Bound> {
        let reduced;
        let polynomial = if want == Want::Proof {
            let range = self.prover.range(polynomial);
            if range.low >= 0 || range.high < 0 {
                return (range.low >= 0).then(|| Bound::of(0.into()));
            }
            reduced = polynomial.clone().reduced();
            &reduced
        } else {
            polynomial
        };
        let Some(atom) = polynomial.latest().filter(|atom| !atom.is_of_launch()) else {
            return self.conclude(polynomial, want);
        };
        self.fuel = self.fuel.checked_sub(1)?;
        self.prover.spend()?;

        let mut found = Vec::new();
        if let Some(Meaning::Choice(_, cases)) = self.prover.meaning(atom) {
            found.extend(self.each_case(polynomial, atom, cases.clone(), want));
        }
        if !found.iter().any(|it| it.is_final(want)) {
            found.extend(self.eliminate(polynomial, atom, want));
        }
        self.best(found, want)
    }

    fn conclude(&mut self, polynomial: &Polynomial, want: Want) -> Option<Bound> {
        if want == Want::Number {
            return Some(Bound::of(polynomial.clone()));
        }
        let (prover, mut proof) = (&*self.prover, Bound::of(0.into()));
        let implies = |fact: &&Fact| {
            let gap = fact
                .polynomial
                .is_of_launch()
                .then(|| polynomial.sub(&fact.polynomial));
            gap.flatten().is_some_and(|gap| prover.range(&gap).low >= 0)
        };
        if prover.launch.implies(polynomial) {
            return Some(proof);
        }
        if let Some(fact) = self.facts.iter().find(implies) {
            proof.needs = fact.needs.clone();
            return Some(proof);
        }
        let is_likely = prover.launch.is_likely(polynomial, self.ask)
            && (!self.is_wary || prover.launch.is_plain(polynomial));
        is_likely.then(|| Bound::of(polynomial.clone()))
    }

    /// The least of the bounds that hold in each case.
    fn each_case(
        &mut self,
        polynomial: &Polynomial,
        atom: Atom,
        cases: Vec<Case>,
        want: Want,
    ) -> Option<Bound> {
        let mut least: Option<Bound> = None;
        for Case { value, facts } in cases {
            let known = self.facts.len();
            self.facts.extend(
                facts
                    .into_iter()
                    .filter(|fact| self.is_loose || !fact.is_loose),
            );
            let bound = polynomial
                .substitute(atom, &value)
                .and_then(|it| self.lower(&it, want));
            let facts = self.facts.split_off(known);
            let bound = bound.or_else(|| {
                facts
                    .into_iter()
                    .filter(|_| want == Want::Proof)
                    .find_map(|fact| self.refute(fact))
            });
            least = Some(match least {
                Some(least) => self.both(least, bound?, want),
                None => bound?,
            });
        }
        least
    }

    /// Proves that the case that has this fact never arises.
    fn refute(&mut self, fact: Fact) -> Option<Bound> {
        let mut proof = self.lower(&fact.polynomial.taken_from(-1)?, Want::Proof)?;
        proof.needs.extend(fact.needs);
        Some(proof)
    }

    fn both(&mut self, mut a: Bound, b: Bound, want: Want) -> Bound {
        let is_proved = |bound: &Bound| want == Want::Proof && bound.value.as_constant().is_some();
        a.value = match (is_proved(&a), is_proved(&b)) {
            (true, _) => b.value,
            (_, true) => a.value,
            _ => self.prover.launch.min(&a.value, &b.value),
        };
        a.needs.extend(b.needs);
        a
    }

    fn eliminate(&mut self, polynomial: &Polynomial, atom: Atom, want: Want) -> Option<Bound> {
        let (factor, _) = polynomial.factor_out(atom);
        let (range, is_linear) = (self.prover.range(&factor), !factor.has(atom));
        // With a higher power it is monotonic only where the atom is not negative, as is its bound.
        if !is_linear && !self.is_monotonic(polynomial, atom) {
            return None;
        }
        if range.low >= 0 || range.high <= 0 {
            return self.towards(
                polynomial,
                atom,
                if range.low >= 0 { 1 } else { -1 },
                true,
                want,
            );
        }
        // A size may have a signed type, or be a difference. Still it is hardly ever negative.
        let side = factor
            .is_of_launch()
            .then(|| self.prover.launch.likely_sign(&factor));
        if let Some((side, need)) = side.and_then(|side| Some((side, factor.times(side)?)))
            && (self.ask != Ask::Nothing || self.prover.launch.implies(&need))
        {
            let mut bound = self.towards(polynomial, atom, side, true, want)?;
            bound
                .needs
                .extend(Some(need).filter(|need| !self.prover.launch.implies(need)));
            return Some(bound);
        }
        // The least value is at one end of the atom's range or the other.
        let at_lowest = self.towards(polynomial, atom, 1, false, want)?;
        let at_highest = self.towards(polynomial, atom, -1, false, want)?;
        Some(self.both(at_lowest, at_highest, want))
    }

    /// Whether the atom is not negative, and all the terms with it have one sign.
    fn is_monotonic(&self, polynomial: &Polynomial, atom: Atom) -> bool {
        let terms = Vec::from_iter(
            polynomial
                .terms()
                .filter(|(product, _)| product.contains(&atom)),
        );
        let is_not_negative = |&atom: &Atom| self.prover.range(&atom.into()).low >= 0;
        terms.iter().all(|(product, coefficient)| {
            product.iter().all(is_not_negative) && coefficient.signum() == terms[0].1.signum()
        })
    }

    /// Replaces the atom by its lower bounds if `side` is 1, and by its upper bounds if it is -1.
    /// If `is_sure`, the polynomial is known to be least on that side.
    fn towards(
        &mut self,
        polynomial: &Polynomial,
        atom: Atom,
        side: i128,
        is_sure: bool,
        want: Want,
    ) -> Option<Bound> {
        let mut candidates = self.candidates(polynomial, atom, side, is_sure, want);
        let is_detour = |candidate: &Candidate| candidate.polynomial.latest() > Some(atom);
        candidates
            .retain(|it| !is_detour(it) || want == Want::Proof && self.detours < MOST_DETOURS);
        candidates.sort_by_key(is_detour);

        let mut found: Vec<Bound> = Vec::new();
        for candidate in candidates {
            let detours = u32::from(is_detour(&candidate));
            // Anything but a guard would only find a more roundabout way to say the same.
            let is_roundabout = want == Want::Proof && (detours > 0 || !candidate.is_guard);
            if found.iter().any(|it| {
                it.is_final(want)
                    || is_roundabout
                        && it.needs.iter().all(is_about_a_type)
                        && self.prover.launch.is_plain(&it.value)
            }) {
                break;
            }
            self.premises.push(candidate.premise.clone());
            self.detours += detours;
            found.extend(self.follow(candidate, want));
            self.detours -= detours;
            self.premises.pop();
        }
        self.best(found, want)
    }

    fn follow(
        &mut self,
        Candidate {
            polynomial,
            scale,
            needs,
            ..
        }: Candidate,
        want: Want,
    ) -> Option<Bound> {
        // A whole number that is more than -1 is not negative, so each division rounds up.
        let mut bound = self.lower(&polynomial.plus(scale - 1)?, want)?;
        if want == Want::Number && scale > 1 {
            [bound.value, _] = self.prover.divide(&bound.value, &scale.into())?;
        }
        bound.needs.extend(needs);
        Some(bound)
    }

    fn candidates(
        &mut self,
        polynomial: &Polynomial,
        atom: Atom,
        side: i128,
        is_sure: bool,
        want: Want,
    ) -> Vec<Candidate> {
        let mut facts = Vec::from_iter(
            self.facts
                .iter()
                .filter(|it| it.polynomial.has(atom))
                .cloned(),
        );
        // A bound has no way to drop the needs of the facts that turn out not to matter.
        facts.retain(|fact| want == Want::Proof || fact.needs.iter().all(is_about_a_type));
        let own = self.own_bounds(polynomial, atom, side, &facts);
        facts.extend(own);
        let mut premises = Vec::from_iter(
            facts
                .into_iter()
                .map(|fact| (fact.polynomial.clone(), fact)),
        );
        for (identity, needs) in self.identities(atom) {
            for polynomial in [identity.times(-1), Some(identity.clone())]
                .into_iter()
                .flatten()
            {
                premises.push((
                    identity.clone(),
                    Fact {
                        polynomial,
                        needs: needs.clone(),
                        is_loose: false,
                    },
                ));
            }
        }
        premises.retain(|(premise, _)| !self.premises.contains(premise));

        let mut candidates: Vec<Candidate> = Vec::new();
        for (
            premise,
            Fact {
                polynomial: fact,
                needs,
                ..
            },
        ) in premises
        {
            let Some((polynomial, scale)) = self.apply(polynomial, atom, (side, is_sure), &fact)
            else {
                continue;
            };
            let is_guard = self.facts.iter().any(|it| it.polynomial == premise);
            let new = Candidate {
                polynomial,
                scale,
                premise,
                is_guard,
                needs,
            };
            let beats = |a: &Candidate, b: &Candidate| {
                let lead = a
                    .polynomial
                    .sub(&b.polynomial)
                    .filter(|_| a.scale == b.scale);
                a.needs.is_subset(&b.needs)
                    && lead
                        .and_then(|it| it.as_constant())
                        .is_some_and(|it| it >= 0)
            };
            if !candidates.iter().any(|old| beats(old, &new)) {
                candidates.retain(|old| !beats(&new, old));
                candidates.push(new);
            }
        }
        candidates
    }

    /// Takes the atom out of the polynomial with a fact, and gives the result and its scale.
    fn apply(
        &self,
        polynomial: &Polynomial,
        atom: Atom,
        (side, is_sure): (i128, bool),
        fact: &Polynomial,
    ) -> Option<(Polynomial, i128)> {
        let ((factor, _), (weight, rest)) = (polynomial.factor_out(atom), fact.factor_out(atom));
        let range = |it: &Polynomial| self.prover.range(it);
        if weight.as_constant() == Some(side) {
            let bound = rest.times(-side)?;
            let is_valid = !factor.has(atom) || side < 0 || range(&bound).low >= 0;
            return Some((polynomial.substitute(atom, &bound).filter(|_| is_valid)?, 1));
        }
        if weight.has(atom) || factor.has(atom) {
            return None;
        }
        if let Some(multiple) = factor.divide(&weight) {
            return (range(&multiple).low >= 0)
                .then_some((polynomial.sub(&multiple.mul(fact)?)?, 1));
        }
        let scale = weight
            .times(side)?
            .as_constant()
            .filter(|&it| it > 0 && is_sure)?;
        Some((
            polynomial
                .times(scale)?
                .add_times(-side, &factor.mul(fact)?)?,
            scale,
        ))
    }

    /// What an atom's meaning says of it, on one side.
    fn own_bounds(
        &mut self,
        polynomial: &Polynomial,
        atom: Atom,
        side: i128,
        facts: &[Fact],
    ) -> Vec<Fact> {
        let (range, own) = (self.prover.range(&atom.into()), Polynomial::from(atom));
        let of_type = Polynomial::from(if side > 0 { range.low } else { range.high });
        let mut needs = Needs::new();
        let bounds = match (self.prover.meaning(atom).cloned(), side > 0) {
            // Where the global index has a bound, it is tighter than that of the grid.
            (Some(Meaning::Thread(axis, _)), false)
                if self.is_guarded(polynomial, atom, axis, facts) =>
            {
                Vec::new()
            }
            (Some(Meaning::Block(..)), false)
                if self.ask != Ask::Nothing
                    && facts.iter().any(|it| is_upper_bound(&it.polynomial, atom)) =>
            {
                Vec::new()
            }
            (
                Some(
                    Meaning::Block(_, count)
                    | Meaning::Thread(_, count)
                    | Meaning::Remainder(_, count),
                ),
                false,
            ) => Vec::from_iter(count.plus(-1)),
            (
                Some(
                    Meaning::Block(..)
                    | Meaning::Thread(..)
                    | Meaning::Remainder(..)
                    | Meaning::Iteration(_),
                ),
                true,
            ) => vec![of_type],
            (Some(Meaning::Unknown(_, _, limits)), false) => limits
                .into_iter()
                .chain(self.is_loose.then_some(of_type))
                .collect(),
            (Some(Meaning::Unknown(..)), true) => Vec::from_iter(self.is_loose.then_some(of_type)),
            (Some(Meaning::Quotient(dividend, divisor)), _) if divisor.is_of_launch() => {
                let bound = dividend
                    .times(side)
                    .and_then(|it| self.lower(&it, Want::Number));
                Vec::from_iter(bound.and_then(|bound| {
                    needs = bound.needs;
                    Some(self.prover.divide(&bound.value.times(side)?, &divisor)?[0].clone())
                }))
            }
            (Some(Meaning::Quotient(dividend, _)), is_lower)
                if self.is_loose && self.prover.range(&dividend).low >= 0 =>
            {
                vec![if is_lower { 0.into() } else { dividend }]
            }
            _ => Vec::new(),
        };
        let fact = |bound: Polynomial| {
            Some(Fact {
                needs: needs.clone(),
                ..Fact::certain(own.sub(&bound)?.times(side)?)
            })
        };
        bounds.into_iter().filter_map(fact).collect()
    }

    /// Whether a fact bounds the thread's position and its block's together, and the polynomial has both.
    fn is_guarded(
        &mut self,
        polynomial: &Polynomial,
        thread: Atom,
        axis: u8,
        facts: &[Fact],
    ) -> bool {
        let block = self.prover.block_position(axis).and_then(|it| it.as_atom());
        let guards = |block, fact: &Polynomial| fact.has(block) && is_upper_bound(fact, thread);
        self.ask != Ask::Nothing
            && block.is_some_and(|block| {
                polynomial.has(block) && facts.iter().any(|it| guards(block, &it.polynomial))
            })
    }

    /// The identities that have the atom: its own, and those of the divisions that facts speak of.
    /// Such a division is one by a positive number only where its fact's needs are met.
    fn identities(&mut self, atom: Atom) -> Vec<(Polynomial, Needs)> {
        let later = |polynomial: &Polynomial, needs: &Needs| {
            Vec::from_iter(
                polynomial
                    .atoms()
                    .filter(|&it| it > atom)
                    .map(|it| (it, needs.clone())),
            )
        };
        let mut divisions = vec![(atom, Needs::new())];
        divisions.extend(
            self.facts
                .iter()
                .flat_map(|fact| later(&fact.polynomial, &fact.needs)),
        );
        let (mut identities, mut next) = (Vec::new(), 0);
        while let Some((division, needs)) = divisions.get(next).cloned() {
            next += 1;
            if let Some(identity) = self.prover.identity(division)
                && identities.iter().all(|(known, _)| *known != identity)
            {
                divisions.extend(later(&identity, &needs));
                identities.push((identity, needs));
            }
        }
        identities.retain(|(identity, _)| identity.has(atom));
        identities
    }

    /// The greatest of the bounds.
    fn best(&mut self, mut found: Vec<Bound>, want: Want) -> Option<Bound> {
        if let Some(last) = found.iter().position(|it| it.is_final(want)) {
            return Some(found.swap_remove(last));
        }
        let mut shared = found.first()?.needs.clone();
        for bound in &found {
            match want {
                Want::Number => shared.extend(bound.needs.clone()),
                Want::Proof => shared.retain(|need| bound.needs.contains(need)),
            }
        }
        // One proof's needs must not stand in the way of the others.
        let mut values = Vec::new();
        for Bound { value, needs } in found {
            let own = needs
                .difference(&shared)
                .map(|need| Bound::of(need.clone()));
            values.push(
                own.fold(Bound::of(value), |all, need| self.both(all, need, want))
                    .value,
            );
        }
        // The right one is seldom the most involved.
        let launch = &mut *self.prover.launch;
        let mut values = Vec::from_iter(values.iter().flat_map(|value| launch.alternatives(value)));
        values.sort_by_cached_key(|value| (launch.cost([value]), value.clone()));
        values.dedup();
        let is_cheap = |count: &usize| *count == 1 || launch.cost(&values[..*count]) <= MOST_STEPS;
        values.truncate((1..=values.len()).take_while(is_cheap).last()?);
        let value = values.into_iter().reduce(|a, b| launch.max(&a, &b))?;
        Some(Bound {
            value,
            needs: shared,
        })
    }
}

impl Bound {
    fn of(value: Polynomial) -> Self {
        Self {
            value,
            needs: Needs::new(),
        }
    }

    /// Whether it is a proof that asks nothing likely to fail.
    fn is_final(&self, want: Want) -> bool {
        want == Want::Proof
            && self.value.as_constant().is_some()
            && self.needs.iter().all(is_about_a_type)
    }
}

/// Whether a fact bounds the atom from above, in terms of earlier ones.
fn is_upper_bound(fact: &Polynomial, atom: Atom) -> bool {
    fact.latest() == Some(atom) && fact.factor_out(atom).0.as_constant() == Some(-1)
}
