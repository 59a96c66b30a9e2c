//! Faults of the optimiser, with idioms that it knows on every target.
//!
//! Most remedies put a copy into the idiom just before the pass that looks for it. A later pass
//! removes the copy again.

use std::collections::HashSet;

use redwave_llvm::{Function, Instruction, Opcode::*, Value};

use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, sources},
};

/// Whether a copy of constant length may shift an array's elements down.
///
/// LLVM deletes such a copy after a `memset` of as many bytes, though its source reaches beyond those.
/// The same pass can make the `memset` from stores, and the shift from two copies.
pub(super) fn may_shift_elements(function: Function<'_>) -> bool {
    let is_copy = |it: &Instruction<'_>| is_intrinsic(it.value(), &["memcpy", "memmove"]);
    let copies = Vec::from_iter(
        function
            .instructions()
            .filter(is_copy)
            .map(Instruction::operands),
    );
    let targets = HashSet::<_>::from_iter(copies.iter().map(|copy| copy[0]));
    let is_constant = |it: &Value<'_>| it.as_integer().is_some();
    let is_offset = |it: Instruction<'_>| {
        it.opcode() == GetElementPtr && it.operands()[1..].iter().all(is_constant)
    };
    copies
        .iter()
        .filter(|copy| is_constant(&copy[2]))
        .any(|copy| {
            (sources(copy[1], is_offset).iter())
                .any(|base| *base != copy[1] && targets.contains(base))
        })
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
