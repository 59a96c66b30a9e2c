//! The simulator's own functions, with which tests look inside it and make it fail.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::LocalKey;

use crate::runtime::{Runtime, thread};

/// HIP calls since `redwaveSimFailCall`. Both values change only while the runtime is locked.
static CALLS: AtomicU64 = AtomicU64::new(0);
/// Which of them is to fail, counting from 1.
static DOOMED_CALL: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static COUNTERS: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Counts a call.
pub(super) fn must_fail() -> bool {
    CALLS.fetch_add(1, Ordering::Relaxed) + 1 == DOOMED_CALL.load(Ordering::Relaxed)
}

pub(super) fn fail_call(nth: u64) -> u64 {
    let _no_call_in_between = Runtime::lock();
    DOOMED_CALL.store(nth, Ordering::Relaxed);
    CALLS.swap(0, Ordering::Relaxed)
}

fn lend(text: &'static LocalKey<RefCell<Option<CString>>>) -> *const c_char {
    let text = text.try_with(|text| text.borrow().as_ref().map(|text| text.as_ptr()));
    text.ok().flatten().unwrap_or(ptr::null())
}

pub(super) fn last_finding() -> *const c_char {
    lend(&thread::LAST_FINDING)
}

pub(super) fn counters() -> *const c_char {
    let json = Runtime::lock().ok().and_then(|mut runtime| {
        runtime.counting = true;
        runtime.counters.clone()
    });
    // If the thread is ending, `lend` finds nothing either.
    let _ = COUNTERS.try_with(|text| text.replace(json.and_then(|json| CString::new(json).ok())));
    lend(&COUNTERS)
}

pub(super) fn live_handles() -> u64 {
    Runtime::lock().map_or(0, |runtime| runtime.live_handles() as u64)
}

pub(super) fn lose_device(ordinal: i32) -> u32 {
    let result = Runtime::lock().and_then(|mut runtime| {
        let device = runtime.ordinal(ordinal)?;
        runtime.devices[device].lost = true;
        Ok(())
    });
    super::status::conclude("redwaveSimLoseDevice", result)
}
