//! Finding and opening the library.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use libloading::Library;

use crate::{Error, MissingToolchain, fatal, ffi::Api, options::Options, toolchain, version};

/// The process's one copy of LLVM, which stays loaded.
pub struct Llvm {
    pub(crate) api: Api,
    pub(crate) options: OnceLock<Options>,
    pub(crate) library: Library,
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
            version::check(&library, path)?;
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
            (api.LLVMInstallFatalErrorHandler)(fatal::handler);
            Ok(Self {
                api,
                options: OnceLock::new(),
                library,
            })
        }
    }
}

impl fmt::Debug for Llvm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Llvm").finish_non_exhaustive()
    }
}
