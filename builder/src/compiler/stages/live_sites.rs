//! Keeping only the sites that optimisation has left in a kernel.

use std::collections::HashSet;

use redwave_abi::SiteKind;

use crate::{
    Result,
    compiler::{
        placeholders,
        unit::{Backend, Unit},
    },
};

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    // Optimisation may have turned a call through a pointer into a body with placeholders in it.
    placeholders::resolve(unit)?;

    // A site is in the code as its id, a constant.
    let mut constants: HashSet<u64> = (unit.kernel_functions()?.into_iter())
        .flat_map(|kernel| kernel.instructions())
        .flat_map(|instruction| instruction.operands())
        .filter_map(|operand| operand.as_integer())
        .collect();
    // Removing the id also drops a site's duplicates.
    unit.sites.retain(|site| constants.remove(&site.id));
    for kernel in &mut unit.kernels {
        kernel.prints = (unit.sites.iter())
            .any(|site| site.kind == SiteKind::Print && site.kernel == kernel.name);
    }
    Ok(())
}
