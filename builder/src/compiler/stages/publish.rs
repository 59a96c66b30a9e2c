//! Giving each kernel's function the kernel's own name, by which the host finds it.

use crate::{
    Error, Result,
    compiler::unit::{Backend, Unit},
};

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    let module = &unit.module;
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        let variable = module.global(&kernel.name);
        if variable.is_some_and(|it| it.is_exported()) {
            return Err(Error::Unsupported {
                kernel: kernel.name.clone(),
                reason: "has the name of a `no_mangle` static: rename one of them".to_owned(),
            });
        }
        let namesake = (variable.map(|it| it.value()))
            .or_else(|| Some(module.function(&kernel.name)?.value()));
        if let Some(namesake) = namesake {
            namesake.set_name(&format!("{}.internal", kernel.name));
        }
        function.value().set_name(&kernel.name);
    }
    Ok(())
}
