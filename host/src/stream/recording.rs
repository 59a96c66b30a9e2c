//! Records the work that is queued on a stream during a capture.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use crate::capturing::Counted;
use crate::driver::{CaptureMode, GraphHandle, StreamFlags, StreamHandle};
use crate::memory::{Access, Allocation, Mode, Span};
use crate::owned::{Owned, release_postponed};
use crate::queue::{Call, Launches, Queue, Slot};
use crate::{Device, Module, Result, lock};

/// What captured work uses, kept alive. A replay is tracked as one operation with all these accesses.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) memory: Vec<(Arc<Allocation>, Span, Mode)>,
    /// What has been written so far, by the address of the `Allocation`.
    written: HashMap<usize, Vec<Span>>,
    pub(crate) launches: Launches,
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
    /// These two are last and in this order: the capture ends, stops counting, and then lets the releases go ahead.
    _counted: Counted,
    _releases: ReleasePostponed,
}

struct ReleasePostponed;

impl Drop for ReleasePostponed {
    fn drop(&mut self) {
        release_postponed();
    }
}

impl Capture {
    pub(crate) fn begin(queue: &Queue) -> Result<Self> {
        let device = &queue.device;
        let _current = device.enter()?;
        let stream = Owned::stream(device, StreamFlags::NON_BLOCKING)?;
        let releases = ReleasePostponed;
        let counted = Counted::new();
        // SAFETY: the stream is new.
        unsafe { device.driver().begin_capture(*stream, CaptureMode::Relaxed) }?;
        Ok(Self {
            device: device.clone(),
            stream,
            slot: queue.slot_for_graph(),
            recording: Mutex::default(),
            is_open: true,
            _counted: counted,
            _releases: releases,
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

    /// Ends it, and gives the graph and what that uses, sorted as `Queue::submit_graph` needs.
    pub(crate) fn finish(mut self) -> Result<(Owned<GraphHandle>, Recording)> {
        let graph = self.end()?;
        let mut recording = std::mem::take(&mut *lock(&self.recording));
        let key = |(allocation, span, mode): &(Arc<Allocation>, _, _)| {
            (Arc::as_ptr(allocation), *mode, *span)
        };
        recording.memory.sort_by_key(key);
        recording.memory.dedup_by_key(|entry| key(entry));
        Ok((graph, recording))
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
