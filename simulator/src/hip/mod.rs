//! HIP's C functions.

use std::ffi::c_void;

pub(crate) fn symbol(_name: &str) -> Option<*const c_void> {
    None
}
