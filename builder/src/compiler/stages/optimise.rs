//! Running LLVM's optimiser.

use crate::{
    Result,
    compiler::unit::{Backend, Unit},
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let machine = Some(&backend.machine);
    unit.module
        .run_passes("always-inline,default<O3>", machine)?;
    let last = match unit.architecture {
        // The `panics` stage makes cheap checks only of two-way branches.
        Architecture::Amdgcn => "function(lower-switch)",
        // A generic pointer hides a shared array's alignment, and its accesses would stay narrow.
        // The statics get their address space first, or LLVM would infer none for pointers into them.
        Architecture::Nvptx => "generic-to-nvvm,function(infer-address-spaces,infer-alignment)",
    };
    Ok(unit.module.run_passes(last, machine)?)
}
