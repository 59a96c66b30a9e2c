//! Chooses and validates the code for a device, before the driver sees a byte of it.

use hsaco_loader::signature::{Signature, Signatures, kernel_name};
use hsaco_loader::{ArgumentKind, Bundle, HOPPER_BUNDLE_ID, PTX_BUNDLE_ID};

use super::{Argument, Kernel, ptx};
use crate::driver::FunctionHandle;
use crate::{Device, Error, Platform, Result};

/// One code object, or PTX text, and its kernels.
pub(super) struct Image<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) kernels: Vec<Kernel>,
    /// Empty if another compiler built it.
    pub(super) signatures: Signatures,
}

impl<'a> Image<'a> {
    pub(super) fn select(device: &Device, image: &'a [u8]) -> Result<Self> {
        match device.platform() {
            Platform::Nvidia => Self::ptx(device, image),
            Platform::Amd | Platform::Sim => Self::code_object(device, image),
        }
    }

    fn code_object(device: &Device, image: &'a [u8]) -> Result<Self> {
        let object = hsaco_loader::select(image, &device.properties().arch.parse()?)?;
        let signatures = object.signatures()?.unwrap_or_default();
        let describe = |found: &hsaco_loader::Kernel| {
            let arguments = found.explicit_arguments().map(|argument| Argument {
                offset: argument.offset,
                size: argument.size,
                is_pointer: Some(argument.kind == ArgumentKind::GlobalBuffer),
            });
            let mut kernel = Kernel::new(&found.name, arguments.collect());
            kernel.padded_bytes = found.kernarg_segment_size as usize;
            kernel.block = found.reqd_workgroup_size.map(|block| (block, 3));
            (kernel.max_threads, kernel.static_shared) =
                (found.max_flat_workgroup_size, found.group_segment_size);
            if let Some(signature) = signatures.of_symbol(&found.name) {
                signature.check(found)?;
                kernel.adopt(&signature);
            }
            Ok(kernel)
        };
        let kernels = object
            .kernels()
            .iter()
            .map(describe)
            .collect::<Result<_>>()?;
        Ok(Self {
            bytes: object.bytes(),
            kernels: with_variants(kernels, &signatures),
            signatures,
        })
    }

    fn ptx(device: &Device, image: &'a [u8]) -> Result<Self> {
        let bytes = if Bundle::is_bundle(image) {
            let bundle = Bundle::parse(image)?;
            let is_hopper = device.properties().arch == "sm_90"
                && device.runtime().driver().version()?.major >= 12;
            let own = bundle.entry(HOPPER_BUNDLE_ID).filter(|_| is_hopper);
            own.or(bundle.entry(PTX_BUNDLE_ID)).ok_or(Error::NoPtx)?
        } else {
            image
        };
        let text = str::from_utf8(bytes)
            .map_err(|_| Error::NoPtx)?
            .trim_end_matches('\0');
        let signatures = Signatures::from_ptx(text)?.unwrap_or_default();
        let describe = |(name, arguments): (String, Vec<Argument>)| {
            let mut kernel = Kernel::new(&name, arguments);
            if let Some(signature) = signatures.of_symbol(&name) {
                let expected = signature
                    .arguments()
                    .into_iter()
                    .map(|slot| (slot.offset, slot.size));
                if !expected.eq(kernel
                    .arguments
                    .iter()
                    .map(|argument| (argument.offset, argument.size)))
                {
                    return Err(Error::StaleImage {
                        kernel: name,
                        reason: "does not take the arguments of its signature",
                    });
                }
                kernel.adopt(&signature);
            }
            Ok(kernel)
        };
        let kernels = ptx::entries(text)
            .ok_or(Error::NoPtx)?
            .into_iter()
            .map(describe)
            .collect::<Result<_>>()?;
        Ok(Self {
            bytes: text.as_bytes(),
            kernels: with_variants(kernels, &signatures),
            signatures,
        })
    }
}

/// Moves each variant from the list into its kernel.
fn with_variants(kernels: Vec<Kernel>, signatures: &Signatures) -> Vec<Kernel> {
    let is_variant =
        |kernel: &Kernel| kernel.fingerprint.is_some() && kernel_name(&kernel.name) != kernel.name;
    let (variants, mut kernels): (Vec<_>, Vec<_>) = kernels.into_iter().partition(is_variant);
    for code in variants {
        let name = kernel_name(&code.name);
        let variant = signatures.kernel(name).and_then(|it| it.variant.clone());
        if let Some((kernel, variant)) = kernels.iter_mut().find(|it| it.name == name).zip(variant)
        {
            kernel.variant = Some(Box::new((code, variant)));
        }
    }
    kernels
}

impl Kernel {
    fn new(name: &str, arguments: Vec<Argument>) -> Self {
        Self {
            name: name.to_owned(),
            function: FunctionHandle::NULL,
            fingerprint: None,
            prints: false,
            block: None,
            max_threads: u32::MAX,
            static_shared: 0,
            arguments,
            padded_bytes: 0,
            variant: None,
        }
    }

    fn adopt(&mut self, signature: &Signature) {
        let block = [0, 1, 2].map(|axis| signature.block.get(axis).copied().unwrap_or(1));
        self.block = (!signature.block.is_empty()).then_some((block, signature.block.len()));
        (self.fingerprint, self.prints) = (Some(signature.fingerprint), signature.prints);
    }
}
