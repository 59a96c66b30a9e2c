//! Checking that a library is the LLVM that Redwave was written for.

use std::{ffi::c_uint, path::Path};

use libloading::Library;

use crate::Error;

/// The release whose C API, passes and faults Redwave knows. Any patch level will do.
pub(crate) const REQUIRED: &str = "22.1";

/// # Safety
/// `library` must be some release of LLVM.
pub(crate) unsafe fn check(library: &Library, path: &Path) -> Result<(), Error> {
    type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);

    // SAFETY: the function has had this signature since LLVM 16 added it.
    let found = match unsafe { library.get::<GetVersion>(b"LLVMGetVersion") } {
        Ok(get_version) => {
            let (mut major, mut minor, mut patch) = (0, 0, 0);
            // SAFETY: it only writes to the three numbers.
            unsafe { get_version(&mut major, &mut minor, &mut patch) };
            if format!("{major}.{minor}") == REQUIRED {
                return Ok(());
            }
            format!("{major}.{minor}.{patch}")
        }
        Err(_) => "15 or older, or no LLVM at all".to_owned(),
    };
    let path = path.to_owned();
    Err(Error::Version { path, found })
}
