//! Taking out of loops the checks that depend on data, and so were not proved.
//!
//! A check in a loop stops it from being unrolled, and keeps each load waiting for the last. So the
//! loop gets a copy that keeps its checks, and runs itself without them when that is safe.
//!
//! - An index that rises evenly is tested once, for the last iteration, before the loop.
//! - A loop that only reads may also [defer](super::deferral) its other checks until it ends.
//!
//! If a test fails, the copy runs from the start. So a panic is just what it would have been.

use std::collections::{HashMap, HashSet};

use hsaco_loader::signature::Site;
use redwave_llvm::{
    BasicBlock, Before, Function, Instruction, IntPredicate, Module, Opcode::*, Value,
};

use super::{Work, deferral::Deferral};
use crate::{
    compiler::{
        analysis::{
            conditions::{Branch, Condition, Relation, Sign, all_of, comparison, conjuncts},
            control_flow::{Predecessors, live_blocks, natural_loops},
            dominators::Dominators,
            effects::{is_hint, is_speculatable},
        },
        blocks::Copies,
    },
    target::Architecture,
};

/// A longer loop would gain little for its second copy.
const MOST_INSTRUCTIONS: usize = 400;

/// An innermost loop that no other thread takes part in.
pub(super) struct Loop<'m> {
    pub(super) entry: BasicBlock<'m>,
    /// In an order in which the header is first, and dominators come before the rest.
    pub(super) blocks: Vec<BasicBlock<'m>>,
    pub(super) latch: Branch<'m>,
}

/// A check that every iteration makes.
pub(super) struct Check<'m> {
    pub(super) branch: Branch<'m>,
    pub(super) passed: BasicBlock<'m>,
    /// The conditions that are still to be tested in the loop.
    pub(super) conditions: Vec<Condition<'m>>,
}

pub(super) fn version<'m>(work: &mut Work, module: &'m Module, function: Function<'m>, _: &[Site]) {
    let predecessors = Predecessors::new(function);
    let dominators = Dominators::new(function, &predecessors);
    let loops =
        natural_loops(function, &dominators.blocks().iter().copied().collect()).unwrap_or_default();
    let live = live_blocks(function, |_| false);
    let found = dominators.blocks().iter().filter_map(|header| {
        let body = loops.get(header).filter(|body| {
            body.iter()
                .all(|it| it == header || !loops.contains_key(it))
        })?;
        let found = Loop::new(*header, body, &predecessors, &dominators)?;
        let check = |&block: &BasicBlock<'m>| {
            let branch = Branch::of(block)
                .filter(|_| dominators.dominates(block, found.latch.instruction.block()))?;
            let passed = branch.only(|it| live.contains(it))?;
            let conditions = conjuncts(branch.towards(passed));
            Some(Check {
                branch,
                passed,
                conditions,
            })
        };
        let checks = Vec::from_iter(found.blocks.iter().filter_map(check));
        (!checks.is_empty()).then_some((found, checks))
    });
    for (found, mut checks) in Vec::from_iter(found) {
        let enter = found.entry.terminator().expect("a block ends");
        let mut guard = Guard::new(&found, module, enter.before());
        let count =
            |checks: &[Check<'m>]| checks.iter().map(|it| it.conditions.len()).sum::<usize>();
        let before = count(&checks);
        for check in &mut checks {
            check.conditions.retain(|&condition| {
                guard
                    .as_mut()
                    .is_none_or(|it| it.hoist(condition).is_none())
            });
        }
        // Only NVIDIA's loops are unrolled at run time, which is what deferral is for.
        let deferral = (work.architecture == Architecture::Nvptx && guard.is_some())
            .then(|| Deferral::plan(&found, &checks, function, &work.signature))
            .flatten();
        let Some(mut conditions) = guard
            .map(|it| it.conditions)
            .filter(|_| count(&checks) < before || deferral.is_some())
        else {
            continue;
        };

        let checked = function.append_block();
        checked.append_branch(
            Copies::new(function, &found.blocks, found.entry, checked).block(found.blocks[0]),
        );
        if let Some(deferral) = deferral {
            conditions.extend(deferral.apply(&found, &mut checks, (module, function), checked));
        }
        for Check {
            branch,
            passed,
            conditions,
        } in checks
        {
            branch.set_conditions(passed, &conditions);
        }
        let is_safe = all_of(enter, &conditions).unwrap_or(module.boolean(true));
        enter.discard();
        (found.entry).append_conditional_branch(is_safe, found.blocks[0], checked);
        work.has_gained = true;
    }
}

