//! Reading what `#[kernel]` says of each kernel.

use hsaco_loader::signature::{Parameter, Signature, Signatures};
use redwave_abi::{Description, ParameterKind, symbol};

use crate::{Error, Result, compiler::unit::Unit};

/// Lists the crate's kernels by name. Its dependencies' kernels are in their own bundles.
pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    let prefix = format!("{}{}.", symbol!(description), unit.crate_name);
    let kernels = &mut unit.kernels;
    for global in unit.module.globals() {
        if let Some(names) = global.value().name().strip_prefix(&prefix) {
            let decoded = global
                .value()
                .pointee_bytes()
                .and_then(|bytes| decode(names, &bytes));
            let (signature, contracts) = decoded.ok_or_else(|| {
                Error::mismatch(&format!("cannot read the description of `{names}`"))
            })?;
            (unit.contracted).extend(contracts.then(|| signature.name.clone()));
            kernels.push(signature);
        }
    }
    kernels.sort_by(|left, right| left.name.cmp(&right.name));
    if let Some(trial) = &unit.settings.trial {
        kernels.retain(|kernel| kernel.name == trial.kernel);
    }
    Ok(Signatures::new(kernels.clone(), Vec::new()).validate()?)
}

/// The signature, and whether the kernel asks for contraction.
fn decode(names: &str, bytes: &[u8]) -> Option<(Signature, bool)> {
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
    let signature = Signature::new(
        name,
        description.fingerprint,
        block,
        false,
        parameters.collect::<Option<_>>()?,
    );
    Some((signature, description.contract != 0))
}
