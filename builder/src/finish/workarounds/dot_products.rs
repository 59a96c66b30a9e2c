//! The faults with `v_dot4`.
//!
//! LLVM makes a dot product of bytes from a chain of products. It takes a factor to be a byte unless
//! it can show a second one, as it cannot for a 12-bit field. It also takes each link of the chain
//! to be an addition, so `a * b - c` loses its sign. Only plain sums of bytes' products are safe.

use std::collections::HashMap;

use redwave_llvm::{Function, Opcode, Operation::*, Value};

use super::{definition, is_intrinsic, moves_lanes, sources};

/// The feature without which LLVM looks for no dot product.
pub(super) const DISABLE: &str = "-dot7-insts";

/// The products that a value is computed from.
#[derive(Clone, Copy, Default)]
struct Chain {
    products: u32,
    /// It is more than a sum of bytes' products and of values from elsewhere.
    doubtful: bool,
    /// It is a product itself, apart from casts.
    bare: bool,
}

/// Whether `function` has a sum that could be mistaken for a dot product.
pub(super) fn may_be_mistaken(function: Function<'_>) -> bool {
    let mut chains: HashMap<Value<'_>, Chain> = HashMap::new();
    // LLVM looks within a block, where operands come first.
    for instruction in function.instructions() {
        if matches!(instruction.opcode(), Opcode::Phi | Opcode::Load) {
            continue;
        }
        let (value, operands) = (instruction.value(), instruction.operands());
        let links = operands.iter().filter_map(|operand| chains.get(operand));
        let mut chain = links.fold(Chain::default(), |chain, link| Chain {
            products: chain.products.saturating_add(link.products),
            doubtful: chain.doubtful || link.doubtful,
            bare: chain.bare || link.bare,
        });
        let is_sum = matches!(instruction.operation(), Some(Add | Subtract | Or))
            || is_intrinsic(value, &["vector.reduce.add"]);
        match instruction.operation() {
            Some(Multiply) if !operands.iter().copied().any(is_whole) => {
                chain.doubtful = chain.products > 0 || !operands.into_iter().all(is_byte);
                chain.products = chain.products.saturating_add(value.lanes());
                chain.bare = true;
            }
            Some(Insert | Move | Truncate) => {}
            Some(ZeroExtend | SignExtend) => {
                chain.doubtful |= chain.products > 0 || operands[0].lane_bits() == 1
            }
            Some(Add) => chain.bare = false,
            None if is_sum => chain.bare = false,
            // LLVM may expand this to a sum of its own, as it does a signed division.
            _ if chain.bare => return true,
            _ => chain.doubtful = true,
        }
        if is_sum && chain.doubtful && chain.products > 1 {
            return true;
        }
        chains.insert(value, chain);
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
