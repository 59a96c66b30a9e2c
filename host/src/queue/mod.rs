//! A stream's bookkeeping. Each operation takes the next sequence number, and buffers remember those numbers.
//!
//! Locks are taken in this order: one queue's `state`, then allocations' uses, then any `fence`.

mod mailbox;
mod order;
mod origin;
mod outcome;
mod slots;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use mailbox::{Mailboxes, Pinned};
use order::Fence;
pub(crate) use order::{Call, Launches};
pub(crate) use origin::{Epoch, Lineage, Origin, report};
use slots::SlotTable;
pub(crate) use slots::{Slot, Slots};

use crate::capturing::QueueId;
use crate::driver::{Address, StreamHandle};
use crate::module::Module;
use crate::owned::Owned;
use crate::{Device, Result, lock};

/// An operation's place in its queue, from 1.
pub(crate) type Seq = u64;

pub(crate) struct Queue {
    pub(crate) id: QueueId,
    pub(crate) device: Device,
    pub(crate) handle: StreamHandle,
    /// Held while an operation is queued, so that numbers follow the stream's real order.
    state: Mutex<State>,
    submitted: AtomicU64,
    /// Everything up to here has finished, and the mailboxes have been read since.
    completed: AtomicU64,
    /// The `Stream` is gone.
    is_closed: AtomicBool,
    /// False once a borrowed stream has been given back. Read-locked by those who use it without holding a `Stream`.
    is_live: RwLock<bool>,
    fence: Mutex<Fence>,
    /// Last, since the fence must go first. A borrowed stream has none.
    owner: Option<Owned<StreamHandle>>,
}

struct State {
    mailboxes: Mailboxes,
    slots: SlotTable,
    epoch: Arc<Epoch>,
    /// The modules whose kernels may still be running, each with its last launch. This keeps them loaded.
    modules: Vec<(Module, Seq)>,
    /// How far this queue has already waited for others, by id.
    waited: Vec<(QueueId, Seq)>,
    /// What a wait for an operation has yet to report: this queue's panics, and the launches of other queues whose
    /// results it used.
    unreported: Vec<(Seq, Origin)>,
    /// Printed text, if it is being collected.
    output: Option<String>,
}

impl Queue {
    /// # Safety
    /// `handle` must be a stream of `device`, which must be current. Without an `owner` it must live until `close`.
    pub(crate) unsafe fn new(
        device: &Device,
        handle: StreamHandle,
        owner: Option<Owned<StreamHandle>>,
    ) -> Result<Arc<Self>> {
        // SAFETY: the caller vouches for the stream.
        let mailboxes = unsafe { Mailboxes::new(device, handle) }?;
        let queue = Arc::new_cyclic(|queue| Self {
            id: QueueId::new(),
            device: device.clone(),
            handle,
            state: Mutex::new(State {
                mailboxes,
                slots: SlotTable::new(),
                epoch: Epoch::new(queue.clone()),
                modules: Vec::with_capacity(4),
                waited: Vec::new(),
                unreported: Vec::new(),
                output: None,
            }),
            submitted: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            is_closed: AtomicBool::new(false),
            is_live: RwLock::new(true),
            fence: Mutex::default(),
            owner,
        });
        lock(&device.0.queues).insert(queue.id, Arc::downgrade(&queue));
        Ok(queue)
    }

    pub(crate) fn submitted(&self) -> Seq {
        self.submitted.load(Ordering::Acquire)
    }

    pub(crate) fn has_completed(&self, seq: Seq) -> bool {
        seq <= self.completed.load(Ordering::Acquire)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }

    /// Whether the stream has no work left, without waiting.
    pub(crate) fn is_idle(&self) -> Result<bool> {
        let _current = self.device.enter()?;
        // SAFETY: the handle is live.
        let is_idle = self.if_live(|| unsafe { self.device.driver().query_stream(self.handle) });
        Ok(is_idle.unwrap_or(Ok(true))?)
    }

    /// Waits for everything queued so far, and returns how far that is. A panic is kept for `report`.
    pub(crate) fn finish(&self) -> Result<Seq> {
        let through = self.submitted();
        self.drain()?;
        self.retire(through).map(|()| through)
    }

    /// Waits until the operation `seq` has finished.
    pub(crate) fn finish_through(&self, seq: Seq) -> Result<()> {
        if self.has_completed(seq) {
            Ok(())
        } else {
            self.finish().map(drop)
        }
    }

    fn drain(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.if_live(|| unsafe { drain(&self.device, self.handle) })
            .unwrap_or(Ok(()))
    }

    /// Runs `call` unless the stream has been given back, in which case all its work has finished.
    fn if_live<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let is_live = self.is_live.read().unwrap_or_else(PoisonError::into_inner);
        is_live.then(call)
    }

    /// Allocates the buffer for printed lines, which takes a wait the first time.
    pub(crate) fn prepare_to_print(&self) -> Result<()> {
        if lock(&self.state).mailboxes.can_print() {
            return Ok(());
        }
        // Outside the lock, since an allocation may have to wait for this queue to give memory back.
        let mailbox = Pinned::for_printing(&self.device)?;
        let _current = self.device.enter()?;
        let mailboxes = &mut lock(&self.state).mailboxes;
        if mailboxes.can_print() {
            return Ok(());
        }
        // SAFETY: the stream is live, and no kernel that prints is queued before this has succeeded.
        unsafe { mailboxes.start_printing(mailbox, &self.device, self.handle) }
    }

    /// The slot for the launches of a new graph.
    pub(crate) fn slot_for_graph(&self) -> Slot {
        lock(&self.state).slots.for_graph()
    }

    /// The first argument of a launch that reports to `slot`.
    pub(crate) fn control(&self, slot: Slot) -> Address {
        lock(&self.state).mailboxes.control(slot)
    }

    pub(crate) fn collect_output(&self) {
        lock(&self.state).output.get_or_insert_default();
    }

    pub(crate) fn take_output(&self) -> String {
        lock(&self.state)
            .output
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// Ends the queue's use of its stream. Buffers may still ask it how their work went.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        if let Err(error) = self.finish() {
            self.device.0.cleanup.defer(error);
            // Only so that one failed call loses no panic; a second failure adds nothing to the first.
            self.finish().ok();
        }
        *self.is_live.write().unwrap_or_else(PoisonError::into_inner) = self.owner.is_some();
        self.device.0.cache.forget(self);
        match self.take_failures(Seq::MAX, |_| true) {
            Ok(failures) => self.device.abandon(failures),
            Err(error) => self.device.0.cleanup.defer(error),
        }
        lock(&self.device.0.queues).remove(&self.id);
    }
}

/// Waits for a stream. After a failure it waits once more, since the caller is about to let go of memory.
///
/// # Safety
/// `stream` must be a live stream of `device`.
pub(crate) unsafe fn drain(device: &Device, stream: StreamHandle) -> Result<()> {
    let wait = || -> Result<()> {
        let _current = device.enter()?;
        // SAFETY: the caller vouches for the stream.
        Ok(unsafe { device.driver().synchronize_stream(stream) }?)
    };
    wait().inspect_err(|_| drop(wait()))
}
