//! Generating the code, and adding the signature data.

mod code_object;

use hsaco_loader::{
    ArgumentKind, CodeObject,
    signature::{PTX_PREFIX, SECTION, Signatures, kernel_name},
};
use redwave_llvm::Emit;

use crate::{
    Error, Result, Toolchain,
    compiler::{
        faults::Remedy,
        unit::{Backend, Unit},
    },
    target::Architecture,
};

pub(crate) fn run(unit: Unit, backend: &Backend, toolchain: &Toolchain) -> Result<Vec<u8>> {
    // The signature data describes a variant as a part of its kernel.
    let kernels = (unit.kernels.into_iter()).filter(|it| kernel_name(&it.name) == it.name);
    let (module, signatures) = (unit.module, Signatures::new(kernels.collect(), unit.sites));
    let json = signatures.to_json();
    match unit.architecture {
        Architecture::Nvptx => {
            let ptx = module.emit(&backend.machine, Emit::Assembly)?;
            let mut ptx = String::from_utf8_lossy(&ptx).into_owned();
            for remedy in unit.settings.remedies().on(unit.architecture) {
                if let Remedy::EditPtx(edit) = remedy {
                    ptx = edit(&ptx);
                }
            }
            Ok(format!("{ptx}{PTX_PREFIX}{json}\n").into_bytes())
        }
        Architecture::Amdgcn => {
            let bytes = Vec::from_iter(json.bytes().map(|byte| byte.to_string())).join(",");
            module.append_assembly(&format!(
                ".pushsection {SECTION},\"\",@progbits\n.byte {bytes}\n.popsection\n"
            ));
            let image = code_object::build(module, unit.settings.remedies(), backend, toolchain)?;
            check_code_object(&image, &signatures)?;
            Ok(image)
        }
    }
}

/// Holds the finished code object against what the host will expect of it.
fn check_code_object(image: &[u8], signatures: &Signatures) -> Result<()> {
    for kernel in CodeObject::parse(image)?.kernels() {
        let needs_hostcall = kernel
            .arguments
            .iter()
            .any(|argument| argument.kind == ArgumentKind::HiddenHostcallBuffer);
        if kernel.uses_dynamic_stack || needs_hostcall {
            return Err(Error::Unsupported {
                kernel: kernel_name(&kernel.name).to_owned(),
                reason: "needs a stack of unknown size, or hostcall".to_owned(),
            });
        }
        signatures
            .of_symbol(&kernel.name)
            .map(|signature| signature.check(kernel))
            .transpose()?;
    }
    Ok(())
}
