use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::driver::{EventFlags, EventHandle};
use crate::owned::Owned;
use crate::queue::{Queue, Seq};
use crate::{Error, Result, Stream, lock};

/// A point in a stream, which the host or another stream can wait for.
pub struct Event {
    /// First, since HIP needs the stream for as long as the event lives.
    handle: Owned<EventHandle>,
    queue: Arc<Queue>,
    seq: Seq,
}

impl Stream {
    /// Marks the end of the work queued so far.
    #[doc(alias = "hipEventRecord", alias = "hipEventCreate")]
    pub fn record(&self) -> Result<Event> {
        self.record_with(EventFlags::DEFAULT)
    }

    /// As [`record`](Self::record), with flags.
    pub fn record_with(&self, flags: EventFlags) -> Result<Event> {
        let queue = self.live_queue("an event")?;
        let handle = Owned::event(&queue.device, flags)?;
        // SAFETY: the event and the stream are live objects of the current device.
        let (seq, _) = queue.submit(&[], &mut |stream| unsafe {
            queue.device.driver().record_event(*handle, stream)
        })?;
        Ok(Event {
            handle,
            queue: queue.clone(),
            seq,
        })
    }

    /// Holds later work back until `event`, of any device, has happened. Buffers never need this.
    #[doc(alias = "hipStreamWaitEvent")]
    pub fn wait(&self, event: &Event) -> Result<()> {
        let queue = self.live_queue("a wait for an event")?;
        queue.device.check_runtime(&event.queue.device)?;
        // SAFETY: both are live, and the event keeps its stream alive.
        queue.submit(&[], &mut |stream| unsafe {
            queue.device.driver().wait_event(stream, *event.handle)
        })?;
        queue.note_wait(&event.queue, event.seq);
        Ok(())
    }

    /// [`synchronize`](Self::synchronize) as a future, for the work queued before this call. Any executor can run it.
    ///
    /// ```
    /// async fn zeros(stream: &redwave::Stream, to: &mut redwave::PinnedBuffer<u8>) -> redwave::Result<()> {
    ///     stream.fill(to, 0)?;
    ///     stream.finished().await
    /// }
    /// ```
    pub fn finished(&self) -> Finished {
        let event = self.record_with(EventFlags::BLOCKING_SYNC | EventFlags::DISABLE_TIMING);
        Finished {
            event: event.map(Arc::new),
            waiter: None,
        }
    }
}

impl Event {
    /// Waits until it has happened.
    ///
    /// # Errors
    /// As [`Stream::synchronize`], for the work before it.
    #[doc(alias = "hipEventSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.report()
    }

    /// Whether it has happened, without waiting.
    ///
    /// # Errors
    /// As [`synchronize`](Self::synchronize), once it has.
    #[doc(alias = "hipEventQuery")]
    pub fn has_happened(&self) -> Result<bool> {
        let _current = self.queue.device.enter()?;
        // SAFETY: the event is live.
        let has_happened = unsafe { self.queue.device.driver().query_event(*self.handle) }?;
        if has_happened {
            self.queue.retire(self.seq)?;
            self.report()?;
        }
        Ok(has_happened)
    }

    /// Waits for both, and gives the device's time from `start` to this event, or zero if `start` came later.
    ///
    /// # Errors
    /// The driver's, if they are on different devices or either has [`EventFlags::DISABLE_TIMING`].
    #[doc(alias = "hipEventElapsedTime")]
    pub fn duration_since(&self, start: &Self) -> Result<Duration> {
        self.queue.device.check_runtime(&start.queue.device)?;
        start.synchronize()?;
        self.synchronize()?;
        let _current = self.queue.device.enter()?;
        // SAFETY: both events are live.
        let milliseconds = unsafe {
            self.queue
                .device
                .driver()
                .elapsed_ms(*start.handle, *self.handle)
        }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// Its `hipEvent_t`, or `CUevent`, for other libraries to wait on.
    pub fn as_raw(&self) -> *mut std::ffi::c_void {
        self.handle.0
    }

    fn wait(&self) -> Result<()> {
        if self.queue.has_completed(self.seq) {
            return Ok(());
        }
        let _current = self.queue.device.enter()?;
        // SAFETY: the event is live, and keeps its stream alive.
        unsafe { self.queue.device.driver().synchronize_event(*self.handle) }?;
        self.queue.retire(self.seq)
    }

    fn report(&self) -> Result<()> {
        self.queue.report(self.seq)?;
        self.queue.device.finish_drops()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("device", &self.queue.device.ordinal())
            .field("handle", &self.as_raw())
            .finish()
    }
}

/// The future of [`Stream::finished`]. Dropping it cancels nothing, and leaves a panic for the next wait.
#[derive(Debug)]
#[must_use = "a future waits only when it is polled"]
pub struct Finished {
    event: Result<Arc<Event>>,
    waiter: Option<Arc<Mutex<Waiter>>>,
}

/// Shared with the thread that sleeps on the event. A host callback might never run after a fault.
#[derive(Debug)]
struct Waiter {
    outcome: Option<Result<()>>,
    waker: Waker,
}

impl Finished {
    fn start(event: Arc<Event>, waker: &Waker) -> Result<Arc<Mutex<Waiter>>> {
        let waiter = Arc::new(Mutex::new(Waiter {
            outcome: None,
            waker: waker.clone(),
        }));
        let shared = waiter.clone();
        let wait = move || {
            let outcome = event.wait();
            drop(event);
            let mut shared = lock(&shared);
            shared.outcome = Some(outcome);
            let waker = std::mem::replace(&mut shared.waker, Waker::noop().clone());
            drop(shared);
            waker.wake();
        };
        match std::thread::Builder::new()
            .name("redwave-wait".to_owned())
            .spawn(wait)
        {
            Ok(_) => Ok(waiter),
            Err(error) => Err(Error::Thread(error.kind())),
        }
    }
}

impl Future for Finished {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let Self { event, waiter } = self.get_mut();
        let event = event.as_ref().map_err(Error::clone)?;
        let Some(waiter) = waiter else {
            if event.has_happened()? {
                return Poll::Ready(Ok(()));
            }
            *waiter = Some(Self::start(event.clone(), context.waker())?);
            return Poll::Pending;
        };
        let mut waiter = lock(waiter);
        waiter.waker.clone_from(context.waker());
        let outcome = waiter.outcome.clone();
        drop(waiter);
        outcome.map_or(Poll::Pending, |outcome| {
            Poll::Ready(outcome.and_then(|()| event.report()))
        })
    }
}
