mod allocate;
mod any_rank;
mod copy;
mod fill;
mod foreign;
mod recording;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

pub use foreign::ForeignWork;
pub(crate) use recording::{Capture, Recording};

use crate::capturing;
use crate::driver::{self, Address, StreamFlags, StreamHandle};
use crate::memory::Access;
use crate::owned::Owned;
use crate::queue::{Call, Queue};
use crate::{Device, Error, Module, Result};

/// A queue of work on one device, which runs in order. Threads may share it.
///
/// Dropping it waits for its work.
pub struct Stream {
    open: Arc<Open>,
    pub(crate) role: Role,
}

/// What a handle to a queue does with its work.
pub(crate) enum Role {
    /// Queues it, unless the calling thread is inside the stream's own [`Stream::capture`].
    Plain,
    /// Records it. This is the stream that [`Stream::capture`] lends.
    Capturing(Capture),
    /// Queues it, even inside that capture.
    BesideCapture,
}

/// Closes the queue once the stream and its graphs are gone.
struct Open {
    queue: Arc<Queue>,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.queue.close();
    }
}

impl Device {
    /// Creates a stream that is independent of all others, the null stream included.
    #[doc(alias = "hipStreamCreate")]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with(StreamFlags::NON_BLOCKING)
    }

    /// Creates a stream with these flags. With [`StreamFlags::DEFAULT`] it and the null stream wait for each other.
    pub fn stream_with(&self, flags: StreamFlags) -> Result<Stream> {
        let _current = self.enter()?;
        let owner = Owned::stream(self, flags)?;
        // SAFETY: the stream is this device's, and owned.
        unsafe { Queue::new(self, *owner, Some(owner)) }.map(Stream::over)
    }

    /// HIP's null stream, which is where other libraries queue work by default.
    pub fn null_stream(&self) -> Result<Stream> {
        // SAFETY: every device has a null stream, for ever.
        unsafe { Stream::from_raw(self, std::ptr::null_mut()) }
    }
}

impl Stream {
    fn over(queue: Arc<Queue>) -> Self {
        Self {
            open: Arc::new(Open { queue }),
            role: Role::Plain,
        }
    }

    /// Wraps a `hipStream_t` that another library made. Dropping the result waits for it, and does not destroy it.
    ///
    /// # Safety
    /// `stream` must belong to `device`, and outlive the result and its events and graphs. It must not be the
    /// per-thread stream, and other code must not capture it while this crate queues work on it.
    pub unsafe fn from_raw(device: &Device, stream: *mut c_void) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: by the caller's promise.
        unsafe { Queue::new(device, StreamHandle(stream), None) }.map(Self::over)
    }

    /// Its `hipStream_t`, or `CUstream`. See [`foreign`](Self::foreign) for work that uses this crate's buffers.
    pub fn as_raw(&self) -> *mut c_void {
        self.open_capture()
            .map_or(self.queue().handle, Capture::handle)
            .0
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        &self.queue().device
    }

    /// Waits for all work queued so far, and prints what its kernels printed.
    ///
    /// # Errors
    /// [`Error::Panic`] for the first of its kernels that panicked, or of those whose results it used. That is returned
    /// once, to whichever thread asks first, and the stream then works again; what the launch wrote stays poisoned.
    /// [`Error::Deferred`] if a drop has failed.
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        let queue = self.live_queue("a synchronisation")?;
        queue.report(queue.finish()?)?;
        queue.device.finish_drops()
    }

    /// Whether all its work has finished, without waiting.
    ///
    /// # Errors
    /// As [`synchronize`](Self::synchronize), once it has.
    #[doc(alias = "hipStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        let queue = self.live_queue("a query")?;
        let through = queue.submitted();
        let is_idle = queue.is_idle()?;
        if is_idle {
            queue.retire(through)?;
            queue.report(through)?;
        }
        Ok(is_idle)
    }

    /// Keeps what its kernels print for [`take_output`](Self::take_output), instead of writing it to stdout.
    pub fn collect_output(&self) {
        self.queue().collect_output();
    }

    /// The lines that have been collected up to the last synchronisation, each ending in a newline.
    pub fn take_output(&self) -> String {
        self.queue().take_output()
    }

    /// During a capture, the queue that the graph will run on.
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.open.queue
    }

    pub(crate) fn open_capture(&self) -> Option<&Capture> {
        match &self.role {
            Role::Capturing(capture) => Some(capture),
            Role::Plain | Role::BesideCapture => None,
        }
    }

    /// The queue, for an operation that cannot be captured.
    #[inline]
    pub(crate) fn live_queue(&self, operation: &'static str) -> Result<&Arc<Queue>> {
        match self.role {
            Role::Capturing(_) => Err(Error::NotCapturable(operation)),
            // It would run at once, ahead of the recorded work, and be missing from the replays.
            Role::Plain if capturing::is_capturing_here(self.queue().id) => {
                Err(Error::NotCapturable(
                    "work on the outer stream; use the stream that `capture` passes to its closure",
                ))
            }
            Role::Plain | Role::BesideCapture => Ok(self.queue()),
        }
    }

    /// Another handle to the same queue.
    pub(crate) fn share(&self, role: Role) -> Self {
        Self {
            open: self.open.clone(),
            role,
        }
    }

    /// Queues or captures one operation. `accesses` must cover all the memory that `call` makes it touch.
    pub(crate) fn enqueue(&self, accesses: &[Access<'_>], call: Call<'_>) -> Result<()> {
        match self.open_capture() {
            None => self.live_queue("work")?.submit(accesses, call).map(drop),
            Some(capture) => capture.record(accesses, call),
        }
    }

    /// As `enqueue`, for a kernel of `module`. `call` also gets the control block to pass it.
    #[inline]
    pub(crate) fn enqueue_launch(
        &self,
        accesses: &[Access<'_>],
        module: &Module,
        prints: bool,
        mut call: impl FnMut(StreamHandle, Address) -> driver::Result<()>,
    ) -> Result<()> {
        if prints {
            self.queue().prepare_to_print()?;
        }
        match self.open_capture() {
            None => self
                .live_queue("a launch")?
                .launch(accesses, module, prints, call),
            Some(capture) => {
                let control = self.queue().control(capture.add_launch(module, prints));
                capture.record(accesses, &mut |stream| call(stream, control))
            }
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("device", &self.device().ordinal())
            .field("handle", &self.as_raw())
            .finish()
    }
}
