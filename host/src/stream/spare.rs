//! Reusing a stream's last small temporary.
//!
//! Allocating and freeing in stream order holds a stream up for about two microseconds, which
//! shows in an algorithm that needs a few kilobytes on every call.

use std::sync::{Arc, Mutex};

use crate::memory::Allocation;
use crate::queue::Queue;
use crate::{Result, lock};

const MOST_BYTES: usize = 64 << 10;

/// The allocation and its size. Only that size reuses it, so a sanitizer still knows its end.
#[derive(Default)]
pub(super) struct Spare(Mutex<Option<(Arc<Allocation>, usize)>>);

impl Spare {
    /// As [`Allocation::in_stream_order`].
    pub(super) fn allocate(&self, queue: &Arc<Queue>, bytes: usize) -> Result<Arc<Allocation>> {
        if !(1..=MOST_BYTES).contains(&bytes) {
            return Allocation::in_stream_order(queue, bytes);
        }
        let last = lock(&self.0).take();
        let allocation = match last {
            Some((last, size)) if size == bytes && Arc::strong_count(&last) == 1 => {
                last.start_afresh(queue, bytes)?;
                last
            }
            _ => Allocation::in_stream_order(queue, bytes)?,
        };
        // Freeing may wait, so it is done outside the lock.
        let _replaced = lock(&self.0).replace((allocation.clone(), bytes));
        Ok(allocation)
    }

    pub(super) fn clear(&self) {
        let _last = lock(&self.0).take();
    }
}