impl<'m> Loop<'m> {
    fn new(
        header: BasicBlock<'m>,
        body: &HashSet<BasicBlock<'m>>,
        predecessors: &Predecessors<'m>,
        dominators: &Dominators<'m>,
    ) -> Option<Self> {
        let &[a, b] = predecessors.of(header) else {
            return None;
        };
        let (entry, latch) = if body.contains(&a) { (b, a) } else { (a, b) };
        let mut blocks = Vec::from_iter(body.iter().copied());
        blocks.sort_by_key(|&block| dominators.place(block));
        let found = Self {
            entry: Some(entry).filter(|it| it.successors() == [header])?,
            latch: Branch::of(latch)?,
            blocks,
        };
        // Lanes that took different copies would not meet at a barrier or a wave operation.
        let is_private = |it: Instruction<'_>| {
            it.opcode() != Fence && (it.opcode() != Call || is_speculatable(it) || is_hint(it))
        };
        (found.instructions().all(is_private) && found.instructions().count() <= MOST_INSTRUCTIONS)
            .then_some(found)
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub(super) fn has(&self, value: Value<'m>) -> bool {
        value
            .as_instruction()
            .is_some_and(|it| self.blocks.contains(&it.block()))
    }
}

/// An integer that is `first + step * k` in iteration `k`, modulo its type.
#[derive(Clone, Copy)]
struct Linear<'m> {
    first: Value<'m>,
    step: Value<'m>,
}

/// The test before a loop.
struct Guard<'l, 'm> {
    of: &'l Loop<'m>,
    at: Before<'m>,
    /// No iteration has a greater number. It is an `i64` below 2^32.
    last: Value<'m>,
    conditions: Vec<Condition<'m>>,
    known: HashMap<Value<'m>, Option<Linear<'m>>>,
}

impl<'l, 'm> Guard<'l, 'm> {
    /// `None` unless the latch counts.
    fn new(of: &'l Loop<'m>, module: &'m Module, at: Before<'m>) -> Option<Self> {
        let mut guard = Self {
            of,
            at,
            last: module.int64(0),
            conditions: Vec::new(),
            known: HashMap::new(),
        };
        let tests = conjuncts(of.latch.towards(of.blocks[0]));
        guard.last = tests
            .into_iter()
            .find_map(|test| guard.last_iteration(test))?;
        guard.known.clear();
        Some(guard)
    }

