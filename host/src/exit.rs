//! Prints the panics that no call has returned when the program ends.

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::queue::Queue;
use crate::{Device, KernelPanic, lock};

/// How long an exit waits for the work on streams that were never dropped.
const TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(1);

/// One for each registration of `at_exit`.
static DEVICES: Mutex<Vec<Device>> = Mutex::new(Vec::new());
/// A forked child inherits the registrations, but not the runtime's threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// Exit handlers run last first, so this must follow the runtime's start-up for ours to find it still working.
pub(crate) fn watch(device: &Device) {
    PROCESS.store(process::id(), Ordering::Relaxed);
    lock(&DEVICES).push(device.clone());
    // SAFETY: the handler lasts as long as the code that registers it. Only a message is lost if this fails.
    unsafe { libc::atexit(at_exit) };
}

extern "C" fn at_exit() {
    if PROCESS.load(Ordering::Relaxed) != process::id() {
        return;
    }
    let Some(device) = lock(&DEVICES).pop() else {
        return;
    };
    let (abandoned, queues) = (device.abandoned_panics(), device.queues());
    if queues.is_empty() {
        return print(abandoned);
    }
    // The runtime's state for this thread is already destroyed, and another thread may hold a queue's lock for ever.
    let deadline = Instant::now() + TIMEOUT;
    let inspect = move || print(abandoned.into_iter().chain(panics_of(&queues, deadline)));
    if let Ok(inspector) = thread::Builder::new().spawn(inspect) {
        wait_until(deadline + TIMEOUT / 3, || inspector.is_finished());
    }
}

fn panics_of(queues: &[Arc<Queue>], deadline: Instant) -> impl Iterator<Item = KernelPanic> {
    queues.iter().filter_map(move |queue| {
        wait_until(deadline, || {
            queue.has_completed(queue.submitted()) || queue.is_idle().unwrap_or(true)
        });
        queue.peek_at_panic()
    })
}

fn wait_until(deadline: Instant, is_done: impl Fn() -> bool) {
    while !is_done() && Instant::now() < deadline {
        thread::sleep(POLL);
    }
}

fn print(panics: impl IntoIterator<Item = KernelPanic>) {
    let mut printed = Vec::new();
    for panic in panics {
        // Each stream that used a failed launch's results has its panic.
        if !printed.contains(&panic) {
            // Nothing more can be done about a closed stderr.
            let _ = writeln!(
                std::io::stderr(),
                "redwave: no call returned this error: {panic}"
            );
            printed.push(panic);
        }
    }
}
