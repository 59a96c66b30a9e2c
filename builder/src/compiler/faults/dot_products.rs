//! The faults with `v_dot4`.
//!
//! LLVM makes a dot product of bytes from a chain of products. It takes a factor to be a byte unless
//! it can show a second one, and each link of the chain to be an addition. Instruction selection makes
//! such chains of its own, so no kernel is safe.
//!
//! LLVM looks for them only if the processor has both the signed and the unsigned instruction. So each
//! kernel goes without one of the two, and the builder's own stage finds the true dot products.

use redwave_llvm::{Function, Opcode::*};

const UNSIGNED: &str = "llvm.amdgcn.udot4";
const SIGNED: &str = "llvm.amdgcn.sdot4";

/// Whether `function` has dot products of unsigned bytes, and no others.
pub(super) fn are_all_unsigned(function: Function<'_>) -> bool {
    let has = |name| function.calls().any(|it| it.is_to(name));
    has(UNSIGNED) && !has(SIGNED)
}

/// Makes each dot product of unsigned bytes from signed ones. A byte is 128 more than the signed byte
/// with its top bit flipped.
pub(super) fn expand_unsigned(function: Function<'_>) {
    for call in Vec::from_iter(function.calls().filter(|it| it.is_to(UNSIGNED))) {
        let (at, [a, b, sum, saturates]) = (call.instruction().before(), &call.arguments()[..])
        else {
            continue;
        };
        let dot = |a, b, sum| at.intrinsic(SIGNED, &[], &[a, b, sum, *saturates]);
        let [a, b] = [*a, *b].map(|word| at.with(Xor, word, 0x8080_8080));
        let ones = a.constant_like(0x0101_0101);
        // The sum of (a + 128)(b + 128) over four bytes is that of ab, plus 128 (Σa + Σb + 512).
        let bytes = dot(b, ones, dot(a, ones, a.constant_like(512)));
        let rest = at.binary(Add, *sum, at.with(Shl, bytes, 7));
        call.instruction().replace_with(dot(a, b, rest));
    }
}
