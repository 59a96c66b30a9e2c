//! Driver objects that are given back when dropped, where no error can be returned.

use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::capturing::unless_capturing;
use crate::driver::{
    self, EventFlags, EventHandle, GraphExecHandle, GraphHandle, StreamFlags, StreamHandle,
};
use crate::raw::code;
use crate::{Device, Error, Result, lock};

/// Something that must be given back to its device.
pub(crate) trait Release: Send + 'static {
    /// # Safety
    /// `device` must own it and be current, nothing may use it afterwards, and no earlier call may have succeeded.
    unsafe fn release(&self, device: &Device) -> Result<()>;
}

macro_rules! released_by {
    ($($handle:ty => $method:ident,)*) => {$(
        impl Release for $handle {
            unsafe fn release(&self, device: &Device) -> Result<()> {
                // SAFETY: the caller's promise is the driver's requirement.
                Ok(unsafe { device.driver().$method(*self) }?)
            }
        }
    )*};
}

released_by! {
    StreamHandle => destroy_stream,
    EventHandle => destroy_event,
    GraphHandle => destroy_graph,
    GraphExecHandle => destroy_graph_exec,
}

/// A driver object that is released when dropped.
pub(crate) struct Owned<T: Release> {
    device: Device,
    object: Option<T>,
}

impl<T: Release> Owned<T> {
    /// # Safety
    /// `object` must be a live object of `device` that nothing else releases.
    pub(crate) unsafe fn new(device: &Device, object: T) -> Self {
        Self {
            device: device.clone(),
            object: Some(object),
        }
    }
}

impl Owned<StreamHandle> {
    /// Creates a stream. The device must be current.
    pub(crate) fn stream(device: &Device, flags: StreamFlags) -> Result<Self> {
        let handle = device.retry_out_of_memory(|| Ok(device.driver().create_stream(flags)?))?;
        // SAFETY: the stream is new.
        Ok(unsafe { Self::new(device, handle) })
    }
}

impl Owned<EventHandle> {
    /// Creates an event.
    pub(crate) fn event(device: &Device, flags: EventFlags) -> Result<Self> {
        let _current = device.enter()?;
        let handle = device.driver().create_event(flags)?;
        // SAFETY: the event is new.
        Ok(unsafe { Self::new(device, handle) })
    }
}

impl<T: Release> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.object.as_ref().expect("only `drop` takes the object")
    }
}

impl<T: Release> Drop for Owned<T> {
    fn drop(&mut self) {
        if let Some(object) = self.object.take() {
            release(&self.device, Box::new(object));
        }
    }
}

/// Objects whose release would have ruined a capture.
static POSTPONED: Mutex<Vec<(Device, Box<dyn Release>)>> = Mutex::new(Vec::new());

/// Makes a call that waits for the whole device inside HIP, or has it postponed if a capture is open.
pub(crate) fn outside_captures(call: impl FnOnce() -> driver::Result<()>) -> Result<()> {
    Ok(unless_capturing(call).ok_or(Error::NotCapturable("a release"))??)
}

/// Whether a capture, ours or another library's, is the cause.
pub(crate) fn is_refused_by_capture(error: &Error) -> bool {
    matches!(error, Error::NotCapturable(_))
        || error.code() == Some(code::STREAM_CAPTURE_UNSUPPORTED)
}

/// Tries twice, so that one failed call leaks nothing.
fn release(device: &Device, object: Box<dyn Release>) {
    let attempt = || {
        let _current = device.enter()?;
        // SAFETY: the object comes from a dropped `Owned`, and the loop ends at the first success.
        unsafe { object.release(device) }
    };
    for _ in 0..2 {
        match attempt() {
            Ok(()) => return,
            Err(error) if is_refused_by_capture(&error) => {
                lock(&POSTPONED).push((device.clone(), object));
                device.0.cleanup.needed.store(true, Ordering::Release);
                return;
            }
            Err(error) => device.0.cleanup.defer(error),
        }
    }
}

pub(crate) fn release_postponed() {
    let postponed = std::mem::take(&mut *lock(&POSTPONED));
    for (device, object) in postponed {
        release(&device, object);
    }
}

/// What a device's drops have left for the next synchronising call.
#[derive(Default)]
pub(crate) struct Cleanup {
    needed: AtomicBool,
    error: Mutex<Option<Error>>,
}

impl Cleanup {
    /// Keeps `error` for later, unless an earlier one is waiting.
    pub(crate) fn defer(&self, error: Error) {
        lock(&self.error).get_or_insert(error);
        self.needed.store(true, Ordering::Release);
    }

    /// Releases what was postponed, and returns the deferred error.
    pub(crate) fn finish(&self) -> Result<()> {
        if !self.needed.load(Ordering::Relaxed) || !self.needed.swap(false, Ordering::Acquire) {
            return Ok(());
        }
        release_postponed();
        lock(&self.error)
            .take()
            .map_or(Ok(()), |error| Err(Error::Deferred(Box::new(error))))
    }
}
