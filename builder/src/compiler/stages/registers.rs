//! Deciding what an AMD kernel keeps in registers.

use redwave_llvm::Attribute;

use crate::{
    Result,
    compiler::unit::{Backend, Unit},
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    if unit.architecture != Architecture::Amdgcn {
        return Ok(());
    }
    let (module, machine) = (&mut unit.module, Some(&backend.machine));
    // This finds which hidden arguments and input registers each kernel can do without.
    module.run_passes("amdgpu-attributor", machine)?;

    // The remedies must see the code that moving a private array into registers makes. So that is
    // done here, and the back end is told to move no more.
    module.run_passes("function(amdgpu-promote-alloca-to-vector)", machine)?;
    for function in module
        .functions()
        .into_iter()
        .filter(|it| !it.is_declaration())
    {
        function.add(Attribute::Text(
            "amdgpu-promote-alloca-to-vector-max-regs",
            "0",
        ));
    }
    Ok(())
}
