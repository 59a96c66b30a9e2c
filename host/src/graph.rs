use std::fmt;

use crate::capturing::Entered;
use crate::driver::{GraphExecHandle, GraphHandle};
use crate::memory::Access;
use crate::owned::Owned;
use crate::stream::{Capture, Recording, Role};
use crate::{Error, Result, Stream};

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
        let entered = Entered::new(queue.id);
        work(&capturing)?;
        drop(entered);
        Graph::new(capturing)
    }
}

impl Graph {
    fn new(mut stream: Stream) -> Result<Self> {
        let Role::Capturing(capture) = std::mem::replace(&mut stream.role, Role::Plain) else {
            return Err(Error::NotCapturable("a finished capture"));
        };
        let (graph, recording) = capture.finish()?;
        let device = stream.device().clone();
        let _current = device.enter()?;
        let exec = device.retry_out_of_memory(|| {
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
        device.retry_out_of_memory(|| queue.submit_graph(&accesses, launches, &mut launch))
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
