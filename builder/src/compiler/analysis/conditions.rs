//! Taking a branch's condition apart.

use redwave_llvm::{BasicBlock, Instruction, IntPredicate, Opcode, Value};

/// An `i1`, and the value that it has or is wanted to have.
pub(crate) type Condition<'m> = (Value<'m>, bool);

/// A branch with two different successors.
#[derive(Clone, Copy)]
pub(crate) struct Branch<'m> {
    pub(crate) instruction: Instruction<'m>,
    /// Where it goes if the condition is true, and if it is false.
    pub(crate) targets: [BasicBlock<'m>; 2],
}

impl<'m> Branch<'m> {
    pub(crate) fn of(block: BasicBlock<'m>) -> Option<Self> {
        let instruction = block.terminator().filter(|it| it.opcode() == Opcode::Br)?;
        let targets: [_; 2] = block.successors().try_into().ok()?;
        (targets[0] != targets[1]).then_some(Self {
            instruction,
            targets,
        })
    }

    /// The condition on which it goes to `target`.
    pub(crate) fn towards(self, target: BasicBlock<'m>) -> Condition<'m> {
        (self.instruction.operands()[0], target == self.targets[0])
    }

    /// Its successor that is not `target`.
    pub(crate) fn other_than(self, target: BasicBlock<'m>) -> BasicBlock<'m> {
        self.targets[usize::from(target == self.targets[0])]
    }

    /// The one successor that `accepts` picks, unless it picks both or neither.
    pub(crate) fn only(self, accepts: impl Fn(&BasicBlock<'m>) -> bool) -> Option<BasicBlock<'m>> {
        let [then, otherwise] = self.targets.each_ref().map(accepts);
        (then != otherwise).then_some(self.targets[usize::from(otherwise)])
    }

    /// Makes it go to `target` just when all of `conditions` hold.
    pub(crate) fn set_conditions(self, target: BasicBlock<'m>, conditions: &[Condition<'m>]) {
        let ((old, side), at) = (self.towards(target), self.instruction.before());
        let all = all_of(self.instruction, conditions).unwrap_or(old.constant_like(1));
        (self.instruction).set_operand(0, at.with(Opcode::Xor, all, u64::from(!side)));
    }
}

/// Inserts, before `place`, whether all the conditions hold. As with `&&`, one may be poison if an
/// earlier one fails.
pub(crate) fn all_of<'m>(
    place: Instruction<'m>,
    conditions: &[Condition<'m>],
) -> Option<Value<'m>> {
    let at = place.before();
    let values =
        (conditions.iter()).map(|&(value, wanted)| at.with(Opcode::Xor, value, u64::from(!wanted)));
    values.reduce(|all, next| at.select(all, next, next.constant_like(0)))
}

/// Conditions that all hold just when this one does, in the order of `&&`.
pub(crate) fn conjuncts(condition: Condition<'_>) -> Vec<Condition<'_>> {
    /// A tree whose parts are shared could otherwise have exponentially many leaves.
    const MOST: usize = 32;
    let (mut pending, mut found) = (vec![condition], Vec::new());
    while let Some(condition) = pending.pop() {
        match parts(condition).filter(|_| pending.len() + found.len() < MOST) {
            Some(parts) => pending.extend(parts.into_iter().rev()),
            None => found.push(condition),
        }
    }
    found
}

fn parts((value, wanted): Condition<'_>) -> Option<Vec<Condition<'_>>> {
    let instruction = value.as_instruction()?;
    let is_unwanted = |arm: Value<'_>| arm.as_integer() == Some(u64::from(!wanted));
    Some(
        match (instruction.opcode(), &instruction.operands()[..], wanted) {
            (Opcode::And, &[a, b], true) | (Opcode::Or, &[a, b], false) => {
                vec![(a, wanted), (b, wanted)]
            }
            (Opcode::Xor, &[a, b], _) if b.as_integer() == Some(1) => vec![(a, !wanted)],
            (Opcode::Select, &[a, b, c], _) if is_unwanted(c) => vec![(a, true), (b, wanted)],
            (Opcode::Select, &[a, b, c], _) if is_unwanted(b) => vec![(a, false), (c, wanted)],
            _ => return None,
        },
    )
}

/// How an integer's bits are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    /// The least and the greatest number of so many bits.
    pub(crate) fn limits(self, bits: u32) -> (i128, i128) {
        match self {
            Self::Unsigned => (0, (1 << bits) - 1),
            Self::Signed => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        }
    }
}

/// What an `icmp` says of its left operand and its right.
#[derive(Clone, Copy)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    /// The left is less by at least this much: 1 for `<`, and 0 for `<=`.
    Below(Sign, i128),
}

/// The condition as a comparison of two integers or pointers.
pub(crate) fn comparison(
    (value, wanted): Condition<'_>,
) -> Option<(Value<'_>, Relation, Value<'_>)> {
    use {IntPredicate::*, Sign::*};
    let instruction = value.as_instruction()?;
    let predicate = instruction.int_predicate()?;
    let [a, b] = instruction.operands().try_into().ok()?;
    let (low, sign, gap, high) = match predicate {
        Eq | Ne if (predicate == Eq) == wanted => return Some((a, Relation::Equal, b)),
        Eq | Ne => return Some((a, Relation::Unequal, b)),
        Ult => (a, Unsigned, 1, b),
        Ule => (a, Unsigned, 0, b),
        Ugt => (b, Unsigned, 1, a),
        Uge => (b, Unsigned, 0, a),
        Slt => (a, Signed, 1, b),
        Sle => (a, Signed, 0, b),
        Sgt => (b, Signed, 1, a),
        Sge => (b, Signed, 0, a),
    };
    Some(if wanted {
        (low, Relation::Below(sign, gap), high)
    } else {
        (high, Relation::Below(sign, 1 - gap), low)
    })
}
