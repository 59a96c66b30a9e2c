//! Finding and opening the library.

use std::{
    ffi::{CStr, c_int},
    fmt,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use libloading::Library;

use crate::{Error, MissingToolchain, fatal, ffi::Api, toolchain};

/// The settings that LLVM takes only as a command line.
const OPTIONS: &[&CStr] = &[
    c"redwave",
    // NVIDIA's back end would convert between floats and `i128` by a call that it cannot make.
    c"-expand-fp-convert-bits=64",
    // This drops an operand's 24-bit mask even where the product then becomes a 32-bit instruction.
    c"-amdgpu-codegenprepare-mul24=false",
    // This lets a select share a branch's test of a uniform comparison, which a later pass deletes
    // as if it were the branch's alone (LLVM issue 215745).
    c"-disable-machine-cse",
    // This cuts a 64-bit constant such as 255.0 to its low word where it is copied between scalar
    // registers, and without the pass above such copies are common.
    c"-disable-peephole",
    // In the back end this makes new values for phis, too late for the builder to pin them against
    // the structuriser's fault.
    c"-enable-pre=false",
    // This drops a wave operation whose operand is the same in all lanes. It wrongly takes
    // `thread & mask` for such an operand, and runs before the builder can hide that.
    c"-amdgpu-enable-uniform-intrinsic-combine=false",
    // With no target to ask, as in the builder's first passes, LLVM takes 64-bit counters to be free.
    c"-indvars-widen-indvars=false",
    // These take one element's access out of a run's wide and ragged branches, and so split the wide one.
    c"-simplifycfg-hoist-common=false",
    c"-simplifycfg-sink-common=false",
];

/// The process's one copy of LLVM, which stays loaded.
pub struct Llvm {
    pub(crate) api: Api,
    _library: Library,
}

impl Llvm {
    /// The kernel toolchain's LLVM, or the file `REDWAVE_LLVM_LIBRARY`.
    pub fn get() -> Result<&'static Self, Error> {
        Self::load(|| toolchain::find_toolchain(|| Some(env!("REDWAVE_HOST_SYSROOT").into())))
    }

    /// As [`get`](Self::get), where the kernel toolchain is known to be at `sysroot`.
    pub fn of_sysroot(sysroot: &Path) -> Result<&'static Self, Error> {
        Self::load(|| Ok(sysroot.to_owned()))
    }

    fn load(
        sysroot: impl FnOnce() -> Result<PathBuf, MissingToolchain>,
    ) -> Result<&'static Self, Error> {
        static LOADED: Mutex<Option<&'static Llvm>> = Mutex::new(None);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(llvm) = *loaded {
            return Ok(llvm);
        }
        let path = match toolchain::setting("REDWAVE_LLVM_LIBRARY") {
            Some(path) => path,
            None => toolchain::library_in(&sysroot()?).ok_or(MissingToolchain::NotInstalled)?,
        };
        Ok(loaded.insert(Box::leak(Box::new(Self::open(&path)?))))
    }

    fn open(path: &Path) -> Result<Self, Error> {
        // SAFETY: the file is a toolchain's LLVM, which the result keeps loaded. The caller's
        // lock keeps the setting up of LLVM, which is not thread-safe, to one thread.
        unsafe {
            let library = Library::new(path)?;
            let api = Api::load(&library)?;
            for initialise in [
                api.LLVMInitializeAMDGPUTargetInfo,
                api.LLVMInitializeAMDGPUTarget,
                api.LLVMInitializeAMDGPUTargetMC,
                api.LLVMInitializeAMDGPUAsmPrinter,
                api.LLVMInitializeAMDGPUAsmParser,
                api.LLVMInitializeAMDGPUDisassembler,
                api.LLVMInitializeNVPTXTargetInfo,
                api.LLVMInitializeNVPTXTarget,
                api.LLVMInitializeNVPTXTargetMC,
                api.LLVMInitializeNVPTXAsmPrinter,
            ] {
                initialise();
            }
            let options = Vec::from_iter(OPTIONS.iter().map(|option| option.as_ptr()));
            (api.LLVMParseCommandLineOptions)(
                options.len() as c_int,
                options.as_ptr(),
                c"".as_ptr(),
            );
            (api.LLVMInstallFatalErrorHandler)(fatal::handler);
            Ok(Self {
                api,
                _library: library,
            })
        }
    }
}

impl fmt::Debug for Llvm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Llvm").finish_non_exhaustive()
    }
}
