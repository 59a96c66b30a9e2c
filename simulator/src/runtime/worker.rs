//! The threads that run queued work. They come with it, and go when there has been none for a while.

use std::sync::Condvar;
use std::time::{Duration, Instant};

use super::{Runtime, thread};

/// How often an idle worker looks for work that is overdue.
const TICK: Duration = Duration::from_millis(5);
const LINGER: Duration = Duration::from_millis(500);
/// Host functions are the program's code, and get the stack that C programs expect.
const STACK_BYTES: usize = 8 << 20;

static WAKE: Condvar = Condvar::new();

#[derive(Default)]
pub(super) struct Workers {
    /// Those that are not running a job.
    idle: usize,
}

impl Workers {
    /// Makes sure that some thread is watching the queues.
    pub(super) fn keep_watch(&mut self) {
        if self.idle == 0 {
            let builder = std::thread::Builder::new().name("redwave-sim".into());
            // If the host is out of threads, whoever waits for the work asks again.
            self.idle += usize::from(builder.stack_size(STACK_BYTES).spawn(work).is_ok());
        }
    }

    /// Has the queues looked at now.
    pub(super) fn wake(&mut self) {
        self.keep_watch();
        WAKE.notify_one();
    }
}

fn work() {
    thread::IS_WORKER.set(true);
    let Ok(mut runtime) = Runtime::lock() else {
        return;
    };
    let mut last_job = Instant::now();
    loop {
        if let Some(job) = runtime.queues.start_next() {
            runtime.workers.idle -= 1;
            runtime.workers.keep_watch();
            runtime.execute(&job);
            runtime.workers.idle += 1;
            last_job = Instant::now();
        } else if last_job.elapsed() > LINGER
            && (runtime.queues.is_empty() || runtime.workers.idle > 1)
        {
            runtime.workers.idle -= 1;
            return;
        } else {
            runtime.sleep(&WAKE, TICK);
        }
    }
}
