//! Reading what `#[kernel]` says of each kernel.
//!
//! It exports `__redwave_description.<crate>.<kernel>.<parameter>…`, whose `u64`s are the
//! fingerprint, the three block axes, and each parameter's kind, size and alignment.

use hsaco_loader::signature::{Parameter, ParameterKind, Signature};
use redwave_llvm::Module;

use crate::{Error, Result};

const KINDS: [ParameterKind; 9] = [
    ParameterKind::Value,
    ParameterKind::Slice,
    ParameterKind::Output,
    ParameterKind::OutputPerThread,
    ParameterKind::Atomics,
    ParameterKind::View2d,
    ParameterKind::Output2d,
    ParameterKind::Shared,
    ParameterKind::DynamicShared,
];

/// The kernels of `crate_name`, by name. Its dependencies' kernels are in their own bundles.
pub(super) fn read(module: &Module, crate_name: &str) -> Result<Vec<Signature>> {
    let prefix = format!("__redwave_description.{crate_name}.");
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
    let words: Vec<u64> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word))
        .collect();
    let (&[fingerprint, x, y, z], parameters) = words.split_first_chunk()?;
    let mut names = names.split('.');
    let name = names.next()?;
    let block = [x, y, z]
        .into_iter()
        .take_while(|&size| size != 0)
        .map(|size| size.try_into().ok())
        .collect::<Option<_>>()?;
    let parameters = parameters.as_chunks().0.iter().map(|&[kind, size, align]| {
        Some(Parameter::new(
            names.next()?,
            *KINDS.get(usize::try_from(kind).ok()?)?,
            size.try_into().ok()?,
            align.try_into().ok()?,
        ))
    });
    Some(Signature::new(
        name,
        fingerprint,
        block,
        false,
        parameters.collect::<Option<_>>()?,
    ))
}
