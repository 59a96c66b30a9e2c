//! The arguments of HIP's functions.
//!
//! Rust code cannot make these values. They arrive only through the C functions, so each stands
//! for the promise that HIP's documentation asks of a caller.

use std::ffi::{CStr, c_char, c_void};

pub use crate::runtime::Handle;
use crate::runtime::{Code, Result};

/// Null, or a place for a result.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(super) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(super) fn require(&self) -> Result {
        Code::InvalidValue.when(self.is_null())
    }

    pub(super) fn set(&self, value: T) -> Result {
        self.require().map(|()| self.set_if_wanted(value))
    }

    /// Views an argument that HIP reads before it writes it.
    pub(super) fn as_input(&self) -> In<T> {
        In(self.0)
    }

    pub(super) fn set_if_wanted(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the C caller passed a place for a `T`.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Null, or one or more values to read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub(super) fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// HIP must require the caller to pass more than `index` values.
    pub(super) unsafe fn at(self, index: usize) -> Result<T> {
        Code::InvalidValue.when(self.is_null())?;
        // SAFETY: the C caller passed that many values.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    pub(super) fn address(self) -> usize {
        self.0 as usize
    }

    pub(super) fn get(self) -> Result<T> {
        // SAFETY: every such argument has at least one value.
        unsafe { self.at(0) }
    }
}

/// An address in any kind of memory. If that is pageable, it is valid for the operation.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pointer(pub(super) u64);

/// Null, or a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// The string, unless it is null or empty.
    pub(super) fn get(&self) -> Result<&CStr> {
        Code::InvalidValue.when(self.0.is_null())?;
        // SAFETY: the C caller passed a string, which lasts for the call.
        let text = unsafe { CStr::from_ptr(self.0) };
        Code::InvalidValue.when(text.is_empty()).map(|()| text)
    }
}

/// A `hipHostFn_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostFn(pub(super) Option<unsafe extern "C" fn(*mut c_void)>);

/// A `hipStreamCallback_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callback(pub(super) Option<unsafe extern "C" fn(Handle, u32, *mut c_void)>);

/// A `hipLaunchParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LaunchParams {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    arguments: usize,
    shared_bytes: usize,
    pub(super) stream: Handle,
}
