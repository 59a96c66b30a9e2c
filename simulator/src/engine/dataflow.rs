//! The registers that each instruction reads and writes, and what becomes of each load's value.

use super::isa::{
    Action, Address, Class, Control, Detail, Direction, Instruction, MemoryOp, Op, Sgpr, Usage,
};

/// How many instructions after a load are searched for its uses.
const WINDOW: usize = 48;

/// A register of either file: the scalar slots, then the vector rows.
pub(super) type Register = usize;
pub(super) const FIRST_ROW: Register = 256;

/// One instruction.
pub(super) struct Step {
    pub(super) reads: Box<[Register]>,
    pub(super) writes: Box<[Register]>,
    pub(super) load: Load,
}

/// What the code around a load says about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// A loop that stores nothing repeats it at one address, so it was atomic or volatile.
    pub(super) polls: bool,
    /// It fetches the first guess of a compare-and-swap loop.
    pub(super) guesses: bool,
    /// Its value is used only on a condition, so the compiler may have moved it out of an `if`.
    pub(super) guarded: bool,
    /// Its last word is never used, so the compiler may have added that.
    pub(super) widened: bool,
}

pub(super) fn analyse(instructions: &[Instruction], details: &[Detail]) -> Vec<Step> {
    let step = |op: &Op| {
        let Usage { reads, writes } = Usage::of(op);
        let [reads, writes] = [reads, writes].map(|registers| {
            let scalars = registers.scalar.into_iter().map(|slot| slot.0.into());
            let rows = registers.vector.into_iter();
            scalars
                .chain(rows.map(|row| FIRST_ROW + row.row()))
                .collect()
        });
        Step {
            reads,
            writes,
            load: Load::default(),
        }
    };
    let mut steps: Vec<Step> = instructions.iter().map(|it| step(&it.op)).collect();
    for pc in 0..steps.len() {
        let listing = Listing {
            instructions,
            details,
            steps: &steps,
        };
        if listing.direction(pc) == Some(Direction::Read) {
            steps[pc].load = Load {
                polls: listing.polls(pc) || listing.precedes_poll(pc),
                guesses: listing.guesses(pc),
                guarded: listing.guarded(pc),
                widened: listing.widened(pc),
            };
        }
    }
    steps
}

struct Listing<'a> {
    instructions: &'a [Instruction],
    details: &'a [Detail],
    steps: &'a [Step],
}

impl Listing<'_> {
    fn op(&self, pc: usize) -> &Op {
        &self.instructions[pc].op
    }

    fn memory(&self, pc: usize) -> Option<&MemoryOp> {
        match self.op(pc) {
            Op::Memory(op) => Some(op),
            _ => None,
        }
    }

    fn direction(&self, pc: usize) -> Option<Direction> {
        match self.op(pc) {
            Op::ScalarLoad(_) => Some(Direction::Read),
            _ => self.memory(pc).map(|op| op.action.direction()),
        }
    }

    /// The next few instructions of the same function.
    fn after(&self, pc: usize) -> impl Iterator<Item = usize> {
        let ahead = (pc + 1..self.steps.len()).take(WINDOW);
        ahead.take_while(|&next| {
            !matches!(self.op(next), Op::Control(Control::Call { .. }))
                && !self.details[next].text.starts_with("s_code_end")
        })
    }

    fn polls(&self, pc: usize) -> bool {
        let body = self.after(pc).find_map(|end| match *self.op(end) {
            Op::Branch { target, .. } if target as usize <= pc => Some(target as usize..end),
            _ => None,
        });
        let Some(body) = body.filter(|body| body.len() <= WINDOW) else {
            return false;
        };
        body.into_iter().all(|other| {
            let Step { reads, writes, .. } = &self.steps[other];
            let moves_address = writes.iter().any(|it| self.steps[pc].reads.contains(it));
            (!moves_address || reads.is_empty() && self.direction(other).is_none())
                && self.direction(other).is_none_or(|it| it == Direction::Read)
                && !matches!(self.op(other), Op::Control(Control::Barrier { .. }))
        })
    }

    /// The compiler may copy a loop's first poll to just before the loop.
    fn precedes_poll(&self, pc: usize) -> bool {
        let next = self.after(pc).find(|&next| self.direction(next).is_some());
        next.is_some_and(|next| self.is_like(pc, next) && self.polls(next))
    }

    fn guesses(&self, pc: usize) -> bool {
        let next = self.after(pc).find(|&next| self.memory(next).is_some());
        next.is_some_and(|next| {
            let swaps = |op: &MemoryOp| match op.action {
                Action::Atomic { operation, .. } => operation.names[0].starts_with("cmpswap"),
                _ => false,
            };
            self.memory(next).is_some_and(swaps) && self.is_like(pc, next)
        })
    }

    /// Whether two accesses have one size and one kind of address.
    fn is_like(&self, first: usize, second: usize) -> bool {
        let shape = |pc| {
            let op = self.memory(pc)?;
            Some((op.bytes, matches!(op.address, Address::Shared { .. })))
        };
        shape(first).is_some() && shape(first) == shape(second)
    }

    fn guarded(&self, pc: usize) -> bool {
        let (mut derived, mut used) = (self.steps[pc].writes.to_vec(), false);
        for next in self.after(pc) {
            let (Step { reads, writes, .. }, op) = (&self.steps[next], self.op(next));
            if reads.iter().any(|register| derived.contains(register)) {
                let text = &self.details[next].text;
                if text.contains("cndmask") || text.contains("cselect") {
                    return true;
                }
                // A comparison's mask may be combined with the condition.
                let is_mask = self.details[next].class == Class::ScalarAlu;
                if is_mask && text.starts_with("s_and_b") {
                    return true;
                }
                derived.extend(writes);
                used = true;
            } else {
                derived.retain(|register| !writes.contains(register));
            }
            if matches!(op, Op::Branch { .. } | Op::End) || writes.contains(&Sgpr::EXEC.0.into()) {
                break;
            }
        }
        !used
    }

    fn widened(&self, pc: usize) -> bool {
        let [_, _, .., last] = *self.steps[pc].writes else {
            return false;
        };
        let (mut pending, mut seen) = (vec![pc + 1], Vec::new());
        while let Some(next) = pending.pop() {
            if seen.contains(&next) {
                continue;
            }
            let Step { reads, writes, .. } = &self.steps[next];
            if reads.contains(&last) || seen.len() == 4 * WINDOW {
                return false;
            }
            seen.push(next);
            match *self.op(next) {
                _ if writes.contains(&last) => {}
                Op::End => {}
                Op::Control(Control::Call { .. }) => return false,
                Op::Branch { target, .. } => pending.extend([target as usize, next + 1]),
                _ => pending.push(next + 1),
            }
        }
        true
    }
}
