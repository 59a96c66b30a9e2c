//! What HIP keeps for each host thread.

use std::cell::{Cell, RefCell};
use std::ffi::CString;

use super::{CaptureMode, Code, Runtime, StreamId};

// Values without a destructor stay usable while the thread's other destructors call HIP.
thread_local! {
    pub(crate) static DEVICE: Cell<usize> = const { Cell::new(0) };
    pub(crate) static CAPTURE_MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) };
    /// The result of the previous call, even a success. ROCm 7 keeps that of the last one to fail.
    pub(crate) static LAST_RESULT: Cell<Code> = const { Cell::new(Code(0)) };
    pub(crate) static LAST_FINDING: RefCell<Option<CString>> = const { RefCell::new(None) };
    /// Set on the simulator's own threads, where the program's code runs only as a host function.
    pub(crate) static IS_WORKER: Cell<bool> = const { Cell::new(false) };
    pub(super) static STREAMS: RefCell<OwnStreams> = const { RefCell::new(OwnStreams(Vec::new())) };
}

/// The streams behind `hipStreamPerThread`, each with its device.
pub(super) struct OwnStreams(pub(super) Vec<(usize, StreamId)>);

impl Drop for OwnStreams {
    fn drop(&mut self) {
        if let Ok(mut runtime) = Runtime::lock() {
            self.0
                .iter()
                .for_each(|(_, stream)| runtime.destroy_stream(*stream));
        }
    }
}
