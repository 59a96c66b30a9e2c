//! Refusing what a GPU would run wrongly, or LLVM would drop in silence.

use redwave_llvm::Call;

use crate::{
    Error, Result,
    compiler::{
        analysis::calls::is_inexact_intrinsic,
        symbols::{DYNAMIC_SHARED, PLACE, demangled},
        unit::{Backend, Unit},
    },
};

/// By now every call that a GPU can make has been inlined.
pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        if let Some(reason) = function.calls().find_map(objection) {
            let kernel = kernel.name.clone();
            return Err(Error::Unsupported { kernel, reason });
        }
    }
    let undefined = (unit.module.globals().into_iter())
        .filter(|global| global.is_declaration())
        .map(|global| global.value().name())
        .find(|name| name != DYNAMIC_SHARED);
    match undefined {
        Some(name) => Err(Error::Llvm(format!("undefined symbol `{name}`"))),
        None => Ok(()),
    }
}

fn objection(call: Call<'_>) -> Option<String> {
    let (place, name) = (
        call.text(PLACE).unwrap_or_default(),
        demangled(call.callee()?),
    );
    if is_inexact_intrinsic(&name) {
        Some(format!(
            "uses `{name}`{place}, which a GPU cannot compute accurately: use `redwave_device::math::Float`"
        ))
    } else {
        (!name.starts_with("llvm."))
            .then(|| format!("calls `{name}`{place}, which is not defined for the GPU"))
    }
}
