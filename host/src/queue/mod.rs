//! A stream's bookkeeping. Each operation takes the next sequence number, and buffers remember those numbers.
//!
//! Locks are taken in this order: one queue's `state`, then allocations' uses, then any `fence`, `sources` or `doubts`.

mod doubts;
mod failures;
mod mailbox;
mod order;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use doubts::Doubts;
pub(crate) use failures::Incident;
use failures::{Failure, Source};
use mailbox::Mailbox;
pub(crate) use order::Call;
use order::Fence;

use crate::driver::{Address, StreamHandle};
use crate::module::{Kernel, Module};
use crate::owned::Owned;
use crate::{Device, Result, lock};

/// An operation's place in its queue, from 1.
pub(crate) type Seq = u64;

pub(crate) struct Queue {
    id: u64,
    pub(crate) device: Device,
    pub(crate) handle: StreamHandle,
    /// The first argument of every kernel.
    pub(crate) control: Address,
    /// Held while an operation is queued, so that numbers follow the stream's real order.
    state: Mutex<State>,
    submitted: AtomicU64,
    /// Everything up to here has finished, and the mailbox has been read since.
    completed: AtomicU64,
    /// As `completed`, and no panic up to here is still to be reported.
    cleared: AtomicU64,
    /// False once a borrowed stream has been given back. Read-locked by those who use it without holding a `Stream`.
    is_live: RwLock<bool>,
    fence: Mutex<Fence>,
    sources: Mutex<Vec<Source>>,
    pub(crate) doubts: Doubts,
    /// Last, since the fence must go first. A borrowed stream has none.
    owner: Option<Owned<StreamHandle>>,
}

struct State {
    mailbox: Mailbox,
    /// The kernels that may still be running. This keeps their modules loaded.
    launched: Vec<Launched>,
    /// How far this queue has already waited for others, by id.
    waited: Vec<(u64, Seq)>,
    failures: Vec<Failure>,
    /// Printed text, if it is being collected.
    output: Option<String>,
    /// The `Stream` is gone, so nobody would wait for more work.
    closed: bool,
}

struct Launched {
    module: Module,
    kernel: usize,
    first: Seq,
    last: Seq,
}

impl Queue {
    /// # Safety
    /// `handle` must be a stream of `device`, which must be current. Without an `owner` it must live until `close`.
    pub(crate) unsafe fn new(
        device: &Device,
        handle: StreamHandle,
        owner: Option<Owned<StreamHandle>>,
    ) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        // SAFETY: the caller vouches for the stream.
        let mailbox = unsafe { Mailbox::new(device, handle) }?;
        let queue = Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            device: device.clone(),
            handle,
            control: mailbox.control(),
            state: Mutex::new(State {
                mailbox,
                launched: Vec::with_capacity(16),
                waited: Vec::new(),
                failures: Vec::new(),
                output: None,
                closed: false,
            }),
            submitted: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            cleared: AtomicU64::new(0),
            is_live: RwLock::new(true),
            fence: Mutex::default(),
            sources: Mutex::default(),
            doubts: Doubts::default(),
            owner,
        });
        lock(&device.0.queues).push(Arc::downgrade(&queue));
        Ok(queue)
    }

    pub(crate) fn submitted(&self) -> Seq {
        self.submitted.load(Ordering::Acquire)
    }

    pub(crate) fn has_completed(&self, seq: Seq) -> bool {
        seq <= self.completed.load(Ordering::Acquire)
    }

    pub(crate) fn has_cleared(&self, seq: Seq) -> bool {
        seq <= self.cleared.load(Ordering::Acquire)
    }

    /// Waits for everything queued so far, and returns how far that is. A panic is kept for `report`.
    pub(crate) fn finish(&self) -> Result<Seq> {
        let through = self.submitted();
        self.drain()?;
        self.settle(through).map(|()| through)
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

    /// Makes room in the mailbox for the lines of `kernel`, which takes a wait the first time.
    pub(crate) fn prepare_for(&self, kernel: &Kernel) -> Result<()> {
        if !kernel.prints {
            return Ok(());
        }
        let mut state = lock(&self.state);
        if state.mailbox.holds_lines() {
            return Ok(());
        }
        self.drain()?;
        self.collect(&mut state)?;
        let _current = self.device.enter()?;
        // SAFETY: the stream is idle, and the lock keeps it so.
        unsafe { state.mailbox.make_room_for_lines(&self.device, self.handle) }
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
        lock(&self.state).closed = true;
        if let Err(error) = self.finish() {
            self.device.0.cleanup.defer(error);
            // Only so that one failed call loses no panic; a second failure adds nothing to the first.
            self.finish().ok();
        }
        *self.is_live.write().unwrap_or_else(PoisonError::into_inner) = self.owner.is_some();
        // Two queues that are each other's source would otherwise keep each other alive.
        drop(std::mem::take(&mut *lock(&self.sources)));
        lock(&self.device.0.queues).retain(|queue| !std::ptr::eq(queue.as_ptr(), self));
        if let Some(incident) = self.unseen_incident() {
            let mut abandoned = lock(&self.device.0.abandoned);
            abandoned.take_if(|earlier| earlier.is_seen());
            abandoned.get_or_insert(incident);
        }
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