    fn last_iteration(&mut self, test: Condition<'m>) -> Option<Value<'m>> {
        let (at, (left, relation, right)) = (self.at, comparison(test)?);
        let (counter, end) = if self.of.has(right) {
            (right, left)
        } else {
            (left, right)
        };
        let Linear { first, step } = self.linear(counter, false).filter(|_| !self.of.has(end))?;
        let step = step
            .as_signed()
            .filter(|step| (1..1 << 16).contains(&step.unsigned_abs()))?;
        let end = self.frozen(end);
        match relation {
            Relation::Unequal if step.abs() == 1 => {
                let (from, to) = if step > 0 { (first, end) } else { (end, first) };
                Some(self.small(at.binary(Sub, to, from), Sign::Unsigned))
            }
            Relation::Below(sign, gap) if step > 0 && counter == left => {
                // With both ends this small, the counter cannot wrap before it has passed the end.
                let [first, end] = [first, end].map(|it| self.small(it, sign));
                let reach = at.with(Add, end, (step - gap as i64) as u64);
                self.require_below(reach, reach.constant_like(1 << 31));
                Some(at.with(
                    UDiv,
                    at.intrinsic("llvm.usub.sat", &[end], &[reach, first]),
                    step as u64,
                ))
            }
            _ => None,
        }
    }

    /// Requires that a check's condition holds in every iteration, if that can be tested here.
    fn hoist(&mut self, condition: Condition<'m>) -> Option<()> {
        let (left, relation, right) = comparison(condition)?;
        let (index, limit, gap) = match relation {
            Relation::Below(Sign::Unsigned, gap) => (left, right, gap),
            // LLVM writes a check so if the index rises by one.
            Relation::Unequal if self.of.has(right) => (right, left, 1),
            Relation::Unequal => (left, right, 1),
            _ => return None,
        };
        let index = Some(index).filter(|_| !self.of.has(limit))?;
        let is_rising = |it: &Linear<'m>| it.step.as_signed().is_none_or(|step| step >= 0);
        let (conditions, known) = (self.conditions.len(), self.known.clone());
        let Some(linear) = self.linear(index, true).filter(is_rising) else {
            self.conditions.truncate(conditions);
            self.known = known;
            return None;
        };
        let greatest = self.greatest(linear);
        let predicate = if gap == 0 {
            IntPredicate::Ule
        } else {
            IntPredicate::Ult
        };
        (self.conditions).push((
            self.at
                .compare(predicate, greatest, self.at.resize(self.frozen(limit), 64)),
            true,
        ));
        Some(())
    }

    /// The value in the last iteration, as an `i64` that has not wrapped.
    fn greatest(&mut self, Linear { first, step }: Linear<'m>) -> Value<'m> {
        let [first, step] = [first, step].map(|it| self.small(it, Sign::Unsigned));
        self.at
            .binary(Add, first, self.at.binary(Mul, step, self.last))
    }

    /// The value as an `i64`, which is required to be from 0 to below 2^32.
    fn small(&mut self, value: Value<'m>, sign: Sign) -> Value<'m> {
        let wide = self.at.resize_as(value, 64, sign == Sign::Signed);
        self.require_below(wide, wide.constant_like(1 << 32));
        wide
    }

    /// A value from before the loop. LLVM may have moved it above the check that keeps it from being poison.
    fn frozen(&self, value: Value<'m>) -> Value<'m> {
        if value.as_integer().is_some() {
            value
        } else {
            self.at.freeze(value)
        }
    }

    fn require_below(&mut self, value: Value<'m>, limit: Value<'m>) {
        (self.conditions).push((self.at.compare(IntPredicate::Ult, value, limit), true));
    }

    /// An extension is linear only while its operand does not wrap, which takes the last iteration to test.
    fn linear(&mut self, value: Value<'m>, may_extend: bool) -> Option<Linear<'m>> {
        value
            .integer_bits()
            .filter(|bits| matches!(bits, 32 | 64))?;
        let Some(instruction) = value.as_instruction().filter(|_| self.of.has(value)) else {
            return Some(Linear {
                first: self.frozen(value),
                step: value.constant_like(0),
            });
        };
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let linear = self.derive(instruction, may_extend);
        self.known.insert(value, linear);
        linear
    }

    fn derive(&mut self, instruction: Instruction<'m>, may_extend: bool) -> Option<Linear<'m>> {
        let (at, of, value) = (self.at, self.of, instruction.value());
        let mut linear = |value| self.linear(value, may_extend);
        let each = |it: Linear<'m>, map: &dyn Fn(Value<'m>) -> Value<'m>| Linear {
            first: map(it.first),
            step: map(it.step),
        };
        match (instruction.opcode(), &instruction.operands()[..]) {
            (opcode, &[a, b]) if instruction.is_sum() || opcode == Sub => {
                let (a, b, opcode) = (
                    linear(a)?,
                    linear(b)?,
                    if opcode == Sub { Sub } else { Add },
                );
                Some(Linear {
                    first: at.binary(opcode, a.first, b.first),
                    step: at.binary(opcode, a.step, b.step),
                })
            }
            (Mul, &[a, b] | &[b, a]) if !of.has(b) => {
                let factor = linear(b)?.first;
                Some(each(linear(a)?, &|it| at.binary(Mul, it, factor)))
            }
            (Shl, &[a, b]) if b.as_integer().is_some() => {
                Some(each(linear(a)?, &|it| at.binary(Shl, it, b)))
            }
            (Trunc, &[a]) => Some(each(linear(a)?, &|it| at.resize(it, 32))),
            (opcode @ (ZExt | SExt), &[a]) if may_extend => {
                let narrow =
                    linear(a).filter(|it| it.step.as_signed().is_none_or(|step| step >= 0))?;
                let greatest = self.greatest(narrow);
                self.require_below(
                    greatest,
                    greatest.constant_like(if opcode == ZExt { 1 << 32 } else { 1 << 31 }),
                );
                Some(each(narrow, &|it| at.resize(it, 64)))
            }
            (Phi, _) if instruction.block() == of.blocks[0] => {
                let incoming = instruction.incoming();
                let from = |is_entry: bool| {
                    Some(incoming.iter().find(|it| (it.1 == of.entry) == is_entry)?.0)
                };
                let [base, step] = from(false)?
                    .as_instruction()
                    .filter(|it| it.is_sum())?
                    .operands()
                    .try_into()
                    .ok()?;
                let first = from(true).filter(|_| base == value && !of.has(step))?;
                Some(Linear {
                    first: self.frozen(first),
                    step: self.frozen(step),
                })
            }
            _ => None,
        }
    }
}
