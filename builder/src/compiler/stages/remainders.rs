//! Making `%` of floats exact on NVIDIA, whose back end computes it from a rounded quotient.

use redwave_abi::symbol;
use redwave_llvm::Opcode;

use crate::{
    Error, Result,
    compiler::{
        symbols,
        unit::{Backend, Unit},
    },
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    if unit.architecture != Architecture::Nvptx {
        return Ok(());
    }
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        for remainder in function
            .instructions()
            .filter(|it| it.opcode() == Opcode::FRem)
        {
            let exact = match remainder.value().float_bits() {
                Some(32) => symbol!(remainder_f32),
                Some(64) => symbol!(remainder_f64),
                _ => {
                    return Err(Error::Unsupported {
                        kernel: kernel.name.clone(),
                        reason: "takes a remainder of floats other than `f32` and `f64`".to_owned(),
                    });
                }
            };
            let exact = symbols::function(&unit.module, exact)?;
            let call = remainder.insert_call_before(exact, &remainder.operands());
            remainder.replace_with(call.instruction().value());
        }
    }
    Ok(())
}
