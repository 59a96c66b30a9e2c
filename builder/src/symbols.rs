//! The symbols of kernels.
//!
//! A kernel may have any name, even `memcmp` or that of a primitive. So its function has a symbol
//! that no Rust identifier can have, until nothing is left that could call it by mistake.

use hsaco_loader::signature::Signature;
use redwave_llvm::{Function, Module};

use crate::{Error, Result};

const PREFIX: &str = "__redwave_kernel.";

/// The symbol of the kernel's function until [`publish`].
pub(crate) fn of(kernel: &Signature) -> String {
    format!("{PREFIX}{}", kernel.name)
}

pub(crate) fn is_among(kernels: &[Signature], symbol: &str) -> bool {
    (symbol.strip_prefix(PREFIX)).is_some_and(|name| kernels.iter().any(|it| it.name == name))
}

pub(crate) fn function<'m>(module: &'m Module, kernel: &Signature) -> Option<Function<'m>> {
    module.function(&of(kernel))
}

/// The name of the kernel whose function this is.
pub(crate) fn kernel_name(function: Function<'_>) -> String {
    let symbol = function.name();
    symbol.strip_prefix(PREFIX).unwrap_or(&symbol).to_owned()
}

/// Gives each kernel's function the kernel's own name.
pub(crate) fn publish(module: &Module, kernels: &[Signature]) -> Result<()> {
    for kernel in kernels {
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
        if let Some(function) = function(module, kernel) {
            function.value().set_name(&kernel.name);
        }
    }
    Ok(())
}
