//! The simulator's controls, and an allocator that counts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use redwave::Runtime;
use redwave_harness::Test;

/// Runs the test alone, on two small simulated devices with the default checks.
pub(crate) fn simulated(test: Test, settings: &[(&str, &str)]) -> Test {
    let defaults = [
        ("REDWAVE_PLATFORM", "sim"),
        ("REDWAVE_SIM_ARCH", "gfx1100"),
        ("REDWAVE_SIM_DEVICES", "2"),
        ("REDWAVE_SIM_MEMORY", "1M"),
        ("REDWAVE_SIM_CHECK", "memory"),
    ];
    test.alone(&[&defaults, settings].concat())
}

/// # Safety
/// `F` must be the type of the simulator's function `name`.
unsafe fn control<F>(name: &str) -> F {
    let address = Runtime::global()
        .unwrap()
        .library()
        .symbol(name)
        .expect(name);
    // SAFETY: by the caller's promise.
    unsafe { std::mem::transmute_copy(&address) }
}

pub(crate) fn live_handles() -> u64 {
    // SAFETY: this is the function's type.
    unsafe { control::<extern "C" fn() -> u64>("redwaveSimLiveHandles")() }
}

/// Makes the `nth` call from now fail, or none for 0. Returns how many calls were made since the last time.
pub(crate) fn fail_call(nth: u64) -> u64 {
    // SAFETY: this is the function's type.
    unsafe { control::<extern "C" fn(u64) -> u64>("redwaveSimFailCall")(nth) }
}

pub(crate) fn lose_device(ordinal: i32) {
    // SAFETY: this is the function's type.
    let code = unsafe { control::<extern "C" fn(i32) -> u32>("redwaveSimLoseDevice")(ordinal) };
    assert_eq!(code, 0);
}

thread_local! {
    /// How often this thread has allocated.
    pub(crate) static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

/// What the process has on the heap, the simulator's bookkeeping included.
pub(crate) fn heap_bytes() -> usize {
    HEAP_BYTES.load(Ordering::Relaxed)
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both methods forward to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        HEAP_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
