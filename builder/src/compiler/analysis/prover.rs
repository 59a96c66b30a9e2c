//! Proving inequalities about a kernel's integers, given preconditions on its launch.
//!
//! No compiler can prove `a[y * k + i]` in bounds, since that depends on the arguments. But it can
//! prove it in bounds *if* `a.len() >= height * k`, and the launcher can test that. This finds such
//! preconditions.
//!
//! | File | Does |
//! |---|---|
//! | [`polynomial`], [`range`] | The arithmetic |
//! | [`launch`], [`atoms`] | The variables: those that the launcher knows, and the others |
//! | [`inputs`], [`values`] | Read the IR as polynomials |
//! | [`facts`], [`loops`] | Collect what branches and loops say of them |
//! | [`search`] | Reduces an inequality to one about the launch |
//!
//! A reading or a fact may itself rest on preconditions, its [`Needs`]. They are required only once
//! a rewrite relies on them. LLVM's flags, such as `nuw`, are not used: they make a value poison
//! where they fail, and that says nothing of its operands.

mod atoms;
mod facts;
mod inputs;
mod launch;
mod loops;
mod polynomial;
mod range;
mod search;
mod values;

use std::collections::{BTreeSet, HashMap, HashSet};

use hsaco_loader::signature::{ArgumentSlot, Signature};
use redwave_llvm::{BasicBlock, Function, Value};

use self::{
    atoms::Meaning,
    facts::{Contents, Scope},
    range::Range,
};
pub(crate) use self::{
    inputs::{COUNT_LIMIT, OFFSET_WINDOW},
    launch::{Ask, Definition, Launch},
    polynomial::{Atom, Polynomial},
    values::intrinsic_name,
};
use super::{
    conditions::{Condition, Relation, Sign, comparison, conjuncts},
    control_flow::{Loops, Predecessors, live_blocks, natural_loops},
    dominators::Dominators,
};

/// The preconditions that a conclusion rests on: polynomials of the launch that must not be negative.
type Needs = BTreeSet<Polynomial>;

/// The steps of work that a kernel gets for each of its instructions, so that the time is linear.
const FUEL_PER_INSTRUCTION: usize = 200;
/// What the preconditions may cost. Each step takes every launch a few nanoseconds.
const MOST_STEPS: usize = 300;

/// Answers questions about one function, as it was when the prover was made.
pub(crate) struct Prover<'l, 'm> {
    launch: &'l mut Launch,
    signature: &'l Signature,
    slots: HashMap<Value<'m>, ArgumentSlot>,
    predecessors: Predecessors<'m>,
    dominators: Dominators<'m>,
    loops: Loops<'m>,
    live: HashSet<BasicBlock<'m>>,
    /// The place of each block and instruction, in an order in which dominators come first.
    positions: HashMap<Value<'m>, u32>,

    atoms: Vec<(Meaning<'m>, Range)>,
    by_meaning: HashMap<Meaning<'m>, Atom>,
    scopes: Vec<Contents<'m>>,
    block_scopes: HashMap<BasicBlock<'m>, Scope>,
    /// The conditions that are known to hold at the end of a block, and so add no fact.
    proved: HashSet<(BasicBlock<'m>, Condition<'m>)>,
    /// What the work in hand rests on so far.
    needs: Needs,
    depth: u32,
    fuel: usize,
}

impl<'l, 'm> Prover<'l, 'm> {
    /// `None` if the function has a cycle with several entries.
    pub(crate) fn new(
        function: Function<'m>,
        signature: &'l Signature,
        launch: &'l mut Launch,
    ) -> Option<Self> {
        let predecessors = Predecessors::new(function);
        let dominators = Dominators::new(function, &predecessors);
        let loops = natural_loops(function, &dominators.blocks().iter().copied().collect())?;
        let values = dominators.blocks().iter().flat_map(|block| {
            let instructions = block.instructions().into_iter().map(|it| it.value());
            [block.value()].into_iter().chain(instructions)
        });
        let positions: HashMap<_, _> = values.zip(inputs::FIRST_POSITION..).collect();
        Some(Self {
            launch,
            signature,
            slots: function
                .parameters()
                .into_iter()
                .zip(signature.arguments())
                .collect(),
            predecessors,
            dominators,
            loops,
            live: live_blocks(function, |_| false),
            fuel: (positions.len() + 100) * FUEL_PER_INSTRUCTION,
            positions,
            atoms: Vec::new(),
            by_meaning: HashMap::new(),
            scopes: Vec::new(),
            block_scopes: HashMap::new(),
            proved: HashSet::new(),
            needs: Needs::new(),
            depth: 0,
        })
    }

