//! Streams, and the order that HIP gives their work.

use std::fmt;
use std::time::Instant;

use super::hazards::Clock;
use super::queues::{Job, Point};
use super::sync::Milestone;
use super::{CaptureState, Code, Handle, Locked, Result, Runtime, Work, thread};
use crate::settings::Sabotage;

/// A stream with this much pending work starts on it unasked.
const BACKLOG: usize = 4096;
/// A stream with this much pending work blocks its caller, as a full hardware queue does.
const FULL: usize = 4 * BACKLOG;

/// A stream that exists, as opposed to a handle, which may be dead or stand for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StreamId(pub(super) Handle);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Null,
    PerThread,
    Created {
        blocking: bool,
    },
    /// A parallel branch of one launch of a graph.
    Branch,
}

/// How findings name a stream.
#[derive(Clone, Copy)]
pub(super) struct StreamName(StreamId, Role, usize);

impl fmt::Display for StreamName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(StreamId(Handle(handle)), role, device) = self;
        match role {
            Role::Null => write!(f, "the null stream"),
            Role::PerThread => write!(f, "a per-thread stream"),
            Role::Created { .. } => write!(f, "stream {handle:#x}"),
            Role::Branch => write!(f, "a branch of a graph"),
        }?;
        write!(f, " of device {device}")
    }
}

pub(crate) struct Stream {
    pub(crate) device: usize,
    pub(crate) priority: i32,
    pub(crate) capture: CaptureState,
    pub(super) role: Role,
    /// A destroyed stream is kept until its work is done and accounted for.
    pub(super) destroyed: bool,
    /// This stream's place in every clock.
    pub(super) lane: usize,
    /// What the stream's last job is ordered after, itself included.
    pub(super) clock: Clock,
    /// When its last finished job would have ended, had every job started as soon as it could.
    pub(super) eager_end: Instant,
}

impl Stream {
    /// Whether its work is ordered against the null stream's.
    pub(crate) fn is_blocking(&self) -> bool {
        !matches!(self.role, Role::Created { blocking: false } | Role::Branch)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.role == Role::Null
    }

    pub(super) fn is_owned_by_program(&self) -> bool {
        matches!(self.role, Role::Created { .. }) && !self.destroyed
    }
}

impl Runtime {
    pub(super) fn add_stream(&mut self, device: usize, role: Role) -> StreamId {
        let id = StreamId(self.new_handle());
        let lane = self
            .hazards
            .as_mut()
            .map_or(0, |hazards| hazards.take_lane());
        let (capture, clock) = (CaptureState::None, Clock::default());
        self.streams.insert(
            id,
            Stream {
                device,
                priority: 0,
                capture,
                role,
                destroyed: false,
                lane,
                clock,
                eager_end: Instant::now(),
            },
        );
        id
    }

    pub(crate) fn create_stream(&mut self, blocking: bool, priority: i32) -> Result<Handle> {
        let id = self.add_stream(self.current_device()?, Role::Created { blocking });
        self.stream_mut(id).priority = priority;
        Ok(id.0)
    }

    /// Gives up the handle without waiting. Pending work still runs.
    pub(crate) fn destroy_stream(&mut self, id: StreamId) {
        self.abandon_capture(id);
        self.stream_mut(id).destroyed = true;
        self.destroyed.push(id);
        self.sweep_streams();
    }

    pub(crate) fn destroy_streams_of(&mut self, device: usize) {
        let ends = self.ends_of(|stream| stream.device == device && stream.is_owned_by_program());
        ends.into_iter()
            .for_each(|end| self.destroy_stream(end.stream));
    }

    /// Drops the destroyed streams about which there is nothing left to say.
    pub(super) fn sweep_streams(&mut self) {
        self.destroyed.retain(|id| {
            let Some(stream) = self.streams.get(id) else {
                return false;
            };
            let finished = self.queues.len(*id) == 0
                && !self.faults.iter().any(|fault| fault.origin() == *id)
                && (self.hazards.as_mut()).is_none_or(|hazards| hazards.return_lane(stream));
            if finished {
                self.streams.remove(id);
                self.unsettled.remove(id);
            }
            !finished
        });
    }

    pub(crate) fn stream(&self, id: StreamId) -> &Stream {
        &self.streams[&id]
    }

    pub(super) fn stream_mut(&mut self, id: StreamId) -> &mut Stream {
        self.streams
            .get_mut(&id)
            .expect("a stream outlives the uses of its id")
    }

    pub(super) fn stream_name(&self, id: StreamId) -> StreamName {
        StreamName(id, self.stream(id).role, self.stream(id).device)
    }

    pub(crate) fn is_destroyed(&self, id: StreamId) -> bool {
        self.streams.get(&id).is_none_or(|stream| stream.destroyed)
    }

    /// The stream that the program created under `handle`.
    pub(crate) fn created_stream(&self, handle: Handle) -> Result<StreamId> {
        if self
            .streams
            .get(&StreamId(handle))
            .is_some_and(Stream::is_owned_by_program)
        {
            return Ok(StreamId(handle));
        }
        let finding = format!("stream {:#x} was destroyed or never existed", handle.0);
        Err(Code::ContextIsDestroyed.because(finding))
    }

