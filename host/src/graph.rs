use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use crate::driver::{CaptureMode, GraphExecHandle, GraphHandle, StreamFlags, StreamHandle};
use crate::memory::{Access, Allocation, Mode};
use crate::owned::{Owned, release_postponed};
use crate::queue::Call;
use crate::{Device, Error, Module, Result, Stream, lock};

/// How many captures are open in the process.
static CAPTURES: RwLock<usize> = RwLock::new(0);

/// Runs `call` unless a capture is open, and keeps one from opening meanwhile.
pub(crate) fn unless_capturing<T>(call: impl FnOnce() -> T) -> Option<T> {
    let captures = CAPTURES.read().unwrap_or_else(PoisonError::into_inner);
    (*captures == 0).then(call)
}

/// Counts as an open capture while it lives.
struct Counted;

impl Counted {
    fn new() -> Self {
        *CAPTURES.write().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *CAPTURES.write().unwrap_or_else(PoisonError::into_inner) -= 1;
        release_postponed();
    }
}

/// What captured work uses, kept alive.
#[derive(Default)]
struct Recording {
    memory: Vec<(Arc<Allocation>, usize, usize, Mode)>,
    kernels: Vec<(Module, usize)>,
}

/// An open capture. It has a stream of its own, so that no stream that buffers know of is ever capturing, and is
/// relaxed, so that any thread may go on allocating, dropping and synchronising.
pub(crate) struct Capture {
    device: Device,
    stream: Owned<StreamHandle>,
    recording: Mutex<Recording>,
    is_open: bool,
    _counted: Counted,
}

impl Capture {
    fn begin(device: &Device) -> Result<Self> {
        let _current = device.enter()?;
        let (stream, counted) = (
            device.create_stream(StreamFlags::NON_BLOCKING)?,
            Counted::new(),
        );
        // SAFETY: the stream is new.
        unsafe { device.driver().begin_capture(*stream, CaptureMode::Relaxed) }?;
        Ok(Self {
            device: device.clone(),
            stream,
            recording: Mutex::default(),
            is_open: true,
            _counted: counted,
        })
    }

    pub(crate) fn handle(&self) -> StreamHandle {
        *self.stream
    }

    pub(crate) fn record(
        &self,
        device: &Device,
        accesses: &[Access<'_>],
        kernel: Option<(&Module, usize)>,
        call: Call<'_>,
    ) -> Result<()> {
        let _current = device.enter()?;
        let mut recording = lock(&self.recording);
        let memory = accesses.iter().map(|access| {
            (
                access.allocation.clone(),
                access.start,
                access.end,
                access.mode,
            )
        });
        recording.memory.extend(memory);
        if let Some((module, kernel)) = kernel
            && !recording
                .kernels
                .iter()
                .any(|known| known.1 == kernel && known.0.is(module))
        {
            recording.kernels.push((module.clone(), kernel));
        }
        Ok(call(self.handle())?)
    }

    fn end(&mut self) -> Result<Owned<GraphHandle>> {
        let _current = self.device.enter()?;
        // SAFETY: the stream is live, and the graph that it gives is new.
        let graph = unsafe {
            Owned::new(
                &self.device,
                self.device.driver().end_capture(*self.stream)?,
            )
        };
        self.is_open = false;
        Ok(graph)
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        if self.is_open {
            // The caller is already returning an error, or panicking.
            self.end().ok();
        }
    }
}

/// Captured work, which [`replay`](Self::replay) queues with one call. It keeps its stream, buffers and modules alive.
pub struct Graph {
    /// Before the rest, and after the wait in `drop`.
    exec: Owned<GraphExecHandle>,
    _graph: Owned<GraphHandle>,
    recording: Recording,
    stream: Stream,
}

impl Stream {
    /// Records what `work` queues on the stream that it is given, without running it.
    ///
    /// ```
    /// # let gpu = redwave::Device::open(0)?;
    /// # let stream = gpu.stream()?;
    /// let (mut input, mut output) = (gpu.pinned::<u32>(2)?, stream.zeros::<u32>(2)?);
    /// let graph = stream.capture(|stream| stream.copy(&input, &mut output))?;
    /// for round in 1..4 {
    ///     input.write()?.fill(round);
    ///     graph.replay()?;
    ///     assert_eq!(stream.download(&output)?, [round; 2]);
    /// }
    /// # Ok::<(), redwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// That of `work`. Launches, fills, allocations and copies between buffers can be captured; anything that waits
    /// or uses ordinary host memory gives [`Error::NotCapturable`].
    #[doc(alias = "hipStreamBeginCapture", alias = "hipStreamEndCapture")]
    pub fn capture(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.live_queue("another capture")?;
        let mut capturing = self.share();
        capturing.capture = Some(Capture::begin(self.device())?);
        work(&capturing)?;
        Graph::new(capturing)
    }
}

impl Graph {
    fn new(mut stream: Stream) -> Result<Self> {
        let mut capture = stream
            .capture
            .take()
            .ok_or(Error::NotCapturable("a finished capture"))?;
        let graph = capture.end()?;
        let mut recording = std::mem::take(&mut *lock(&capture.recording));
        let key = |(allocation, start, end, mode): &(Arc<Allocation>, _, _, _)| {
            (Arc::as_ptr(allocation), *mode, *start, *end)
        };
        recording.memory.sort_by_key(key);
        recording.memory.dedup_by_key(|entry| key(entry));
        let device = stream.device().clone();
        let _current = device.enter()?;
        // SAFETY: the graph is live, and the executable one is new.
        let exec = unsafe { Owned::new(&device, device.driver().instantiate_graph(*graph)?) };
        Ok(Self {
            exec,
            _graph: graph,
            recording,
            stream,
        })
    }

    /// Queues the work on the stream that it was captured from, ordered against other uses of its buffers.
    ///
    /// # Errors
    /// [`Error::BorrowedByHost`] while the host holds a conflicting borrow of one of its pinned buffers.
    #[doc(alias = "hipGraphLaunch")]
    pub fn replay(&self) -> Result<()> {
        let Recording { memory, kernels } = &self.recording;
        let accesses: Vec<_> = memory
            .iter()
            .map(|&(ref allocation, start, end, mode)| Access {
                allocation,
                start,
                end,
                mode,
            })
            .collect();
        let driver = self.stream.device().driver();
        // SAFETY: the graph is live, and all that it uses is alive and tracked.
        self.stream
            .queue()
            .submit_graph(&accesses, kernels, &mut |stream| unsafe {
                driver.launch_graph(*self.exec, stream)
            })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // HIP does not promise that a graph may be destroyed while it runs.
        let queue = self.stream.queue();
        if let Err(error) = queue.finish_through(queue.submitted()) {
            queue.device.0.cleanup.defer(error);
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}
