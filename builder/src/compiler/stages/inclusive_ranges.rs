//! Making a loop over `a..=b` count as one over `a..b` does.
//!
//! So that it cannot overflow, `core` stops the counter at the last value and sets a flag. LLVM then
//! cannot tell how often the loop runs, and does not unroll it. But the loop goes round again only
//! where the counter did move, so there it can move without a test.

use std::collections::HashMap;

use redwave_llvm::{Before, Function, Opcode::*, Value};

use crate::{
    Result,
    compiler::{
        analysis::{
            conditions::{Branch, Condition, Relation, Sign, comparison, conjuncts},
            control_flow::back_edges,
        },
        unit::Unit,
    },
};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    unit.kernel_functions()?.into_iter().for_each(rewrite);
    Ok(())
}

/// A loop's counter, and its next value if it moves by `step`.
#[derive(Clone, Copy)]
struct Move<'m> {
    counter: Value<'m>,
    step: i64,
    moved: Value<'m>,
    /// The condition on which it moves, which the loop must also meet to go round again.
    condition: Condition<'m>,
}

fn rewrite(function: Function<'_>) {
    let edges = back_edges(function);
    for latch in function.blocks() {
        let Some(branch) = Branch::of(latch) else {
            continue;
        };
        let Some(header) = branch.only(|&to| edges.contains(&(latch, to))) else {
            continue;
        };
        let (at, conditions) = (
            branch.instruction.before(),
            conjuncts(branch.towards(header)),
        );
        // The flag, and the comparison with the end.
        if conditions.len() > 2 {
            continue;
        }
        let mut moves = HashMap::new();
        for phi in header.instructions() {
            for (index, (next, from)) in phi.incoming().into_iter().enumerate() {
                if from == latch
                    && let Some(found) = Move::of(at, phi.value(), next, &conditions)
                {
                    phi.set_operand(index, found.moved);
                    moves.insert(next, found);
                }
            }
        }
        if !moves.is_empty() {
            let conditions = conditions
                .into_iter()
                .filter_map(|it| after_moves(at, it, &moves));
            branch.set_conditions(header, &Vec::from_iter(conditions));
        }
    }
}

impl<'m> Move<'m> {
    /// `None` unless `next` is `counter`, moved by one where one of `conditions` holds.
    fn of(
        at: Before<'m>,
        counter: Value<'m>,
        next: Value<'m>,
        conditions: &[Condition<'m>],
    ) -> Option<Self> {
        let instruction = next.as_instruction()?;
        let holding = |value: Value<'m>| conditions.iter().copied().find(|it| it.0 == value);
        let (step, condition) = match (instruction.opcode(), &instruction.operands()[..]) {
            (Select, &[chooser, then, otherwise]) => {
                let condition = holding(chooser)?;
                let sum = if condition.1 { then } else { otherwise }
                    .as_instruction()
                    .filter(|it| it.opcode() == Add)?;
                let [base, step] = sum.operands().try_into().ok()?;
                (
                    step.as_signed()
                        .filter(|step| base == counter && matches!(step, 1 | -1))?,
                    condition,
                )
            }
            (Add, &[a, b]) if (a == counter || b == counter) && counter.integer_bits()? <= 64 => {
                let extension = if a == counter { b } else { a }.as_instruction()?;
                let step = [(ZExt, 1), (SExt, -1)]
                    .into_iter()
                    .find(|it| it.0 == extension.opcode())?
                    .1;
                (step, holding(extension.operands()[0]).filter(|it| it.1)?)
            }
            _ => return None,
        };
        let moved = at.with(Add, counter, step as u64);
        Some(Self {
            counter,
            step,
            moved,
            condition,
        })
    }

    /// Whether its condition keeps the counter short of an end, so that `low <= high` after the move.
    fn implies(self, low: Value<'m>, sign: Sign, high: Value<'m>) -> bool {
        let after = |value| {
            if value == self.counter {
                self.moved
            } else {
                value
            }
        };
        matches!(comparison(self.condition), Some((a, Relation::Below(read, 1), b))
            if read == sign && (after(a), after(b)) == (low, high) && self.counter == if self.step > 0 { a } else { b })
    }
}

/// The condition with the counters as they are once moved, or `None` if it then always holds.
fn after_moves<'m>(
    at: Before<'m>,
    condition: Condition<'m>,
    moves: &HashMap<Value<'m>, Move<'m>>,
) -> Option<Condition<'m>> {
    let test = condition
        .0
        .as_instruction()
        .filter(|it| it.opcode() == ICmp);
    let (Some(test), false) = (test, moves.values().any(|it| it.condition == condition)) else {
        return Some(condition);
    };
    // A new comparison has no flag that would make it poison where the counter did not move.
    let [a, b] = [0, 1].map(|side| test.operands()[side]);
    let Some((found, predicate)) = (moves.get(&a).or(moves.get(&b))).zip(test.int_predicate())
    else {
        return Some(condition);
    };
    let [a, b] = [a, b].map(|it| moves.get(&it).map_or(it, |it| it.moved));
    let condition = (at.compare(predicate, a, b), condition.1);
    let is_implied = matches!(comparison(condition), Some((low, Relation::Below(sign, 0), high)) if found.implies(low, sign, high));
    (!is_implied).then_some(condition)
}
