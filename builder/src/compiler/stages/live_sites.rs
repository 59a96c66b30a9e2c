//! Keeping only the sites that optimisation has left in a kernel.

use std::collections::{BTreeSet, HashMap, HashSet};

use hsaco_loader::signature::VARIANT_SUFFIX;
use redwave_abi::SiteKind;

use crate::{
    Result,
    compiler::unit::{Backend, Unit},
};

pub(crate) fn run(unit: &mut Unit, _: &Backend) -> Result<()> {
    // A site is in the code as its id, a constant.
    let ids: HashSet<u64> = unit.sites.iter().map(|site| site.id).collect();
    let mut live: HashMap<String, BTreeSet<u64>> = HashMap::new();
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        let operands = function.instructions().flat_map(|it| it.operands());
        let constants = operands.filter_map(|operand| operand.as_integer());
        live.insert(
            kernel.name.clone(),
            constants.filter(|id| ids.contains(id)).collect(),
        );
    }
    // Removing the id also drops a site's duplicates.
    let mut anywhere: HashSet<u64> = live.values().flatten().copied().collect();
    unit.sites.retain(|site| anywhere.remove(&site.id));
    for kernel in &mut unit.kernels {
        kernel.prints = (unit.sites.iter())
            .any(|site| site.kind == SiteKind::Print && site.kernel == kernel.name);
        if let Some(variant) = &mut kernel.variant {
            let own = live.remove(&format!("{}{VARIANT_SUFFIX}", kernel.name));
            variant.sites = own.into_iter().flatten().collect();
        }
    }
    Ok(())
}
