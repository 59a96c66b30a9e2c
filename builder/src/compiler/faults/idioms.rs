//! Faults of the optimiser, with idioms that it knows on every target.
//!
//! Most remedies put a copy into the idiom just before the pass that looks for it. A later pass
//! removes the copy again.

use std::{cell::LazyCell, collections::HashSet};

use redwave_llvm::{BasicBlock, Function, Instruction, IntPredicate, Opcode::*, Value};

use crate::compiler::analysis::{
    calls::is_intrinsic, control_flow::Predecessors, data_flow::definition, dominators::Dominators,
};

/// Whether a copy of constant length may shift an array's elements down, so that it overlaps its source.
///
/// LLVM deletes such a copy after a `memset` of as many bytes, though its source reaches beyond those.
/// The same pass can make the `memset` from stores, and the shift from copies by way of other arrays.
pub(super) fn may_shift_elements(function: Function<'_>) -> bool {
    const MOST_COPIES: usize = 4;

    let copies = Vec::from_iter(function.instructions().filter_map(Transfer::of));
    copies.iter().any(|last| {
        let mut origins = HashSet::from([last.from]);
        (0..MOST_COPIES).any(|_| {
            let overlaps = |&(base, offset): &(_, i64)| {
                base == last.to.0 && (1..last.bytes).contains(&offset.wrapping_sub(last.to.1))
            };
            let is_shift = origins.iter().any(overlaps);
            let earlier = |&place| {
                copies
                    .iter()
                    .filter_map(move |it| it.origin(place, last.bytes))
            };
            origins = origins.iter().flat_map(earlier).collect();
            is_shift
        })
    })
}

/// A pointer, and a constant number of bytes after it.
type Place<'m> = (Value<'m>, i64);

/// A `memcpy` or a `memmove` of constant length.
struct Transfer<'m> {
    to: Place<'m>,
    from: Place<'m>,
    bytes: i64,
}

impl<'m> Transfer<'m> {
    fn of(call: Instruction<'m>) -> Option<Self> {
        let operands =
            is_intrinsic(call.value(), &["memcpy", "memmove"]).then(|| call.operands())?;
        Some(Self {
            to: place(operands[0]),
            from: place(operands[1]),
            bytes: operands[2].as_signed()?,
        })
    }

    /// Where so many bytes at a place come from, if it writes them all.
    fn origin(&self, (base, offset): Place<'m>, bytes: i64) -> Option<Place<'m>> {
        let within = offset.wrapping_sub(self.to.1);
        (base == self.to.0 && (0..=self.bytes - bytes).contains(&within))
            .then(|| (self.from.0, self.from.1.wrapping_add(within)))
    }
}

fn place(pointer: Value<'_>) -> Place<'_> {
    if let Some(sum) = pointer.as_instruction()
        && let (Some(stride), &[start, index]) = (sum.stride(), &sum.operands()[..])
        && let Some(index) = index.as_signed()
    {
        let (base, offset) = place(start);
        return (base, offset.wrapping_add(index.wrapping_mul(stride as i64)));
    }
    (pointer, 0)
}

/// LLVM merges neighbouring stores of one number's parts, even across a store that overlaps them.
pub(super) fn keep_partial_stores_apart(function: Function<'_>) {
    for store in function.instructions().filter(|it| it.opcode() == Store) {
        let part = store.operands()[0];
        if matches!(definition(part), Some((Trunc, _))) {
            store.set_operand(0, store.insert_copy_before(part));
        }
    }
}

/// A table that is indexed by a multiple of `x & -x` becomes a count of trailing zeros. Its entry for
/// zero is then cut to the width of `x`.
pub(super) fn keep_tables_of_lowest_bits(function: Function<'_>) {
    let is_negation =
        |&it: &Value<'_>| matches!(definition(it), Some((Sub, both)) if both[0].is_zero());
    for product in function.instructions().filter(|it| it.opcode() == Mul) {
        let factor = product.operands()[0];
        if matches!(definition(factor), Some((And, both)) if both.iter().any(is_negation)) {
            product.set_operand(0, product.insert_copy_before(factor));
        }
    }
}

/// A `switch` with constant results becomes a table for all of its number's values, if that fits a
/// register. The table is one short. LLVM gets numbers so narrow by shrinking 128-bit ones.
pub(super) fn widen_narrow_switches(function: Function<'_>) {
    for end in function
        .blocks()
        .into_iter()
        .filter_map(|it| it.terminator())
    {
        if end.opcode() == Switch && end.operands()[0].element_bits() < 8 {
            end.widen_switch(32);
        }
    }
}

/// A float that counts in whole steps becomes an `i32`, if a comparison seems to bound it. LLVM checks
/// neither that each iteration makes the comparison, nor which outcome ends the loop.
pub(super) fn keep_float_counters(function: Function<'_>) {
    let is_count = |count: Value<'_>| match definition(count) {
        Some((FAdd, terms)) => {
            matches!(definition(terms[0]), Some((Phi, ways)) if ways.contains(&count))
                && terms[1].as_float().is_some()
        }
        _ => false,
    };
    for test in function.instructions().filter(|it| it.opcode() == FCmp) {
        let count = test.operands()[0];
        if is_count(count) {
            test.set_operand(0, test.insert_copy_before(count));
        }
    }
}

/// A comparison in a `switch`'s default becomes one more case, which gives the phi that uses it a
/// constant. LLVM does so even if the phi takes the comparison only from its loop's second iteration on.
pub(super) fn keep_comparisons_before_loops(function: Function<'_>) {
    let is_equality = |it: Instruction<'_>| {
        matches!(
            it.int_predicate(),
            Some(IntPredicate::Eq | IntPredicate::Ne)
        ) && it.operands()[1].as_instruction().is_none()
    };
    let tests = |it: Instruction<'_>| match it.opcode() {
        Select => it.operands()[0].as_instruction().is_some_and(is_equality),
        _ => is_equality(it),
    };
    let dominators = LazyCell::new(|| Dominators::new(function, &Predecessors::new(function)));
    for phi in function.blocks().into_iter().flat_map(BasicBlock::phis) {
        for (index, (value, from)) in phi.incoming().into_iter().enumerate() {
            if let Some(test) = value.as_instruction().filter(|&it| tests(it))
                && ![from, phi.block()].contains(&test.block())
                && dominators.dominates(test.block(), phi.block())
                && dominators.dominates(phi.block(), from)
                && let Some(end) = from.terminator()
            {
                phi.set_operand(index, end.insert_copy_before(value));
            }
        }
    }
}

/// `if x < 0.0 { 0.0 } else { x as f64 }` is taken for a maximum, and rebuilt so that -0.0 counts as less.
pub(super) fn keep_casts_beside_zeros(function: Function<'_>) {
    for choice in function.instructions().filter(|it| it.opcode() == Select) {
        let operands = choice.operands();
        let Some((FCmp, compared)) = definition(operands[0]) else {
            continue;
        };
        let is_zero = |it: Value<'_>| it.as_float() == Some(0.0);
        for index in [1, 2] {
            if matches!(definition(operands[index]), Some((FPExt | FPTrunc, from)) if from[0] == compared[0])
                && compared[1].constant_elements().into_iter().any(is_zero)
            {
                // This pass would remove a plain copy first.
                choice.set_operand(index, choice.insert_costly_copy_before(operands[index]));
            }
        }
    }
}
