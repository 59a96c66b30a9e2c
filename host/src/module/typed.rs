//! Loading for the launchers that `#[kernel]` generates.

use hsaco_loader::signature::{self, ParameterKind};

use super::{Image, Module};
use crate::{Device, Error, Result};

/// One parameter, as the launcher's source has it.
#[derive(Debug)]
pub struct Parameter {
    /// How it is passed.
    pub kind: ParameterKind,
    /// Of the value or of one element. For `Shared`, of the whole array.
    pub size: usize,
    /// Of the value or of one element.
    pub align: usize,
}

/// A kernel, as the launcher's source has it.
#[derive(Debug)]
pub struct Signature {
    /// Its name in the image.
    pub name: &'static str,
    /// A hash of its source.
    pub fingerprint: u64,
    /// Its parameters, in order.
    pub parameters: &'static [Parameter],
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
            .find_map(|(ours, theirs)| ours.fault(theirs))
    }
}

impl Parameter {
    /// Why this cannot be passed for an image's parameter. Through `cfg`, one source can give the host and the GPU
    /// different types.
    fn fault(&self, image: &signature::Parameter) -> Option<&'static str> {
        let (size, align) = (image.size as usize, image.align as usize);
        match self.kind {
            kind if kind != image.kind => Some("has other parameters"),
            // The host passes nothing for a shared array, whose size may differ between GPU vendors.
            ParameterKind::Shared => None,
            _ if size != self.size => {
                Some("has other parameters: a type's size differs between the host and the GPU")
            }
            // Each region is aligned for any type that a kernel can put there.
            ParameterKind::DynamicShared => None,
            ParameterKind::Value => (align != self.align).then_some(
                "has other parameters: a value's alignment differs between the host and the GPU",
            ),
            // The host's memory is aligned for the host's type. For `u128` that is more than AMD needs.
            _ => (align > self.align).then_some(
                "has other parameters: an element needs more alignment on the GPU than on the host",
            ),
        }
    }
}
