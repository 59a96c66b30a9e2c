//! What running an instruction can do, apart from giving a result.

use redwave_llvm::{Instruction, Opcode::*};

use super::prover::intrinsic_name;

/// The intrinsics that only compute.
#[rustfmt::skip]
const ARITHMETIC: &[&str] = &[
    "abs", "smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "fshl", "fshr",
    "bswap", "bitreverse", "ctpop", "ctlz", "cttz", "fptoui.sat", "fptosi.sat", "fabs", "copysign", "fma",
    "sqrt", "floor", "ceil", "trunc", "roundeven", "ldexp", "canonicalize", "minnum", "maxnum",
    "minimumnum", "maximumnum",
];

/// Whether it is harmless to run with any operands. The worst that it gives is poison.
pub(crate) fn is_speculatable(instruction: Instruction<'_>) -> bool {
    match instruction.opcode() {
        UDiv | URem | SDiv | SRem => instruction.operands()[1]
            .as_signed()
            .is_some_and(|divisor| divisor > 0),
        Call => intrinsic_name(instruction.value())
            .is_some_and(|name| ARITHMETIC.contains(&name.as_str())),
        opcode => opcode.is_pure(),
    }
}

/// Whether it only tells LLVM something, so that it can be dropped.
pub(crate) fn is_hint(instruction: Instruction<'_>) -> bool {
    intrinsic_name(instruction.value())
        .is_some_and(|name| name == "assume" || name == "experimental.noalias.scope.decl")
}
