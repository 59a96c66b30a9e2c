//! Reading what `#[kernel]` says of each kernel.

use hsaco_loader::signature::{Parameter, Signature};
use redwave_abi::{Description, ParameterKind, symbol};
use redwave_llvm::Module;

use crate::{Error, Result};

/// The kernels of `crate_name`, by name. Its dependencies' kernels are in their own bundles.
pub(super) fn read(module: &Module, crate_name: &str) -> Result<Vec<Signature>> {
    let prefix = format!("{}{crate_name}.", symbol!(description));
    let mut kernels = Vec::new();
    for global in module.globals() {
        if let Some(names) = global.value().name().strip_prefix(&prefix) {
            let signature = global
                .value()
                .pointee_bytes()
                .and_then(|bytes| decode(names, &bytes));
            kernels.push(signature.ok_or_else(|| {
                Error::mismatch(&format!("cannot read the description of `{names}`"))
            })?);
        }
    }
    kernels.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(kernels)
}

fn decode(names: &str, bytes: &[u8]) -> Option<Signature> {
    let (description, parameters) = Description::read(bytes)?;
    let mut names = names.split('.');
    let name = names.next()?;
    let block = description
        .block
        .into_iter()
        .take_while(|&size| size != 0)
        .map(|size| size.try_into().ok())
        .collect::<Option<_>>()?;
    let parameters = parameters.map(|parameter| {
        Some(Parameter::new(
            names.next()?,
            ParameterKind::from_number(parameter.kind)?,
            parameter.size.try_into().ok()?,
            parameter.align.try_into().ok()?,
        ))
    });
    Some(Signature::new(
        name,
        description.fingerprint,
        block,
        false,
        parameters.collect::<Option<_>>()?,
    ))
}
