//! Results, versions and error texts: the calls that work even without a device.

use std::ffi::{CString, c_char};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Out;
use crate::played::PLAYED;
use crate::runtime::{Code, Result, thread};

static PRINT_FINDINGS: AtomicBool = AtomicBool::new(false);

/// From now on, also writes each finding to standard error, for programs that never ask for one.
pub fn print_findings() {
    PRINT_FINDINGS.store(true, Ordering::Relaxed);
}

/// Keeps a call's result for the thread to ask about, and gives its `hipError_t`.
pub(super) fn conclude(name: &str, result: Result) -> u32 {
    let code = result
        .as_ref()
        .map_or_else(|error| error.code, |()| Code(0));
    if !PLAYED.keeps_last_error() || !matches!(code, Code(0) | Code::NotReady) {
        thread::LAST_RESULT.set(code);
    }
    if let Err(error) = result {
        if let Some(finding) = error
            .finding
            .as_ref()
            .filter(|_| PRINT_FINDINGS.load(Ordering::Relaxed))
        {
            // The code still reaches the program if standard error is closed.
            let _ = writeln!(std::io::stderr(), "redwave-sim: {name}: {finding}");
        }
        let finding = error
            .finding
            .and_then(|text| CString::new(text.replace('\0', " ")).ok());
        // A thread that is ending has nowhere left to keep it.
        let _ = thread::LAST_FINDING.try_with(|last| last.replace(finding));
    }
    code.0
}

pub(super) fn device_count(out: Out<i32>) -> u32 {
    out.set_if_wanted(0);
    super::call("hipGetDeviceCount", None, &|runtime| {
        out.set(runtime.devices.len() as i32)
    })
}

pub(super) fn version(out: Out<i32>) -> u32 {
    conclude("hipRuntimeGetVersion", out.set(PLAYED.version()))
}

pub(super) fn take_last_error() -> u32 {
    thread::LAST_RESULT.replace(Code(0)).0
}

pub(super) fn last_error() -> u32 {
    thread::LAST_RESULT.get().0
}

pub(super) fn error_name(code: u32) -> *const c_char {
    Code(code).describe().0.as_ptr()
}

pub(super) fn error_string(code: u32) -> *const c_char {
    Code(code).describe().1.as_ptr()
}
