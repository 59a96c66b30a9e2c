//! The faults with `v_dot4`.
//!
//! LLVM makes a dot product of bytes from a chain of products. It takes a factor to be a byte unless
//! it can show a second one, as it cannot for a 12-bit field. It also takes each link of the chain
//! to be an addition, so `a * b - c` loses its sign. Only plain sums of bytes' products are safe.

use std::collections::HashMap;

use redwave_llvm::{Function, Opcode::*, Value};

use crate::compiler::analysis::{
    calls::is_intrinsic,
    data_flow::{definition, moves_elements, sources},
};

/// The products that a value is computed from.
#[derive(Clone, Copy, Default)]
struct Chain {
    products: u32,
    /// It is more than a sum of bytes' products and of values from elsewhere.
    is_irregular: bool,
    /// It is a product itself, apart from casts.
    is_bare: bool,
}

/// Whether `function` has a sum that could be mistaken for a dot product.
pub(super) fn may_be_mistaken(function: Function<'_>) -> bool {
    let mut chains: HashMap<Value<'_>, Chain> = HashMap::new();
    // LLVM looks within a basic block, where operands come first.
    for instruction in function.instructions() {
        if matches!(instruction.opcode(), Phi | Load) {
            continue;
        }
        let (value, operands) = (instruction.value(), instruction.operands());
        let links = operands.iter().filter_map(|operand| chains.get(operand));
        let mut chain = links.fold(Chain::default(), |chain, link| Chain {
            products: chain.products.saturating_add(link.products),
            is_irregular: chain.is_irregular || link.is_irregular,
            is_bare: chain.is_bare || link.is_bare,
        });
        let is_sum = matches!(instruction.opcode(), Add | Sub | Or)
            || is_intrinsic(value, &["vector.reduce.add"]);
        match instruction.opcode() {
            Mul if !operands.iter().copied().any(is_whole) => {
                chain.is_irregular = chain.products > 0 || !operands.into_iter().all(is_byte);
                chain.products = chain.products.saturating_add(value.elements());
                chain.is_bare = true;
            }
            InsertElement | ExtractElement | ShuffleVector | Freeze | Trunc => {}
            ZExt | SExt => {
                chain.is_irregular |= chain.products > 0 || operands[0].element_bits() == 1
            }
            Add => chain.is_bare = false,
            Call if is_sum => chain.is_bare = false,
            // LLVM may expand this to a sum of its own, as it does a signed division.
            _ if chain.is_bare => return true,
            _ => chain.is_irregular = true,
        }
        if is_sum && chain.is_irregular && chain.products > 1 {
            return true;
        }
        chains.insert(value, chain);
    }
    false
}

/// Makes each dot product of unsigned bytes from signed ones, since its instruction is switched off
/// with the mistaken ones. A byte is 128 more than the signed byte with its top bit flipped.
pub(super) fn expand_unsigned(function: Function<'_>) {
    for call in Vec::from_iter(function.calls().filter(|it| it.is_to("llvm.amdgcn.udot4"))) {
        let (at, [a, b, sum, saturates]) = (call.instruction().before(), &call.arguments()[..])
        else {
            continue;
        };
        let dot = |a, b, sum| at.intrinsic("llvm.amdgcn.sdot4", &[], &[a, b, sum, *saturates]);
        let [a, b] = [*a, *b].map(|word| at.with(Xor, word, 0x8080_8080));
        let ones = a.constant_like(0x0101_0101);
        // The sum of (a + 128)(b + 128) over four bytes is that of ab, plus 128 (Σa + Σb + 512).
        let bytes = dot(b, ones, dot(a, ones, a.constant_like(512)));
        let rest = at.binary(Add, *sum, at.with(Shl, bytes, 7));
        call.instruction().replace_with(dot(a, b, rest));
    }
}

/// Whether every element of `factor` is one byte of some value.
fn is_byte(factor: Value<'_>) -> bool {
    let is_byte = |value: Value<'_>| {
        let is = |constant: Value<'_>, expected: u32| {
            let elements = constant.constant_elements();
            let matches = |element: &Value<'_>| element.as_integer() == Some(expected.into());
            !elements.is_empty() && elements.iter().all(matches)
        };
        match definition(value) {
            _ if value.element_bits() == 8 => true,
            Some((InsertElement | ExtractElement | ShuffleVector | Freeze, _)) => true,
            Some((ZExt | SExt, from)) => from[0].element_bits() == 8,
            Some((And, operands)) => is(operands[1], 0xff),
            Some((LShr | AShr, operands)) => is(operands[1], value.element_bits().wrapping_sub(8)),
            // Such as an element's index. LLVM takes no constant for a byte.
            _ => !value.constant_elements().is_empty(),
        }
    };
    sources(factor, moves_elements).into_iter().all(is_byte)
}

/// Whether `factor` is plainly not made of bytes of other values, as in an index's arithmetic.
fn is_whole(factor: Value<'_>) -> bool {
    factor.elements() == 1
        && matches!(factor.element_bits(), 16 | 32 | 64)
        && match definition(factor) {
            Some((Add | Sub | Mul, _)) => true,
            Some((ZExt | SExt | Trunc, from)) => is_whole(from[0]),
            _ => (factor.as_instruction()).is_none_or(|it| matches!(it.opcode(), Phi | Load)),
        }
}
