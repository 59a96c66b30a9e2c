//! Stream capture, the calls that it forbids, and the graphs that it makes.

use std::sync::Arc;
use std::thread::ThreadId;

use super::stream::Role;
use super::sync::Milestone;
use super::{Code, Handle, Locked, Result, Runtime, StreamId, Work, thread};

/// A `hipStreamCaptureMode`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CaptureState {
    None,
    Active {
        capture: Handle,
        branch: usize,
    },
    /// Lasts until the stream is destroyed.
    Invalidated,
}

/// Captured work. Each stream that took part is a branch, and the origin is branch 0.
#[derive(Default)]
pub(crate) struct Graph {
    /// In the order they were captured.
    nodes: Vec<Node>,
    /// The device of each branch.
    devices: Vec<usize>,
}

struct Node {
    branch: usize,
    work: Work,
    /// The nodes on other branches that come first.
    after: Vec<usize>,
}

impl Graph {
    /// Whether the end of the origin comes after all work.
    fn is_joined(&self) -> bool {
        // For each branch, how many of the graph's nodes lie up to the last one known to be joined.
        let mut joined = vec![0; self.devices.len()];
        joined[0] = self.nodes.len();
        self.nodes.iter().enumerate().rev().all(|(index, node)| {
            if index >= joined[node.branch] {
                return matches!(node.work, Work::Nothing);
            }
            for &earlier in &node.after {
                let branch = self.nodes[earlier].branch;
                joined[branch] = joined[branch].max(earlier + 1);
            }
            true
        })
    }
}

pub(super) struct Capture {
    mode: CaptureMode,
    thread: ThreadId,
    /// The stream of each branch.
    streams: Vec<StreamId>,
    graph: Graph,
    invalidated: bool,
}

impl Runtime {
    pub(crate) fn begin_capture(&mut self, id: StreamId, mode: CaptureMode) -> Result {
        Code::IllegalState.when(self.stream(id).capture != CaptureState::None)?;
        let capture = self.new_handle();
        let thread = std::thread::current().id();
        let (streams, graph) = (Vec::new(), Graph::default());
        self.captures.insert(
            capture,
            Capture {
                mode,
                thread,
                streams,
                graph,
                invalidated: false,
            },
        );
        self.add_branch(capture, id);
        Ok(())
    }

    fn add_branch(&mut self, handle: Handle, id: StreamId) {
        if let (Some(capture), Some(stream)) =
            (self.captures.get_mut(&handle), self.streams.get_mut(&id))
        {
            stream.capture = CaptureState::Active {
                capture: handle,
                branch: capture.streams.len(),
            };
            capture.streams.push(id);
            capture.graph.devices.push(stream.device);
        }
    }

    pub(crate) fn end_capture(&mut self, id: StreamId) -> Result<Arc<Graph>> {
        let handle = match self.stream(id).capture {
            CaptureState::None => return Err(Code::IllegalState.into()),
            CaptureState::Invalidated => return Err(Code::StreamCaptureInvalidated.into()),
            CaptureState::Active { capture, branch: 0 } => capture,
            CaptureState::Active { .. } => return Err(Code::StreamCaptureUnmatched.into()),
        };
        let Capture { mode, thread, .. } = self.captures[&handle];
        Code::StreamCaptureWrongThread
            .when(mode != CaptureMode::Relaxed && thread != std::thread::current().id())?;
        let capture = self.close_capture(handle).ok_or(Code::IllegalState)?;
        Code::StreamCaptureInvalidated.when(capture.invalidated)?;
        Code::StreamCaptureUnjoined.when(!capture.graph.is_joined())?;
        Ok(Arc::new(capture.graph))
    }

    fn close_capture(&mut self, handle: Handle) -> Option<Capture> {
        let capture = self.captures.remove(&handle)?;
        let state = if capture.invalidated {
            CaptureState::Invalidated
        } else {
            CaptureState::None
        };
        for id in &capture.streams {
            self.streams
                .entry(*id)
                .and_modify(|stream| stream.capture = state);
        }
        Some(capture)
    }

    /// Ends the capture that began on a stream which is being destroyed.
    pub(super) fn abandon_capture(&mut self, id: StreamId) {
        if let CaptureState::Active { capture, branch: 0 } = self.stream(id).capture {
            self.close_capture(capture);
        }
    }

    /// The stream's state, counting an open capture that has been ruined as invalidated.
    pub(crate) fn capture_state(&self, id: StreamId) -> CaptureState {
        match self.stream(id).capture {
            CaptureState::Active { capture, .. } if self.captures[&capture].invalidated => {
                CaptureState::Invalidated
            }
            state => state,
        }
    }

    /// Whether work for the stream is recorded rather than run. An error if it can be neither.
    pub(crate) fn is_capturing(&mut self, id: StreamId) -> Result<bool> {
        if let Some(capture) = self.capture_blocking(id) {
            self.invalidate(|id, _| id == capture);
            return Err(Code::StreamCaptureImplicit.into());
        }
        let state = self.capture_state(id);
        Code::StreamCaptureInvalidated.when(state == CaptureState::Invalidated)?;
        Ok(state != CaptureState::None)
    }