    /// The stream that `handle` means on this thread.
    pub(crate) fn stream_for(&mut self, handle: Handle) -> Result<StreamId> {
        match handle {
            Handle::NULL | Handle::LEGACY_STREAM => {
                Ok(self.devices[thread::DEVICE.get()].null_stream)
            }
            Handle::PER_THREAD_STREAM => self.per_thread_stream(),
            _ => self.created_stream(handle),
        }
    }

    /// The same, unless its device is lost.
    pub(crate) fn find_stream(&mut self, handle: Handle) -> Result<StreamId> {
        let id = self.stream_for(handle)?;
        self.check_present(self.stream(id).device).map(|()| id)
    }

    fn per_thread_stream(&mut self) -> Result<StreamId> {
        let device = thread::DEVICE.get();
        let found = thread::STREAMS.try_with(|own| {
            let own = &mut own.borrow_mut().0;
            let known = own
                .iter()
                .find(|(owner, _)| *owner == device)
                .map(|(_, id)| *id);
            known.unwrap_or_else(|| {
                let id = self.add_stream(device, Role::PerThread);
                own.push((device, id));
                id
            })
        });
        found.map_err(|_| Code::ContextIsDestroyed.because("the thread's own stream ended with it"))
    }

    /// The ends of the other streams that HIP orders before new work on `id`.
    pub(super) fn implicitly_before(&self, id: StreamId) -> Vec<Point> {
        let stream = self.stream(id);
        if stream.is_null() {
            self.ends_of(|other| {
                other.device == stream.device && other.is_blocking() && !other.is_null()
            })
        } else if stream.is_blocking() {
            vec![self.queues.end_of(self.devices[stream.device].null_stream)]
        } else {
            Vec::new()
        }
    }

    pub(super) fn ends_of(&self, wanted: impl Fn(&Stream) -> bool) -> Vec<Point> {
        let streams = self.streams.iter().filter(|(_, stream)| wanted(stream));
        streams.map(|(id, _)| self.queues.end_of(*id)).collect()
    }

    /// Queues `work` after all that the streams in `after` have been given so far.
    pub(crate) fn enqueue(&mut self, id: StreamId, work: Work, after: Vec<StreamId>) -> Point {
        let mut points = self.implicitly_before(id);
        points.extend(after.into_iter().map(|stream| self.queues.end_of(stream)));
        self.push(id, work, self.milestone(points))
    }

    /// Queues `work` after a milestone, without the implicit order.
    pub(super) fn push(&mut self, id: StreamId, work: Work, after: Milestone) -> Point {
        let Milestone {
            points: mut after,
            mut clock,
        } = after;
        let point = self.queues.next_point(id);
        self.unsettled.insert(id, point.serial);
        if let (Some(hazards), Some(stream)) = (&self.hazards, self.streams.get_mut(&id)) {
            clock.join(&stream.clock);
            clock.join(&hazards.host);
            clock.advance(stream.lane, point.serial);
            stream.clock.clone_from(&clock);
        }
        if self.faults.is_empty() {
            after.retain(|point| !self.queues.is_done(*point));
        }
        let moves_bytes = matches!(work, Work::Copy { .. } | Work::Fill { .. });
        // A host function is how a program waits without blocking.
        let awaited = matches!(work, Work::Host(_));
        self.queues.push(Job {
            point,
            work,
            after,
            clock,
            queued: Instant::now(),
        });
        if moves_bytes && self.settings.sabotage == Some(Sabotage::ReorderStream) {
            self.queues.overtake_kernel(id);
        }
        if awaited || self.queues.len(id) == BACKLOG {
            self.hurry(vec![point]);
        }
        self.workers.keep_watch();
        point
    }
}

impl Locked {
    /// Queues `work`, or records it if the stream is capturing, which leaves nothing to wait for.
    pub(crate) fn submit(&mut self, id: StreamId, work: Work) -> Result<Option<Milestone>> {
        if self.is_capturing(id)? {
            self.capture_work(id, work, Vec::new());
            return Ok(None);
        }
        let point = self.enqueue(id, work, Vec::new());
        let done = self.milestone(vec![point]);
        self.throttle(id);
        Ok(Some(done))
    }

    /// Queues `work` for a call that synchronises, unless this is a case where HIP returns early.
    pub(crate) fn submit_blocking(
        &mut self,
        id: StreamId,
        work: Work,
        returns_early: bool,
    ) -> Result {
        let device = self.stream(id).device;
        match self.submit(id, work)? {
            Some(done) if !returns_early => self.synchronize(&done, device),
            _ => Ok(()),
        }
    }

    /// Keeps a program that never synchronises from queueing without end.
    pub(super) fn throttle(&mut self, id: StreamId) {
        if self.queues.len(id) >= FULL {
            let end = self.queues.end_of(id);
            self.wait_unseen(vec![end]);
        }
    }
}
