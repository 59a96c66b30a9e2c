//! Inlining the calls that were added after optimisation.

use crate::{
    Result,
    compiler::unit::{Backend, Unit},
};

/// To LLVM, the instruction that ends a wave is assembly that returns. Stronger passes than these
/// could move a kernel's code across it.
const PASSES: &str =
    "always-inline,function(lower-expect,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

pub(crate) fn run(unit: &mut Unit, backend: &Backend) -> Result<()> {
    unit.internalise(&[]);
    Ok(unit.module.run_passes(PASSES, Some(&backend.machine))?)
}