    /// For a null stream, a capture on one of the streams that its work would wait for.
    pub(crate) fn capture_blocking(&self, id: StreamId) -> Option<Handle> {
        let null =
            Some(self.stream(id)).filter(|stream| stream.is_null() && !self.captures.is_empty())?;
        self.streams
            .values()
            .find_map(|stream| match stream.capture {
                CaptureState::Active { capture, .. }
                    if stream.device == null.device && stream.is_blocking() =>
                {
                    Some(capture)
                }
                _ => None,
            })
    }

    /// Adds a node for a stream that is capturing, and says where it went.
    pub(super) fn capture_work(
        &mut self,
        id: StreamId,
        work: Work,
        after: Vec<usize>,
    ) -> (Handle, usize) {
        let CaptureState::Active { capture, branch } = self.stream(id).capture else {
            unreachable!("the caller has seen that the stream is capturing")
        };
        let nodes = &mut self
            .captures
            .get_mut(&capture)
            .expect("an active capture is open")
            .graph
            .nodes;
        nodes.push(Node {
            branch,
            work,
            after,
        });
        (capture, nodes.len() - 1)
    }

    /// Makes a stream wait for a captured event, which draws it into the capture.
    pub(super) fn join_capture(&mut self, id: StreamId, capture: Handle, node: usize) -> Result {
        let refusal = match self.stream(id).capture {
            _ if self.stream(id).is_null() => Some(Code::StreamCaptureImplicit),
            CaptureState::Active { capture: own, .. } => {
                (own != capture).then_some(Code::StreamCaptureMerge)
            }
            _ => {
                self.add_branch(capture, id);
                None
            }
        };
        if let Some(code) = refusal {
            self.invalidate(|id, _| id == capture);
            return Err(code.into());
        }
        self.capture_work(id, Work::Nothing, vec![node]);
        Ok(())
    }

    /// Ruins the open captures that match, and says whether there were any.
    pub(super) fn invalidate(&mut self, matches: impl Fn(Handle, &Capture) -> bool) -> bool {
        let ruined = self
            .captures
            .iter_mut()
            .filter(|(id, capture)| matches(**id, capture));
        ruined
            .map(|(_, capture)| capture.invalidated = true)
            .count()
            > 0
    }

    /// The rule for allocating and freeing, which depends on the modes of thread and capture.
    pub(crate) fn forbid_in_strict_capture(&mut self) -> Result {
        let own_mode = thread::CAPTURE_MODE.get();
        Code::StreamCaptureUnsupported.when(self.invalidate(|_, capture| {
            let own = capture.thread == std::thread::current().id();
            match (own_mode, capture.mode) {
                (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
                (CaptureMode::Global, CaptureMode::Global) => true,
                _ => own,
            }
        }))
    }

    /// The rule for blocking calls: no stream in the process may be capturing.
    pub(crate) fn forbid_in_any_capture(&mut self, code: Code) -> Result {
        code.when(self.invalidate(|_, _| true))
    }

    /// The rule for calls that cannot be recorded: the stream itself may not be capturing.
    pub(crate) fn forbid_capture_of(&mut self, id: StreamId) -> Result {
        let state = self.stream(id).capture;
        if let CaptureState::Active { capture, .. } = state {
            self.invalidate(|id, _| id == capture);
        }
        Code::StreamCaptureUnsupported.when(state != CaptureState::None)
    }
}

impl Locked {
    /// Replays a graph with each branch on a stream of its own, so that a missing edge shows.
    pub(crate) fn launch_graph(&mut self, graph: &Graph, origin: StreamId) -> Result {
        if graph.devices[0] != self.stream(origin).device {
            return Err(Code::InvalidValue.because(format!(
                "the graph was captured on device {}, but the stream is on device {}",
                graph.devices[0],
                self.stream(origin).device,
            )));
        }
        if self.is_capturing(origin)? {
            for node in &graph.nodes {
                self.capture_work(origin, node.work.clone(), Vec::new());
            }
            return Ok(());
        }
        let branches: Vec<_> = graph.devices[1..]
            .iter()
            .map(|device| self.add_stream(*device, Role::Branch))
            .collect();
        self.enqueue(origin, Work::Nothing, Vec::new());
        let mut queued: Vec<Milestone> = Vec::with_capacity(graph.nodes.len());
        for node in &graph.nodes {
            let stream = node
                .branch
                .checked_sub(1)
                .map_or(origin, |branch| branches[branch]);
            let mut after = Milestone::default();
            node.after
                .iter()
                .for_each(|earlier| after.include(&queued[*earlier]));
            let point = self.push(stream, node.work.clone(), after);
            queued.push(self.milestone(vec![point]));
        }
        self.enqueue(origin, Work::Nothing, branches.clone());
        branches
            .into_iter()
            .for_each(|branch| self.destroy_stream(branch));
        self.throttle(origin);
        Ok(())
    }
}
