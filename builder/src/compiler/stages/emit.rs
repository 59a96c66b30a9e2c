//! Generating the code, and adding the signature data.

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
    files,
    target::Architecture,
    toolchain,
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
            let image = link(toolchain, &module.emit(&backend.machine, Emit::Object)?)?;
            check_code_object(&image, &signatures)?;
            Ok(image)
        }
    }
}

fn link(toolchain: &Toolchain, object: &[u8]) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
    files::write(&directory.path().join("kernels.o"), object)?;
    let arguments = [
        "-flavor",
        "gnu",
        "-shared",
        "--no-undefined",
        "--threads=1",
        "kernels.o",
        "-o",
        "kernels.hsaco",
    ];
    toolchain::run(toolchain.linker().current_dir(&directory).args(arguments))?;
    files::read(&directory.path().join("kernels.hsaco"))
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
