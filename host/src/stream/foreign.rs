use std::ffi::c_void;
use std::fmt;

use bytemuck::Pod;

use super::Stream;
use crate::Result;
use crate::arg::{Destination, Source};
use crate::memory::{Access, Claims, Mode};

/// Work that another library queues on a stream, and the buffers that it uses. See [`Stream::foreign`].
#[must_use = "nothing is queued before `run`"]
pub struct ForeignWork<'a> {
    stream: &'a Stream,
    accesses: Vec<Access<'a>>,
}

impl Stream {
    /// Lets rocBLAS or any other library queue work on this crate's buffers, as safely ordered as its own.
    ///
    /// ```
    /// # unsafe fn library_call(_: *mut std::ffi::c_void, _: *const f32, _: *mut f32) {}
    /// # let stream = redwave::Device::open(0)?.stream()?;
    /// let (x, mut y) = (stream.zeros::<f32>(8)?, stream.zeros::<f32>(8)?);
    /// let (from, to) = (x.as_ptr(), y.as_mut_ptr());
    /// // SAFETY: the call reads `x` and writes `y`, on the given stream.
    /// stream.foreign().reads(&x).writes(&mut y).run(|stream| unsafe { library_call(stream, from, to) })?;
    /// # Ok::<(), redwave::Error>(())
    /// ```
    pub fn foreign(&self) -> ForeignWork<'_> {
        self.foreign_on(Vec::new())
    }

    pub(crate) fn foreign_on<'a>(&'a self, accesses: Vec<Access<'a>>) -> ForeignWork<'a> {
        ForeignWork {
            stream: self,
            accesses,
        }
    }
}

impl<'a> ForeignWork<'a> {
    /// Declares a buffer or view that the work reads. Ordinary host memory is the caller's to keep alive.
    pub fn reads<T: Pod>(mut self, memory: &'a impl Source<T>) -> Self {
        self.accesses.extend(memory.locate().0.access(Mode::Read));
        self
    }

    /// Declares a buffer or view that the work writes.
    pub fn writes<T: Pod>(mut self, memory: &'a mut impl Destination<T>) -> Self {
        self.accesses
            .extend(memory.locate_mut().0.access(Mode::Write));
        self
    }

    /// Calls `queue_work` with the raw stream and with its device current, once the stream waits for what it must.
    ///
    /// `queue_work` must not replay a graph that uses the declared buffers: that would wait for it to return.
    pub fn run<R>(self, queue_work: impl FnOnce(*mut c_void) -> R) -> Result<R> {
        let Self { stream, accesses } = self;
        accesses
            .iter()
            .try_for_each(|access| stream.device().check_runtime(&access.allocation.device))?;
        let _current = stream.device().enter()?;
        let _claims = Claims::all(&accesses);
        // The caller's code must not run under this crate's locks, so two empty operations stand around it. The first
        // waits for conflicting work, and the second is what later work waits for.
        stream.enqueue(&accesses, &mut |_| Ok(()))?;
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| queue_work(stream.as_raw())));
        let tracked = stream.enqueue(&accesses, &mut |_| Ok(()));
        if tracked.is_err() && stream.open_capture().is_none() {
            // The buffers do not know of the work, so it has to end now.
            stream.queue().finish().ok();
        }
        let outcome = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        tracked.map(|()| outcome)
    }
}

impl fmt::Debug for ForeignWork<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForeignWork")
            .field("stream", self.stream)
            .finish_non_exhaustive()
    }
}
