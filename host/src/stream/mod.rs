mod allocate;
mod copy;
mod fill;
mod foreign;
mod spare;

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

pub use foreign::ForeignWork;

use self::spare::Spare;
use crate::driver::{StreamFlags, StreamHandle};
use crate::graph::Capture;
use crate::memory::Access;
use crate::owned::Owned;
use crate::queue::{Call, Queue};
use crate::{Device, Error, Module, Result};

/// A queue of work on one device, which runs in order. Threads may share it.
///
/// Dropping it waits for its work.
pub struct Stream {
    open: Arc<Open>,
    /// Set on the stream that [`Stream::capture`] lends.
    pub(crate) capture: Option<Capture>,
}

/// Closes the queue once the stream and its graphs are gone.
struct Open {
    queue: Arc<Queue>,
    spare: Spare,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.spare.clear();
        self.queue.close();
    }
}

impl Device {
    /// Creates a stream that is independent of all others, the null stream included.
    #[doc(alias = "hipStreamCreate")]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with(StreamFlags::NON_BLOCKING)
    }

    /// Creates a stream with these flags. With [`StreamFlags::DEFAULT`] it takes turns with the null stream.
    pub fn stream_with(&self, flags: StreamFlags) -> Result<Stream> {
        let _current = self.enter()?;
        let owner = self.create_stream(flags)?;
        // SAFETY: the stream is this device's, and owned.
        unsafe { Queue::new(self, *owner, Some(owner)) }.map(Stream::over)
    }

    /// HIP's null stream, which is where other libraries queue work by default.
    pub fn null_stream(&self) -> Result<Stream> {
        // SAFETY: every device has a null stream, for ever.
        unsafe { Stream::from_raw(self, std::ptr::null_mut()) }
    }

    /// The device must be current.
    pub(crate) fn create_stream(&self, flags: StreamFlags) -> Result<Owned<StreamHandle>> {
        let handle = self.driver().create_stream(flags)?;
        // SAFETY: the stream is new.
        Ok(unsafe { Owned::new(self, handle) })
    }
}

impl Stream {
    fn over(queue: Arc<Queue>) -> Self {
        Self {
            open: Arc::new(Open {
                queue,
                spare: Spare::default(),
            }),
            capture: None,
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
        self.capture
            .as_ref()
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
    /// [`Error::Panic`] if one of its kernels panicked, or one whose results it used. A panic is returned once, to
    /// whichever thread asks first, and the stream then works again. Another thread gets it on using the data in
    /// doubt. [`Error::Deferred`] if a drop has failed.
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        let queue = self.live_queue("a synchronisation")?;
        queue.report(queue.finish()?)?;
        queue.device.0.cleanup.finish()
    }

    /// Whether all its work has finished, without waiting.
    ///
    /// # Errors
    /// As [`synchronize`](Self::synchronize), once it has.
    #[doc(alias = "hipStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        let queue = self.live_queue("a query")?;
        let through = queue.submitted();
        let _current = queue.device.enter()?;
        // SAFETY: the stream is live.
        let is_idle = unsafe { queue.device.driver().query_stream(queue.handle) }?;
        if is_idle {
            queue.settle(through)?;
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

    /// The queue, for an operation that cannot be captured.
    pub(crate) fn live_queue(&self, operation: &'static str) -> Result<&Arc<Queue>> {
        if self.capture.is_some() {
            Err(Error::NotCapturable(operation))
        } else {
            Ok(self.queue())
        }
    }

    /// Another handle to the same queue, which captures nothing.
    pub(crate) fn share(&self) -> Self {
        Self {
            open: self.open.clone(),
            capture: None,
        }
    }

    /// Queues or captures one operation. `accesses` must cover all the memory that `call` makes it touch.
    pub(crate) fn enqueue(
        &self,
        accesses: &[Access<'_>],
        kernel: Option<(&Module, usize)>,
        call: Call<'_>,
    ) -> Result<()> {
        match &self.capture {
            None => self.queue().submit(accesses, kernel, call).map(drop),
            Some(capture) => capture.record(self.device(), accesses, kernel, call),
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
