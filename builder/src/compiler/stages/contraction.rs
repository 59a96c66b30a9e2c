//! Letting `a * b + c` round once, in the kernels that ask for that.

use std::path::Path;

use redwave_llvm::{Frame, Instruction, Opcode::*};

use crate::{Result, compiler::unit::Unit};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        if unit.options[&kernel.name].contracts {
            function
                .instructions()
                .filter(|&it| may_contract(it))
                .for_each(Instruction::allow_contraction);
        }
    }
    Ok(())
}

/// The math functions' error bounds rest on each of their roundings, so they are left alone. So is
/// an operation that has lost its line, and could be one of theirs.
fn may_contract(instruction: Instruction<'_>) -> bool {
    let is_math = |frame: &Frame| {
        frame.crate_name == "redwave_device"
            && Path::new(&frame.file)
                .parent()
                .is_some_and(|it| it.ends_with("math"))
    };
    matches!(instruction.opcode(), FAdd | FSub | FMul) && {
        let frames = instruction.frames();
        frames.first().is_some_and(|it| it.line > 0) && !frames.iter().any(is_math)
    }
}
