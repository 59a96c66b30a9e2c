//! The values that are the same for every thread of a block, for the whole launch.
//!
//! This holds even for threads that are in different iterations of a loop, so it rules out every
//! phi, and every load but that of an argument. It is for kernels whose primitives have been inlined.

use redwave_llvm::{AddressSpace, Function, Instruction, Opcode};

use crate::compiler::analysis::divergence::{Divergence, Solver, Uniform};

/// The intrinsics, by the start of their names, whose results are invariant if their arguments are.
const INTRINSICS: [&str; 8] = [
    "llvm.amdgcn.implicitarg.ptr",
    "llvm.amdgcn.workgroup.id",
    "llvm.nvvm.read.ptx.sreg.ctaid",
    "llvm.nvvm.read.ptx.sreg.nctaid",
    "llvm.nvvm.read.ptx.sreg.ntid",
    "llvm.umax",
    "llvm.umin",
    "llvm.usub.sat",
];

/// The values that are not proved invariant.
pub(crate) fn divergence(kernel: Function<'_>) -> Divergence<'_> {
    // With no phi left uniform, a branch cannot make anything more differ.
    Solver::new(kernel.instructions().map(|it| (it, uniformity(it)))).solve(|_, _| {})
}

fn uniformity(instruction: Instruction<'_>) -> Uniform {
    let follows_operands = match instruction.opcode() {
        Opcode::Load => instruction.operands()[0].address_space() == Some(AddressSpace::CONSTANT),
        Opcode::Call => {
            (instruction.as_call().and_then(|call| call.callee())).is_some_and(|callee| {
                let symbol = callee.name();
                INTRINSICS.iter().any(|name| symbol.starts_with(name))
            })
        }
        opcode => opcode.is_pure(),
    };
    if follows_operands {
        Uniform::WithOperands
    } else {
        Uniform::Never
    }
}
