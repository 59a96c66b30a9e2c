//! An estimate of the values that LLVM's AMD back end takes to differ between a wave's lanes, and
//! so keeps in vector registers. It is for kernels whose primitives have been inlined.

use redwave_llvm::{AddressSpace, BasicBlock, Function, Instruction, Opcode};

use crate::compiler::analysis::{
    calls::is_intrinsic,
    divergence::{Divergence, Solver, Uniform},
};

const UNIFORM_INTRINSICS: &[&str] = &[
    "amdgcn.ballot",
    "amdgcn.dispatch",
    "amdgcn.implicitarg",
    "amdgcn.kernarg",
    "amdgcn.readfirstlane",
    "amdgcn.readlane",
    "amdgcn.workgroup.id",
];

pub(crate) fn divergence(kernel: Function<'_>) -> Divergence<'_> {
    Solver::new(kernel.instructions().map(|it| (it, uniformity(it)))).solve(|solver, terminator| {
        if let [then, otherwise] = terminator.block().successors()[..]
            && let Some(join) = join_of_if(then, otherwise)
        {
            solver.add(join.phis().collect());
        }
    })
}

/// Whether each lane's result follows from its own operands.
pub(crate) fn is_arithmetic(instruction: Instruction<'_>) -> bool {
    match instruction.as_call() {
        Some(call) => !call.is_assembly() && !is_intrinsic(instruction.value(), &["amdgcn"]),
        None => instruction.opcode().is_pure(),
    }
}

fn uniformity(instruction: Instruction<'_>) -> Uniform {
    let may_be_private = || {
        let space = instruction.operands()[0].address_space();
        matches!(space, Some(AddressSpace::GENERIC | AddressSpace::PRIVATE))
    };
    match instruction.opcode() {
        Opcode::Call if is_intrinsic(instruction.value(), UNIFORM_INTRINSICS) => Uniform::Always,
        Opcode::Call if !is_arithmetic(instruction) => Uniform::Never,
        Opcode::Load if may_be_private() => Uniform::Never,
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => Uniform::Never,
        _ => Uniform::WithOperands,
    }
}

/// Where the two sides of a plain `if` meet again.
fn join_of_if<'m>(then: BasicBlock<'m>, otherwise: BasicBlock<'m>) -> Option<BasicBlock<'m>> {
    let path = |side: BasicBlock<'m>| match side.successors()[..] {
        [next] => [side, next],
        _ => [side; 2],
    };
    path(then)
        .into_iter()
        .find(|it| path(otherwise).contains(it))
}
