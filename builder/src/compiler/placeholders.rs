//! The calls of `redwave-device` whose results depend on the kernel that they end up in.
//!
//! Wherever one may have been inlined into a kernel, a stage resolves them.

mod site;

use hsaco_loader::signature::{Signature, kernel_name};
use redwave_abi::symbol;

use super::{symbols, unit::Unit};
use crate::{Error, Result};

/// Replaces each such call that is in a kernel, and adds the sites among them to the unit.
pub(super) fn resolve(unit: &mut Unit) -> Result<()> {
    let module = &unit.module;
    for kernel in &unit.kernels {
        let missing = || Error::mismatch(&format!("cannot specialise `{}`", kernel.name));
        let function = symbols::function(module, &symbols::of(kernel))?;
        for call in function.calls() {
            let value = match call.callee().map(|callee| callee.name()).as_deref() {
                Some(symbol!(control)) => call
                    .instruction()
                    .insert_address_space_cast_before(function.parameter(0).ok_or_else(missing)?),
                Some(symbol!(primitive grid_axes)) => module.int32(grid_axes(kernel)),
                Some(symbol!(primitive declared_block_size)) => {
                    let axis = call.arguments().first().and_then(|axis| axis.as_integer());
                    module.int32(declared_block_size(kernel, axis.ok_or_else(missing)?))
                }
                Some(symbol!(site)) => {
                    let site = site::read(kernel_name(&kernel.name), call).ok_or_else(missing)?;
                    module.int64(unit.sites.push_mut(site).id)
                }
                _ => continue,
            };
            call.instruction().replace_with(value);
        }
    }
    Ok(())
}

fn grid_axes(kernel: &Signature) -> u32 {
    match kernel.block.len() {
        0 => 3,
        axes => axes as u32,
    }
}

/// It is 0 if the kernel declares no size, and 1 along an axis that its declaration leaves out.
fn declared_block_size(kernel: &Signature, axis: u64) -> u32 {
    match kernel.block.get(axis as usize) {
        Some(&size) => size,
        None if kernel.block.is_empty() => 0,
        None => 1,
    }
}
