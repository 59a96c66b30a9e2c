//! The C calls that scenarios make with bad arguments, and the check of their codes.

use std::ffi::{c_int, c_void};

use anyhow::Result;
use redwave::driver::{Address, GraphHandle, StreamHandle};
use redwave::raw::{Code, code};
use redwave::{Device, PinnedFlags, Runtime};

/// A call that did not return the code that it should.
#[derive(Debug, thiserror::Error)]
#[error("{what} returned {}, not {}", describe(*found), describe(*expected))]
pub struct WrongCode {
    /// Which call.
    pub what: String,
    /// What it returned.
    pub found: Code,
    /// What it should have.
    pub expected: Code,
}

fn describe(code: Code) -> String {
    format!("{} ({code})", code::name(code).unwrap_or("an unknown code"))
}

pub(crate) fn expect(what: &str, found: Code, expected: Code) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(WrongCode {
        what: what.to_owned(),
        found,
        expected,
    }
    .into())
}

/// HIP's function, or on NVIDIA the CUDA driver's twin.
macro_rules! function {
    ($raw:ident, $hip:ident or $cuda:ident) => {
        match $raw.0.hip() {
            Some(hip) => hip.$hip,
            #[cfg(feature = "nvidia")]
            None if let Some(cuda) = $raw.0.cuda() => cuda.$cuda,
            None => unreachable!("a runtime is HIP or CUDA"),
        }
    };
}

/// The C functions of a runtime. Each method has the contract of the one that it calls.
pub(crate) struct Raw(&'static Runtime);

impl Raw {
    /// Makes `device` current.
    pub(crate) fn on(device: &Device) -> Result<Self> {
        device.make_current()?;
        Ok(Self(device.runtime()))
    }

    pub(crate) fn host_malloc(&self, out: &mut Address, bytes: usize, flags: PinnedFlags) -> Code {
        let allocate = function!(self, hipHostMalloc or cuMemHostAlloc);
        // SAFETY: `out` can be written, and any size and flags may be asked for.
        unsafe { allocate(&mut out.0, bytes, flags.bits()) }
    }

    pub(crate) unsafe fn host_device_pointer(&self, out: *mut *mut c_void, host: Address) -> Code {
        let look_up = function!(self, hipHostGetDevicePointer or cuMemHostGetDevicePointer_v2);
        // SAFETY: by the caller's promise.
        unsafe { look_up(out, host.0, 0) }
    }

    pub(crate) unsafe fn end_capture(&self, stream: StreamHandle, out: &mut GraphHandle) -> Code {
        let end = function!(self, hipStreamEndCapture or cuStreamEndCapture);
        // SAFETY: by the caller's promise.
        end.map_or(code::NOT_SUPPORTED, |end| unsafe {
            end(stream.0, &mut out.0)
        })
    }

    /// Each side is an address and its device.
    pub(crate) unsafe fn memcpy_peer(
        &self,
        to: (Address, usize),
        from: (Address, usize),
        bytes: usize,
    ) -> Code {
        let ((to, target), (from, source)) = (to, from);
        // SAFETY: by the caller's promise.
        unsafe {
            match self.0.hip() {
                Some(hip) => {
                    (hip.hipMemcpyPeer)(to.0, target as c_int, from.0, source as c_int, bytes)
                }
                // CUDA's function takes contexts, which the driver layer finds from the ordinals.
                None => self
                    .0
                    .driver()
                    .copy_peer((to, target as u32), (from, source as u32), bytes)
                    .map_or_else(|error| error.code(), |()| code::SUCCESS),
            }
        }
    }
}
