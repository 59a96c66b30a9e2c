//! Which captures are open. While any is, HIP refuses the calls that wait for a whole device.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

/// Names a stream's queue. No two ever have the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueueId(u64);

impl QueueId {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// How many captures are open in the process.
static CAPTURES: RwLock<usize> = RwLock::new(0);

/// Runs `call` unless a capture is open, and keeps one from opening meanwhile.
pub(crate) fn unless_capturing<T>(call: impl FnOnce() -> T) -> Option<T> {
    let captures = CAPTURES.read().unwrap_or_else(PoisonError::into_inner);
    (*captures == 0).then(call)
}

/// Counts as an open capture while it lives.
pub(crate) struct Counted(());

impl Counted {
    pub(crate) fn new() -> Self {
        *CAPTURES.write().unwrap_or_else(PoisonError::into_inner) += 1;
        Self(())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *CAPTURES.write().unwrap_or_else(PoisonError::into_inner) -= 1;
    }
}

thread_local! {
    /// The queues whose `Stream::capture` this thread is inside, innermost last. Other threads may go on using them.
    static ENTERED: RefCell<Vec<QueueId>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(crate) fn is_capturing_here(queue: QueueId) -> bool {
    ENTERED
        .try_with(|entered| entered.borrow().contains(&queue))
        .unwrap_or(false)
}

/// Keeps a queue in `ENTERED` while it lives.
pub(crate) struct Entered(());

impl Entered {
    pub(crate) fn new(queue: QueueId) -> Self {
        // A thread that is ending has no list left, and goes unchecked.
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().push(queue));
        Self(())
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = ENTERED.try_with(|entered| entered.borrow_mut().pop());
    }
}
