//! The fault with a loop's counter that steps over its bound and wraps.
//!
//! When NVIDIA's driver unrolls a loop, it counts the rounds as if the counter could not wrap. So
//! `while i >= 2 { i = i.wrapping_sub(5) }` ends after one round for an `i` of 3.

use redwave_llvm::{Function, Instruction, IntPredicate::*, Opcode::*, Value};

use crate::{Target, compiler::analysis::data_flow::definition};

/// Keeps the driver from unrolling each loop whose counter may do so.
pub(super) fn keep_rolled(function: Function<'_>, _: &Target) {
    for phi in function.instructions().filter(|it| it.opcode() == Phi) {
        for (next, latch) in phi.incoming() {
            let step = match definition(next) {
                Some((Add, terms)) if terms[0] == phi.value() => terms[1].as_signed(),
                _ => None,
            };
            // A step of 1 meets its bound before it wraps.
            let Some(step) = step.filter(|step| step.unsigned_abs() > 1) else {
                continue;
            };
            let is_at_risk = |counter: Value<'_>| {
                (counter.users().into_iter()).any(|test| may_be_passed(test, counter, next, step))
            };
            if is_at_risk(phi.value()) || is_at_risk(next) {
                latch
                    .terminator()
                    .into_iter()
                    .for_each(Instruction::forbid_unrolling);
            }
        }
    }
}

/// Whether `test` compares the counter with a bound that is less than a step from where it wraps.
fn may_be_passed<'m>(
    test: Instruction<'m>,
    counter: Value<'m>,
    next: Value<'m>,
    step: i64,
) -> bool {
    let is_signed = match test.int_predicate() {
        Some(Slt | Sle | Sgt | Sge) => true,
        Some(Ult | Ule | Ugt | Uge) => false,
        _ => return false,
    };
    let (operands, bits) = (test.operands(), counter.element_bits());
    let bound = operands[usize::from(operands[0] == counter)];
    let cannot_wrap = next.as_instruction().is_some_and(|it| {
        if is_signed {
            it.is_add_nsw()
        } else {
            it.is_add_nuw()
        }
    });
    let is_far = match (bound.as_signed(), is_signed || step > 0) {
        (Some(bound), true) => {
            (bound >= 0 || is_signed)
                && u128::from(bound.unsigned_abs()) + u128::from(step.unsigned_abs())
                    < 1 << (bits.min(64) - 1)
        }
        (Some(bound), false) => bound.cast_unsigned() >= step.unsigned_abs(),
        (None, _) => false,
    };
    !cannot_wrap && !is_far
}
