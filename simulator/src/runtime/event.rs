//! Events.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::sync::Milestone;
use super::{CaptureState, Code, Handle, Locked, Result, Runtime, StreamId, Work};

#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) device: usize,
    pub(crate) timed: bool,
    record: Record,
}

/// Where an event was last recorded.
#[derive(Clone)]
enum Record {
    Never,
    Queued(Recording),
    Captured { capture: Handle, node: usize },
}

#[derive(Clone)]
pub(crate) struct Recording {
    pub(crate) stream: StreamId,
    pub(crate) milestone: Milestone,
    pub(crate) time: Arc<OnceLock<Instant>>,
}

impl Event {
    pub(crate) fn new(device: usize, timed: bool) -> Self {
        Self {
            device,
            timed,
            record: Record::Never,
        }
    }
}

impl Runtime {
    pub(crate) fn event(&self, handle: Handle) -> Result<&Event> {
        Code::InvalidHandle.when(handle == Handle::NULL)?;
        let event = self.events.get(&handle).ok_or_else(|| {
            Code::InvalidHandle.because(format!(
                "event {:#x} was destroyed or never existed",
                handle.0
            ))
        })?;
        self.check_present(event.device).map(|()| event)
    }

    /// What the host can wait for through an event, if anything.
    pub(crate) fn recording(&mut self, handle: Handle) -> Result<Option<Recording>> {
        match self.event(handle)?.record.clone() {
            Record::Queued(recording) => Ok(Some(recording)),
            Record::Captured { capture, .. } if self.invalidate(|id, _| id == capture) => {
                Err(Code::CapturedEvent.into())
            }
            Record::Never | Record::Captured { .. } => Ok(None),
        }
    }
}

impl Locked {
    pub(crate) fn record_event(&mut self, handle: Handle, stream: StreamId) -> Result {
        let (event_device, stream_device) =
            (self.event(handle)?.device, self.stream(stream).device);
        if event_device != stream_device {
            return Err(Code::InvalidHandle.because(format!(
                "the event belongs to device {event_device} and the stream to device {stream_device}"
            )));
        }
        let record = if self.is_capturing(stream)? {
            let (capture, node) = self.capture_work(stream, Work::Nothing, Vec::new());
            Record::Captured { capture, node }
        } else {
            let time = Arc::new(OnceLock::new());
            let point = self.enqueue(stream, Work::Mark(time.clone()), Vec::new());
            let milestone = self.milestone(vec![point]);
            Record::Queued(Recording {
                stream,
                milestone,
                time,
            })
        };
        self.events
            .entry(handle)
            .and_modify(|event| event.record = record);
        self.throttle(stream);
        Ok(())
    }

    pub(crate) fn wait_for_event(&mut self, stream: StreamId, handle: Handle) -> Result {
        let record = self.event(handle)?.record.clone();
        let capturing = self.is_capturing(stream)?;
        match record {
            Record::Captured { capture, node } if self.captures.contains_key(&capture) => {
                self.join_capture(stream, capture, node)
            }
            // HIP really does skip the wait when the recording stream is gone.
            Record::Queued(recording) if !self.is_destroyed(recording.stream) => {
                if self.stream(recording.stream).capture != CaptureState::None {
                    return Err(Code::StreamCaptureIsolation
                        .because("the event was recorded before its stream began to capture"));
                }
                // A graph cannot depend on work outside it, so such a wait leaves no trace there.
                if !capturing {
                    let mut after = self.milestone(self.implicitly_before(stream));
                    after.include(&recording.milestone);
                    self.push(stream, Work::Nothing, after);
                    self.throttle(stream);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
