//! The fault with `v_dot4`.
//!
//! A sum of products becomes a dot product of bytes unless LLVM can show that a factor has a second
//! byte. It therefore also takes 12-bit fields, for one, to be bytes.

use std::collections::HashMap;

use redwave_llvm::{Function, Opcode, Operation::*, Value};

use super::{definition, moves_lanes, sources};

/// The feature without which LLVM looks for no dot product.
pub(super) const DISABLE: &str = "-dot7-insts";

/// The products in a sum.
#[derive(Clone, Copy, Default)]
struct Products {
    count: u32,
    any_doubtful: bool,
}

/// Whether `function` has a sum of several products, one of which could be mistaken for one of bytes.
pub(super) fn may_be_mistaken(function: Function<'_>) -> bool {
    let mut sums: HashMap<Value<'_>, Products> = HashMap::new();
    // LLVM looks within a block, where operands come first.
    for instruction in function.instructions() {
        let (value, operands) = (instruction.value(), instruction.operands());
        let products = match instruction.operation() {
            Some(Multiply) => Products {
                count: value.lanes(),
                any_doubtful: !operands.iter().copied().all(is_byte)
                    && !operands.into_iter().any(is_whole),
            },
            Some(Add | Subtract | Or | Truncate | ZeroExtend | SignExtend | Insert | Move) => {
                let terms = operands.iter().filter_map(|operand| sums.get(operand));
                terms.fold(Products::default(), |sum, term| Products {
                    count: sum.count.saturating_add(term.count),
                    any_doubtful: sum.any_doubtful || term.any_doubtful,
                })
            }
            _ => continue,
        };
        if products.count > 1 && products.any_doubtful {
            return true;
        }
        sums.insert(value, products);
    }
    false
}

fn is_byte(factor: Value<'_>) -> bool {
    let is_byte = |value: Value<'_>| {
        let is = |constant: Value<'_>, expected: u32| {
            let lanes = constant.constant_lanes();
            let matches = |lane: &Value<'_>| lane.as_integer() == Some(expected.into());
            !lanes.is_empty() && lanes.iter().all(matches)
        };
        match definition(value) {
            _ if value.lane_bits() == 8 => true,
            Some((Insert | Move, _)) => true,
            Some((ZeroExtend | SignExtend, from)) => from[0].lane_bits() == 8,
            Some((And, operands)) => is(operands[1], 0xff),
            Some((ShiftRight | ShiftRightSigned, operands)) => {
                is(operands[1], value.lane_bits().wrapping_sub(8))
            }
            // Such as a lane's number. LLVM takes no constant for a byte.
            _ => !value.constant_lanes().is_empty(),
        }
    };
    sources(factor, moves_lanes).into_iter().all(is_byte)
}

/// Whether `factor` is plainly not made of bytes of other values, as in an index's arithmetic.
fn is_whole(factor: Value<'_>) -> bool {
    factor.lanes() == 1
        && matches!(factor.lane_bits(), 16 | 32 | 64)
        && match definition(factor) {
            Some((Add | Subtract | Multiply, _)) => true,
            Some((ZeroExtend | SignExtend | Truncate, from)) => is_whole(from[0]),
            _ => (factor.as_instruction())
                .is_none_or(|it| matches!(it.opcode(), Opcode::Phi | Opcode::Load)),
        }
}
