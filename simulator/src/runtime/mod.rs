//! The state behind HIP's functions: one value under one lock, which is never held while work runs.

mod capture;
mod device;
mod error;
mod event;
mod execute;
mod hazards;
mod heap;
mod image;
mod module;
mod queues;
mod region;
mod stream;
mod sync;
pub(crate) mod thread;
mod work;
mod worker;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::process;
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use capture::{CaptureMode, CaptureState, Graph};
pub(crate) use device::Device;
pub(crate) use error::{Code, Error, Result};
pub(crate) use event::Event;
pub(crate) use image::copy_image;
pub(crate) use module::Function;
pub(crate) use region::Region;
pub(crate) use stream::{Stream, StreamId};
pub(crate) use work::{Launch, Work};

use crate::settings::Settings;

/// A stream, event, module, function, graph or executable graph. No value is ever used twice, so
/// a destroyed handle and one of another kind are both just unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Handle(usize);

impl Handle {
    pub(crate) const NULL: Self = Self(0);
    const LEGACY_STREAM: Self = Self(1);
    pub(crate) const PER_THREAD_STREAM: Self = Self(2);

    /// Whether this names the current device's null stream.
    pub(crate) fn is_null_stream(self) -> bool {
        matches!(self, Self::NULL | Self::LEGACY_STREAM)
    }
}

pub(crate) struct Runtime {
    pub(crate) settings: Settings,
    pub(crate) devices: Vec<Device>,
    pub(crate) heap: heap::Heap,
    pub(crate) events: HashMap<Handle, Event>,
    pub(crate) modules: HashMap<Handle, module::Module>,
    pub(crate) functions: HashMap<Handle, Function>,
    pub(crate) graphs: HashMap<Handle, Arc<Graph>>,
    pub(crate) executables: HashMap<Handle, Arc<Graph>>,
    /// Whether launches are counted, which slows them.
    pub(crate) counting: bool,
    /// The counters of the launch that finished last, as JSON.
    pub(crate) counters: Option<String>,
    streams: BTreeMap<StreamId, Stream>,
    /// The streams whose work no wait for the device has settled, each with the serial of its last job.
    unsettled: BTreeMap<StreamId, u64>,
    /// Streams that are kept until their work is done and accounted for.
    destroyed: Vec<StreamId>,
    captures: BTreeMap<Handle, capture::Capture>,
    queues: queues::Queues,
    faults: Vec<sync::Fault>,
    waiters: Vec<sync::Waiter>,
    workers: worker::Workers,
    /// Present when every check is on.
    hazards: Option<hazards::Hazards>,
    last_handle: usize,
}

static RUNTIME: LazyLock<Result<Mutex<Runtime>>> = LazyLock::new(|| {
    let settings = Settings::from_env().map_err(|error| Code::NotInitialized.because(error))?;
    Code::NoDevice.when(settings.devices.is_empty())?;
    Ok(Mutex::new(Runtime::new(settings)))
});

impl Runtime {
    fn new(settings: Settings) -> Self {
        let mut runtime = Self {
            devices: Vec::new(),
            heap: heap::Heap::new(&settings),
            events: HashMap::new(),
            modules: HashMap::new(),
            functions: HashMap::new(),
            graphs: HashMap::new(),
            executables: HashMap::new(),
            counting: settings.print_counters || settings.profile.is_some(),
            counters: None,
            streams: BTreeMap::new(),
            unsettled: BTreeMap::new(),
            destroyed: Vec::new(),
            captures: BTreeMap::new(),
            queues: queues::Queues::new(&settings),
            faults: Vec::new(),
            waiters: Vec::new(),
            workers: worker::Workers::default(),
            hazards: settings.check_all.then(hazards::Hazards::default),
            last_handle: 0x5100_0000,
            settings,
        };
        for (ordinal, model) in runtime.settings.devices.clone().into_iter().enumerate() {
            let null_stream = runtime.add_stream(ordinal, stream::Role::Null);
            let pool = runtime.new_handle();
            runtime.devices.push(Device::new(model, null_stream, pool));
        }
        runtime
    }

    /// Starts the runtime on first use.
    pub(crate) fn lock() -> Result<Locked> {
        // A forked child has none of the threads that run work, and one of them may have held the lock.
        static PROCESS: LazyLock<u32> = LazyLock::new(process::id);
        if *PROCESS != process::id() {
            return Err(Code::NotInitialized.because(
                "the simulator, like a GPU, cannot be used in a process that was forked after it had started; start the child afresh, as Python's `spawn` does",
            ));
        }
        let runtime = RUNTIME.as_ref().map_err(Error::clone)?;
        Ok(Locked(Some(
            runtime.lock().unwrap_or_else(PoisonError::into_inner),
        )))
    }

    pub(crate) fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        Handle(self.last_handle)
    }

    /// How many things the program has made and not yet released.
    pub(crate) fn live_handles(&self) -> usize {
        self.heap.live()
            + self
                .streams
                .values()
                .filter(|stream| stream.is_owned_by_program())
                .count()
            + self.events.len()
            + self.modules.len()
            + self.graphs.len()
            + self.executables.len()
    }
}

/// The runtime, held. The guard is absent only inside this type's own methods.
pub(crate) struct Locked(Option<MutexGuard<'static, Runtime>>);

impl Locked {
    /// Runs `work` while other threads use the runtime.
    pub(crate) fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.0 = None;
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        *self = Runtime::lock().expect("the runtime has started");
        result.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// Lets other threads use the runtime until `signal` is raised or `limit` has passed.
    fn sleep(&mut self, signal: &Condvar, limit: Duration) {
        self.0 = self.0.take().map(|guard| {
            signal
                .wait_timeout(guard, limit)
                .unwrap_or_else(PoisonError::into_inner)
                .0
        });
    }
}

impl Deref for Locked {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.0.as_ref().expect("the lock is held")
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Runtime {
        self.0.as_mut().expect("the lock is held")
    }
}

/// Runs `work`, turning a panic into an error, since none may reach C or end a worker.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or("a panic");
        Err(Code::Unknown.because(format!("a bug in the simulator: {message}")))
    })
}