    /// The blocks that can be reached, each after those that dominate it. Ask about them in this order.
    pub(crate) fn blocks(&self) -> Vec<BasicBlock<'m>> {
        self.dominators.blocks().to_vec()
    }

    /// Whether a thread in this block may still end without a panic.
    pub(crate) fn is_live(&self, block: &BasicBlock<'m>) -> bool {
        self.live.contains(block)
    }

    /// Runs `ask`, and if it gives an answer, requires of the launch all that the answer rests on.
    pub(crate) fn relying<T>(
        &mut self,
        purpose: &str,
        ask: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (answer, mut needs) = self.tracked(ask);
        needs.retain(|need| !self.launch.implies(need));
        let known = self
            .launch
            .preconditions()
            .iter()
            .map(|(condition, _)| condition);
        let is_affordable = needs.is_empty() || self.launch.cost(known.chain(&needs)) <= MOST_STEPS;
        let answer = answer.filter(|_| is_affordable)?;
        needs
            .iter()
            .for_each(|need| self.launch.require(need, purpose));
        Some(answer)
    }

    /// Those parts of a condition at the end of `block` that could not be proved.
    pub(crate) fn unproved(
        &mut self,
        condition: Condition<'m>,
        block: BasicBlock<'m>,
        purpose: &str,
    ) -> Vec<Condition<'m>> {
        let (mut scope, mut unproved) = (self.scope_of(block), Vec::new());
        for part in conjuncts(condition) {
            if self
                .relying(purpose, |this| {
                    this.decide(part, scope, Ask::OfSmallLaunch, 0)
                })
                .is_some()
            {
                self.proved.insert((block, part));
            } else {
                // A later part matters only where this one holds.
                scope = self.new_scope(Some(scope));
                self.assume(part, scope, true);
                unproved.push(part);
            }
        }
        unproved
    }

    /// Proves that all of `values`, wherever `block` has them, are the extension of their low 32 bits
    /// with this sign, and at most `most`.
    pub(crate) fn fit(
        &mut self,
        values: &[Value<'m>],
        (sign, most): (Sign, i128),
        block: BasicBlock<'m>,
        may_ask_sign: bool,
    ) -> Option<()> {
        let scope = self.scope_of(block);
        let of_sign = if may_ask_sign || sign == Sign::Signed {
            Ask::OfLargeLaunch
        } else {
            Ask::Nothing
        };
        self.attempt(|this| {
            for &value in values {
                let polynomial = this.modular(value, sign, scope)?;
                this.prove(&polynomial.taken_from(most)?, scope, Ask::OfLargeLaunch)?;
                this.prove(&polynomial.plus(-sign.limits(32).0)?, scope, of_sign)?;
            }
            Some(())
        })
    }

    /// Proves that a float is a NaN, or of a magnitude below 2^31.
    pub(crate) fn float_fits(&mut self, value: Value<'m>, block: BasicBlock<'m>) -> Option<()> {
        let scope = self.scope_of(block);
        // So few roundings cannot double a number.
        let magnitude = self.magnitude(value, scope, 8)?;
        self.prove(&magnitude.taken_from(1 << 30)?, scope, Ask::OfLargeLaunch)
    }

    /// The unsigned number that `value` is in `block`, if the launcher can work it out.
    pub(crate) fn of_launch(
        &mut self,
        value: Value<'m>,
        sign: Sign,
        block: BasicBlock<'m>,
    ) -> Option<Polynomial> {
        let scope = self.scope_of(block);
        self.exact(value, sign, scope)
            .filter(Polynomial::is_of_launch)
    }

    /// The bytes or the number by which `value` grows from one thread of the grid to the next, and
    /// what it is in the first, less `base`, if that is a constant.
    pub(crate) fn per_thread(
        &mut self,
        value: Value<'m>,
        base: Option<Value<'m>>,
        block: BasicBlock<'m>,
    ) -> Option<(i128, Option<i128>)> {
        let scope = self.scope_of(block);
        let mut polynomial = self.modular(value, Sign::Unsigned, scope)?;
        if let Some(base) = base {
            polynomial = polynomial.sub(&self.modular(base, Sign::Unsigned, scope)?)?;
        }
        let thread = self.thread_position(0)?;
        let index = thread.add_times(self.signature.block[0].into(), &self.block_position(0)?)?;
        let stride = polynomial.factor_out(thread.as_atom()?).0.as_constant()?;
        let first = polynomial
            .add_times(-stride, &index)
            .filter(Polynomial::is_of_launch)?;
        Some((stride, first.as_constant()))
    }

    /// The number that `value` is, which the grid is to have at least as many threads as.
    pub(crate) fn covered(
        &mut self,
        value: Value<'m>,
        block: BasicBlock<'m>,
    ) -> Option<Polynomial> {
        let (end, scope) = (
            self.of_launch(value, Sign::Unsigned, block)?,
            self.scope_of(block),
        );
        let threads = self.grid_size(0)?.times(self.signature.block[0].into())?;
        self.prove(&threads.sub(&end)?, scope, Ask::OfSmallLaunch)
            .map(|()| end)
    }

    /// Proves a condition.
    fn decide(
        &mut self,
        condition: Condition<'m>,
        scope: Scope,
        ask: Ask,
        depth: u32,
    ) -> Option<()> {
        let (value, wanted) = condition;
        if let Some(constant) = value.as_integer() {
            return (constant == u64::from(wanted)).then_some(());
        }
        if let Some((left, relation, right)) = comparison(condition) {
            return self.attempt(|this| this.decide_comparison(left, relation, right, scope, ask));
        }
        let instruction = value.as_instruction().filter(|_| depth < 3)?;
        if instruction.extracted_field() == Some(1) && !wanted {
            let (opcode, sign, [a, b]) = values::overflowing(instruction.operands()[0])?;
            let result = values::apply(
                opcode,
                &self.exact(a, sign, scope)?,
                &self.exact(b, sign, scope)?,
            )?;
            return self
                .is_within(&result, sign.limits(a.integer_bits()?), scope, ask)
                .then_some(());
        }
        let parts = conjuncts(condition);
        if parts != [condition] {
            return self.attempt(|this| {
                parts
                    .into_iter()
                    .try_for_each(|it| this.decide(it, scope, ask, depth + 1))
            });
        }
        // It holds if any part of its opposite fails.
        let parts = Some(conjuncts((value, !wanted))).filter(|parts| parts.len() > 1)?;
        let mut attempts = [Ask::Nothing, ask]
            .into_iter()
            .flat_map(|ask| parts.iter().map(move |part| (part, ask)));
        attempts.find_map(|(&(part, holds), ask)| {
            self.attempt(|this| this.decide((part, !holds), scope, ask, depth + 1))
        })
    }

    fn decide_comparison(
        &mut self,
        left: Value<'m>,
        relation: Relation,
        right: Value<'m>,
        scope: Scope,
        ask: Ask,
    ) -> Option<()> {
        let mut gap = |sign| {
            self.exact(right, sign, scope)?
                .sub(&self.exact(left, sign, scope)?)
        };
        let goals = match relation {
            Relation::Below(sign, least) => vec![gap(sign)?.plus(-least)?],
            Relation::Equal => {
                let gap = gap(Sign::Unsigned)?;
                vec![gap.times(-1)?, gap]
            }
            Relation::Unequal => {
                let is_negative = right.as_signed().is_some_and(|it| it < 0);
                let gap = gap(if is_negative {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                })?;
                let sides = [gap.times(-1)?.plus(-1)?, gap.plus(-1)?];
                if gap.is_of_launch() {
                    vec![self.launch.max(&sides[0], &sides[1])]
                } else {
                    let mut attempts = [Ask::Nothing, ask]
                        .into_iter()
                        .flat_map(|ask| sides.iter().map(move |it| (it, ask)));
                    return attempts.find_map(|(side, ask)| self.prove(side, scope, ask));
                }
            }
        };
        goals
            .into_iter()
            .try_for_each(|goal| self.prove(&goal, scope, ask))
    }

    /// Runs `work`, and gives what it rests on apart from the work in hand.
    fn tracked<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Needs) {
        let outer = std::mem::take(&mut self.needs);
        let result = work(self);
        (result, std::mem::replace(&mut self.needs, outer))
    }

    /// Runs `work`, and forgets its needs if it fails.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (result, needs) = self.tracked(work);
        result.inspect(|_| self.needs.extend(needs))
    }

    fn spend(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(())
    }

    /// Where a value is made. A parameter or a constant is there before any instruction.
    fn position(&self, value: Value<'m>) -> u32 {
        self.positions.get(&value).copied().unwrap_or(1)
    }
}
