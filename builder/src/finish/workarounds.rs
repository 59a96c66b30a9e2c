//! Keeping LLVM 22's back ends away from the patterns that they miscompile.
//!
//! Most rules say whether an operand may complete such a pattern, and err towards yes. Empty
//! assembly then hides that operand from instruction selection. It adds no instruction, but it
//! prevents fusing and keeps the value off the scalar unit, so the rules leave ordinary code alone.
//! The others look at a whole kernel, and [`apply`] calls them by name.
//!
//! Each fault is shown by a function in `tests/differential/template/miscompiled.rs`, or by a kernel
//! in `tests/conformance/src/miscompiled.rs`.

mod arithmetic;
mod bits;
mod branches;
mod dot_products;
mod fences;
mod floats;
mod indices;
mod lanes;
mod medians;
mod uniformity;

use std::collections::HashSet;

use redwave_llvm::{Attribute, Function, Instruction, Module, Operation, Value};

use crate::Target;

/// One operand of an instruction.
struct Use<'a, 'm> {
    user: Instruction<'m>,
    operands: &'a [Value<'m>],
    index: usize,
}

type Rule = fn(&Use<'_, '_>) -> bool;

const AMD_RULES: &[Rule] = &[
    arithmetic::divides_narrow_values,
    arithmetic::carries_out_of_a_sum,
    arithmetic::is_absolute_difference,
    bits::ors_a_word_of_ones,
    bits::moves_sign_bytes,
    floats::is_zero_minuend,
    floats::is_nan_beside_a_root,
    floats::is_constant_that_was_compared,
    floats::caps_a_fraction,
    lanes::is_moved_into_a_wrong_instruction,
    medians::is_part_of_a_median,
    uniformity::is_masked_thread_index,
];
const PTX_RULES: &[Rule] = &[
    arithmetic::extends_a_shift_into_the_sign,
    floats::is_nan_beside_a_root,
];

/// Runs before [`apply`] on AMD, which must see the phis that it makes of private arrays.
pub(super) const PREPARE: &str = "function(amdgpu-promote-alloca-to-vector)";

pub(super) fn apply(module: &Module, target: &Target) {
    let (rules, registers) = match target {
        Target::Amd(_) => (AMD_RULES, "v"),
        Target::Ptx => (PTX_RULES, "r"),
    };
    for function in (module.functions().into_iter()).filter(|it| !it.is_declaration()) {
        // All are found first, so that no rule has to see through another's copies.
        let mut found = Vec::new();
        for user in function.instructions() {
            let operands = &user.operands();
            let applies = |&index: &usize| {
                let candidate = Use {
                    user,
                    operands,
                    index,
                };
                operands[index].lane_bits() > 0 && rules.iter().any(|rule| rule(&candidate))
            };
            found.extend(
                (0..operands.len())
                    .filter(applies)
                    .map(|index| (user, index)),
            );
        }
        if *target != Target::Ptx {
            disable_instructions(function, target);
            uniformity::pin_values_that_leave_loops(function);
        }
        for (user, index) in found {
            let hidden = user.insert_opaque_copy_before(user.operands()[index], registers);
            user.set_operand(index, hidden);
        }
        indices::hide_narrow_arithmetic(function);
        if *target != Target::Ptx {
            branches::pin_values(function);
            fences::keep_waits(function, target);
            // The arrays that `PREPARE` left are to stay.
            function.add(Attribute::Text(
                "amdgpu-promote-alloca-to-vector-max-regs",
                "0",
            ));
        }
    }
}

/// Takes from `function` the instructions that LLVM may choose wrongly for it.
fn disable_instructions(function: Function<'_>, target: &Target) {
    // A function's features replace the target's.
    let mut features = format!("{},{}", target.features(), bits::DISABLE_BITOP3);
    if dot_products::may_be_mistaken(function) {
        features = format!("{features},{}", dot_products::DISABLE);
    }
    function.add(Attribute::Text(
        "target-features",
        features.trim_start_matches(','),
    ));
}

impl<'m> Use<'_, 'm> {
    fn value(&self) -> Value<'m> {
        self.operands[self.index]
    }

    fn is_in(&self, operation: Operation) -> bool {
        self.user.operation() == Some(operation)
    }
}

/// The operation that makes `value`, and its operands.
fn definition(value: Value<'_>) -> Option<(Operation, Vec<Value<'_>>)> {
    let instruction = value.as_instruction()?;
    Some((instruction.operation()?, instruction.operands()))
}

/// Whether `value` is the result of one of these intrinsics, such as `sqrt`.
pub(super) fn is_intrinsic(value: Value<'_>, names: &[&str]) -> bool {
    let callee = value
        .as_instruction()
        .and_then(|instruction| instruction.as_call()?.callee());
    callee.is_some_and(|callee| {
        let symbol = callee.name();
        let rest = symbol.strip_prefix("llvm.").unwrap_or_default();
        (names.iter()).any(|name| {
            rest.strip_prefix(name)
                .is_some_and(|it| it.starts_with('.'))
        })
    })
}

/// `value`, and all that it is made from by way of the instructions that `through` accepts.
fn sources<'m>(value: Value<'m>, through: impl Fn(Instruction<'m>) -> bool) -> HashSet<Value<'m>> {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value)
            && let Some(instruction) = value.as_instruction().filter(|&it| through(it))
        {
            pending.extend(instruction.operands());
        }
    }
    seen
}

/// Whether an instruction only puts values into vectors, or takes them out.
fn moves_lanes(instruction: Instruction<'_>) -> bool {
    matches!(
        instruction.operation(),
        Some(Operation::Insert | Operation::Move)
    )
}
