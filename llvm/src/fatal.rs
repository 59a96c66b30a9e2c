//! Surviving LLVM's fatal errors.
//!
//! LLVM ends the process when its fatal-error handler returns, and cannot be unwound through. So
//! the work runs on a thread of its own, whose handler reports the error and never returns.

use std::{
    cell::RefCell,
    ffi::{CStr, c_char},
    panic,
    sync::mpsc::{self, Sender},
    thread,
};

use crate::Error;

/// LLVM recurses over long chains of instructions.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static CATCHER: RefCell<Option<Sender<String>>> = const { RefCell::new(None) };
}

/// Runs `work`, and turns a fatal error of LLVM's, such as "Cannot select", into [`Error::Fatal`].
///
/// After such an error the thread that ran `work` is abandoned with all that it owns.
pub fn catch_fatal<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (sender, reasons) = mpsc::channel();
    let worker = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            CATCHER.set(Some(sender));
            work()
        })
        .map_err(|error| Error::Fatal(format!("cannot start a thread for LLVM: {error}")))?;
    match reasons.recv() {
        Ok(reason) => Err(Error::Fatal(reason)),
        // The sender goes when its thread ends.
        Err(_) => Ok(worker
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))),
    }
}

pub(crate) extern "C" fn handler(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    stop(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
}

/// Reports a fatal error. It returns only outside [`catch_fatal`], and the process must then end.
pub(crate) fn stop(reason: &str) {
    match CATCHER.take() {
        Some(catcher) if catcher.send(reason.to_owned()).is_ok() => loop {
            thread::park();
        },
        _ => eprintln!("LLVM ERROR: {reason}"),
    }
}
