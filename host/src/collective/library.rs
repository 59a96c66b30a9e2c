//! Finding RCCL or NCCL, and making its calls.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::CollectiveError;
use crate::platform::setting;
use crate::raw::rccl::{Rccl, UniqueId};
use crate::raw::{Code, Library};
use crate::{Error, Platform, Result};

/// What the ranks of one [`Communicator`](super::Communicator) share. Send its bytes from one to all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub [u8; 128]);

/// RCCL or NCCL, opened at run time.
#[derive(Clone, Debug)]
#[doc(alias = "rccl", alias = "nccl")]
pub struct Collectives {
    pub(super) table: Arc<Rccl>,
    pub(super) platform: Platform,
}

impl Collectives {
    /// Opens the library that `REDWAVE_RCCL_LIBRARY` names, or else the platform's.
    ///
    /// # Errors
    /// [`CollectiveError::Missing`], which says what to install.
    pub fn open(platform: Platform) -> Result<Self> {
        let (advice, mut candidates) = match platform {
            Platform::Amd => {
                let name = "librccl.so.1";
                let under = |root: &Path| root.join("lib").join(name);
                let chosen = setting("ROCM_PATH").map(|root| under(root.as_ref()));
                let usual = [name.into(), under("/opt/rocm".as_ref())];
                let advice = "RCCL is missing. Install ROCm's package `rccl`";
                (advice, chosen.into_iter().chain(usual).collect())
            }
            Platform::Nvidia => (
                "NCCL is missing. Install NVIDIA's package `libnccl2`",
                vec![PathBuf::from("libnccl.so.2")],
            ),
            Platform::Sim => ("the simulator has no RCCL. Run on a GPU", Vec::new()),
        };
        if let Some(path) = setting("REDWAVE_RCCL_LIBRARY") {
            candidates = vec![path.into()];
        }
        // SAFETY: a library of this name, or one that the user points to, is the platform's RCCL.
        match unsafe { Library::open(&candidates) } {
            Err(Error::LibraryNotFound { tried }) => {
                let tried = crate::error::attempts(&tried);
                Err(CollectiveError::Missing { advice, tried }.into())
            }
            // SAFETY: as above.
            library => unsafe { Self::from_library(platform, library?) },
        }
    }

    /// Uses any library with RCCL's functions.
    ///
    /// # Safety
    /// It must work on the memory and the streams of `platform`.
    pub unsafe fn from_library(platform: Platform, library: Library) -> Result<Self> {
        let table = Arc::new(Rccl::new(library)?);
        Ok(Self { table, platform })
    }

    /// Makes the id for a new communicator. One rank calls this.
    pub fn new_id(&self) -> Result<Id> {
        let mut id = UniqueId([0; 128]);
        // SAFETY: the call writes only the id.
        self.check("ncclGetUniqueId", unsafe {
            (self.table.ncclGetUniqueId)(&mut id)
        })?;
        Ok(Id(id.0))
    }

    pub(super) fn check(&self, call: &'static str, code: Code) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let describe = self.table.library().symbol("ncclGetErrorString");
        // SAFETY: this is the function's type, and it gives a constant string for any code.
        let reason = describe.map(|describe| unsafe {
            let describe = std::mem::transmute::<
                *const c_void,
                unsafe extern "C" fn(Code) -> *const c_char,
            >(describe);
            CStr::from_ptr(describe(code))
                .to_string_lossy()
                .into_owned()
        });
        let reason = reason.unwrap_or_default();
        Err(CollectiveError::Failed { call, code, reason }.into())
    }
}
