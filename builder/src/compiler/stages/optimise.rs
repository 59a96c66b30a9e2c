//! Running LLVM's optimiser.

use crate::{
    Result,
    compiler::{
        faults::Remedy,
        unit::{Backend, Unit},
    },
    target::Architecture,
};

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    let machine = Some(&backend.machine);
    for remedy in unit.settings.remedies().on(unit.architecture) {
        if let Remedy::Prepare(prepare) = remedy {
            unit.kernel_functions()?.into_iter().for_each(prepare);
        }
    }
    unit.module
        .run_passes("always-inline,default<O3>", machine)?;
    for remedy in unit.settings.remedies().on(unit.architecture) {
        if let Remedy::Pass(pass) = remedy {
            unit.module.run_passes(pass, machine)?;
        }
    }
    let last = match unit.architecture {
        // The `panics` stage makes cheap checks only of two-way branches.
        Architecture::Amdgcn => "function(lower-switch)",
        // A generic pointer hides a shared array's alignment, and its accesses would stay narrow.
        Architecture::Nvptx => "function(infer-address-spaces,infer-alignment)",
    };
    Ok(unit.module.run_passes(last, machine)?)
}
