//! Loading for the launchers that `#[kernel]` generates.

use std::marker::PhantomData;

use hsaco_loader::signature::{self, ParameterKind};
use redwave_abi::Leaf;

use super::{Image, Module};
use crate::{Device, Error, Result};

/// A kernel, as the launcher's source has it.
#[derive(Debug)]
pub struct Signature {
    /// Its name in the image.
    pub name: &'static str,
    /// A hash of its source.
    pub fingerprint: u64,
    /// Its parameters, in order.
    pub parameters: &'static [Leaf],
}

/// The struct that `kernels!` declares.
///
/// A launch finds its kernel by name and fingerprint, and another crate may have a kernel of the same text over other
/// types. So launchers compile only for a struct that cannot hold that crate's module.
///
/// # Safety
/// The struct's own `module` method must give what [`load`] made of its crate's image.
#[diagnostic::on_unimplemented(
    message = "`{Self}` was not declared by `redwave_device::kernels!()`"
)]
pub unsafe trait Launchers {
    /// Named by each launcher.
    const DECLARED: () = ();
}

/// The loaded instance `K` of a template.
pub struct Instance<K> {
    module: Module,
    signature: &'static Signature,
    /// Invariant, since a subtype of `K` could be another instance.
    template: PhantomData<fn(K) -> K>,
}

impl<K> Instance<K> {
    /// # Safety
    /// `module` must have been loaded with `signature` expected, and that kernel must be `K`.
    pub unsafe fn new(module: &Module, signature: &'static Signature) -> Self {
        Self {
            module: module.clone(),
            signature,
            template: PhantomData,
        }
    }

    /// The module that has it.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What its launcher must pass.
    pub fn signature(&self) -> &'static Signature {
        self.signature
    }
}

/// Selects, validates and loads `image`, which must have each `expected` kernel with the same signature.
///
/// # Safety
/// The image's code must be what its signature data says it is.
pub unsafe fn load(
    device: &Device,
    image: &[u8],
    expected: &[&'static Signature],
) -> Result<Module> {
    let image = Image::select(device, image)?;
    for signature in expected {
        if let Some(reason) = signature.fault(&image) {
            return Err(Error::StaleImage {
                kernel: signature.name.to_owned(),
                reason,
            });
        }
    }
    // SAFETY: by the caller's promise.
    unsafe { Module::from_image(device, image) }
}

impl Signature {
    fn fault(&self, image: &Image<'_>) -> Option<&'static str> {
        if !image.kernels.iter().any(|kernel| kernel.name == self.name) {
            return Some("is missing");
        }
        let Some(found) = image.signatures.kernel(self.name) else {
            return Some("has no signature data");
        };
        if found.fingerprint != self.fingerprint {
            return Some("was built from other source");
        }
        if found.parameters.len() != self.parameters.len() {
            return Some("has other parameters");
        }
        (self.parameters.iter().zip(&found.parameters))
            .find_map(|(ours, theirs)| parameter_fault(ours, theirs))
    }
}

/// Why `ours` cannot be passed for an image's parameter. Through `cfg`, one source can give the host and the GPU
/// different types.
fn parameter_fault(ours: &Leaf, image: &signature::Parameter) -> Option<&'static str> {
    let (size, align) = (image.size as usize, image.align as usize);
    match ours.kind {
        kind if kind != image.kind => Some("has other parameters"),
        // The host passes nothing for a shared array, whose size may differ between GPU vendors.
        ParameterKind::Shared => None,
        _ if size != ours.size => {
            Some("has other parameters: a type's size differs between the host and the GPU")
        }
        // Each region is aligned for any type that a kernel can put there.
        ParameterKind::DynamicShared => None,
        ParameterKind::Value => (align != ours.align).then_some(
            "has other parameters: a value's alignment differs between the host and the GPU",
        ),
        // The host's memory is aligned for the host's type. For `u128` that is more than AMD needs.
        _ => (align > ours.align).then_some(
            "has other parameters: an element needs more alignment on the GPU than on the host",
        ),
    }
}
