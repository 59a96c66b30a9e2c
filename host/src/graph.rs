use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use crate::driver::{CaptureMode, GraphExecHandle, GraphHandle, StreamFlags, StreamHandle};
use crate::memory::{Access, Allocation, Mode, Span};
use crate::owned::{Owned, release_postponed};
use crate::queue::{Call, Launches, Queue, Slot};
use crate::stream::Role;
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

thread_local! {
    /// The queues whose `Stream::capture` this thread is inside, innermost last. Other threads may go on using them.
    static ENTERED: RefCell<Vec<*const Queue>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(crate) fn is_capturing_here(queue: &Queue) -> bool {
    ENTERED
        .try_with(|entered| entered.borrow().contains(&std::ptr::from_ref(queue)))
        .unwrap_or(false)
}

/// Keeps a queue in `ENTERED` while it lives.
struct Entered;

impl Entered {
    fn new(queue: &Queue) -> Self {
        // A thread that is ending has no list left, and goes unchecked.
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().push(queue));
        Self
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().pop());
    }
}

/// What captured work uses, kept alive. A replay is tracked as one operation with all these accesses.
#[derive(Default)]
struct Recording {
    memory: Vec<(Arc<Allocation>, Span, Mode)>,
    /// What has been written so far, by the address of the `Allocation`.
    written: HashMap<usize, Vec<Span>>,
    launches: Launches,
}

impl Recording {
    /// Leaves out an access to bytes that the graph has itself written: poison from before a replay cannot reach it.
    fn add(&mut self, accesses: &[Access<'_>]) {
        for access in accesses {
            let key = Arc::as_ptr(access.allocation).addr();
            let written = self.written.entry(key).or_default();
            if access.span.is_covered_by(written) {
                continue;
            }
            if access.writes() {
                written.push(access.span);
            }
            access.allocation.is_captured.store(true, Ordering::Relaxed);
            self.memory
                .push((access.allocation.clone(), access.span, access.mode));
        }
    }
}

/// An open capture. It has a stream of its own, so that no stream that buffers know of is ever capturing, and is
/// relaxed, so that any thread may go on allocating, dropping and synchronising.
pub(crate) struct Capture {
    device: Device,
    stream: Owned<StreamHandle>,
    /// Where its launches report a panic.
    slot: Slot,
    recording: Mutex<Recording>,
    is_open: bool,
    _counted: Counted,
}

impl Capture {
    fn begin(queue: &Queue) -> Result<Self> {
        let device = &queue.device;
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
            slot: queue.slot_for_graph(),
            recording: Mutex::default(),
            is_open: true,
            _counted: counted,
        })
    }

    pub(crate) fn handle(&self) -> StreamHandle {
        *self.stream
    }

    /// Notes a kernel of `module`, and gives the slot that it reports to.
    pub(crate) fn add_launch(&self, module: &Module, prints: bool) -> Slot {
        let Launches { modules, slots } = &mut lock(&self.recording).launches;
        if !modules.iter().any(|known| known.is(module)) {
            modules.push(module.clone());
        }
        let slot = if prints { Slot::PRINTING } else { self.slot };
        *slots |= slot.bit();
        slot
    }

    pub(crate) fn record(&self, accesses: &[Access<'_>], call: Call<'_>) -> Result<()> {
        let _current = self.device.enter()?;
        let mut recording = lock(&self.recording);
        recording.add(accesses);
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
    /// or uses ordinary host memory gives [`Error::NotCapturable`], as does any use of `self` by `work`.
    #[doc(alias = "hipStreamBeginCapture", alias = "hipStreamEndCapture")]
    pub fn capture(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        let queue = self.live_queue("another capture")?;
        let capturing = self.share(Role::Capturing(Capture::begin(queue)?));
        let entered = Entered::new(queue);
        work(&capturing)?;
        drop(entered);
        Graph::new(capturing)
    }
}

impl Graph {
    fn new(mut stream: Stream) -> Result<Self> {
        let Role::Capturing(mut capture) = std::mem::replace(&mut stream.role, Role::Plain) else {
            return Err(Error::NotCapturable("a finished capture"));
        };
        let graph = capture.end()?;
        let mut recording = std::mem::take(&mut *lock(&capture.recording));
        let key = |(allocation, span, mode): &(Arc<Allocation>, _, _)| {
            (Arc::as_ptr(allocation), *mode, *span)
        };
        recording.memory.sort_by_key(key);
        recording.memory.dedup_by_key(|entry| key(entry));
        let device = stream.device().clone();
        let _current = device.enter()?;
        let exec = device.with_room(|| {
            // SAFETY: the graph is live, and the executable one is new.
            Ok(unsafe { Owned::new(&device, device.driver().instantiate_graph(*graph)?) })
        })?;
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
    /// [`Error::Panic`] if it would read poisoned data.
    #[doc(alias = "hipGraphLaunch")]
    pub fn replay(&self) -> Result<()> {
        let queue = self.stream.live_queue("a replay")?;
        let accesses: Vec<_> = (self.recording.memory.iter())
            .map(|&(ref allocation, span, mode)| Access {
                allocation,
                span,
                mode,
            })
            .collect();
        let (device, launches) = (&queue.device, &self.recording.launches);
        // SAFETY: the graph is live, and all that it uses is alive and tracked.
        let mut launch = |stream| unsafe { device.driver().launch_graph(*self.exec, stream) };
        device.with_room(|| queue.submit_graph(&accesses, launches, &mut launch))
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
