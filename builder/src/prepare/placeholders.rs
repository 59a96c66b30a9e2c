//! The calls of `redwave-device` whose results depend on the kernel that they end up in.

use hsaco_loader::signature::{Signature, Site};
use redwave_abi::symbol;
use redwave_llvm::Module;

use super::sites;
use crate::{Error, Result, symbols};

pub(super) const SITE: &str = symbol!(site);

/// Replaces each such call that has been inlined into a kernel, and returns the sites among them.
pub(crate) fn resolve(module: &Module, kernels: &[Signature]) -> Result<Vec<Site>> {
    let mut found = Vec::new();
    for kernel in kernels {
        let missing = || Error::mismatch(&format!("cannot specialise `{}`", kernel.name));
        let function = symbols::function(module, kernel).ok_or_else(missing)?;
        let axes = if kernel.block.is_empty() {
            3
        } else {
            kernel.block.len() as u32
        };
        for call in function.calls() {
            let value = match call.callee().map(|callee| callee.name()).as_deref() {
                Some(symbol!(control)) => call
                    .instruction()
                    .insert_address_space_cast_before(function.parameter(0).ok_or_else(missing)?),
                Some(symbol!(primitive grid_axes)) => module.int32(axes),
                Some(symbol!(primitive declared_block_size)) => {
                    let axis = call
                        .arguments()
                        .first()
                        .and_then(|axis| axis.as_integer())
                        .ok_or_else(missing)?;
                    module.int32(
                        kernel
                            .block
                            .get(axis as usize)
                            .copied()
                            .unwrap_or((!kernel.block.is_empty()).into()),
                    )
                }
                Some(SITE) => {
                    let site = sites::read(&kernel.name, &call.arguments()).ok_or_else(missing)?;
                    module.int64(found.push_mut(site).id)
                }
                _ => continue,
            };
            call.instruction().replace_with(value);
        }
    }
    Ok(found)
}
