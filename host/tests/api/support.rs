use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};

use redwave::raw::Library;
use redwave::{Device, Platform, Runtime};
use redwave_harness::{Result, Skip};

/// Asserts that `$result` is an error that matches `$pattern`.
macro_rules! assert_fails {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result {
            Err($pattern) $(if $guard)? => {}
            other => panic!("expected {}, got {:?}", stringify!($pattern), other.map(drop)),
        }
    };
}
pub(crate) use assert_fails;

/// A device of a runtime of its own, so that no other test's panic or deferred error reaches it.
pub(crate) fn gpu() -> Result<Device> {
    Ok(Runtime::open(Runtime::global()?.platform())?.device(0)?)
}

pub(crate) fn simulated() -> Result<Device> {
    Ok(Runtime::open(Platform::Sim)?.device(0)?)
}

pub(crate) fn peer_of(device: &Device) -> Result<Device> {
    if device.runtime().device_count() < 2 {
        return Err(Skip::Hardware("needs two devices".to_owned()).into());
    }
    Ok(device.runtime().device(1)?)
}

/// The simulator's function `name`.
///
/// # Safety
/// `F` must be its type.
pub(crate) unsafe fn sim_function<F>(name: &str) -> F {
    let address = redwave_sim_core::symbol(name).expect(name);
    // SAFETY: by the caller's promise.
    unsafe { std::mem::transmute_copy(&address) }
}

/// The simulator, with some functions replaced by `Some(address)` or removed by `Some(null)`.
///
/// # Safety
/// A replacement must have the type of its original.
pub(crate) unsafe fn mock(replace: fn(&str) -> Option<*const c_void>) -> Library {
    // SAFETY: by the caller's promise.
    unsafe {
        Library::from_lookup("a mock", move |name| {
            replace(name).or_else(|| redwave_sim_core::symbol(name))
        })
    }
}

pub(crate) fn live_handles() -> u64 {
    // SAFETY: this is the function's type.
    unsafe { sim_function::<extern "C" fn() -> u64>("redwaveSimLiveHandles")() }
}

/// Makes the `nth` call from now fail, or none for 0. Returns how many calls were made since the last time.
pub(crate) fn fail_call(nth: u64) -> u64 {
    // SAFETY: this is the function's type.
    unsafe { sim_function::<extern "C" fn(u64) -> u64>("redwaveSimFailCall")(nth) }
}

pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let (mut future, waker) = (
        std::pin::pin!(future),
        Arc::new(Unpark(thread::current())).into(),
    );
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

thread_local! {
    /// How often this thread has allocated.
    pub(crate) static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both methods forward to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
