//! Dropping the quieting of NaNs that `ir/min-max.ll` added, where it is not needed.
//!
//! It costs an instruction, and keeps two `min`s or `max`es from becoming one. Their own results
//! are quiet already, and some processors' instructions ignore any kind of NaN.

use crate::{
    Result,
    compiler::{
        analysis::calls::is_intrinsic,
        unit::{Backend, Unit},
    },
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let ignores_any_nan = backend.target.isa().is_some_and(|isa| isa.minimum_number);
    for call in unit
        .kernel_functions()?
        .into_iter()
        .flat_map(|kernel| kernel.calls())
    {
        if is_intrinsic(call.instruction().value(), &["canonicalize"]) {
            let operand = call.arguments()[0];
            if ignores_any_nan || is_intrinsic(operand, &["minimumnum", "maximumnum"]) {
                call.instruction().replace_with(operand);
            }
        }
    }
    Ok(())
}
