//! Keeps the memory of dropped temporaries for the next ones, in stream order.
//!
//! HIP's own pools are no substitute: on Radeon cards, those of ROCm 7.2 lose data. A block here is ordinary device
//! memory that still knows the work queued on it, so reusing one takes neither a wait nor a driver call.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::Allocation;
use crate::queue::Queue;
use crate::{Device, Error, Platform, Result, lock};

/// The cache is trimmed to this fraction of the device's memory, and to so many blocks.
const MEMORY_DIVISOR: usize = 8;
const MOST_BLOCKS: usize = 1024;

/// Whose temporary a block is, or last was.
pub(super) struct Lease {
    queue: Arc<Queue>,
    bytes: usize,
}

struct Block {
    allocation: Allocation,
    lease: Lease,
}

/// One device's unused blocks. Dropping a block may wait, so none is dropped while `blocks` is locked.
#[derive(Default)]
pub(crate) struct Cache {
    /// The least recently used first.
    blocks: Mutex<Vec<Block>>,
    /// Held while the cache is being emptied, so that a second thread waits for the memory to be free.
    emptying: Mutex<()>,
    /// How often that has freed anything.
    emptied: AtomicU64,
}

/// Rounds up by at most an eighth, so that lengths which vary a little share a block.
fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((1 << bytes.ilog2() >> 3).max(512))
}

impl Allocation {
    /// A temporary for work on `queue`. Its contents are arbitrary.
    pub(crate) fn temporary(queue: &Arc<Queue>, bytes: usize) -> Result<Self> {
        let device = &queue.device;
        if bytes == 0 {
            return Ok(Self::empty(device));
        }
        let rounded = match device.platform() {
            // The sanitizer must see where the buffer ends.
            Platform::Sim => bytes,
            _ => size_class(bytes),
        };
        let (allocation, bytes) = match device.0.cache.take(queue, bytes, rounded) {
            Some(block) => (block.allocation, block.lease.bytes),
            None => {
                device.trim_cache();
                match Self::on_device(device, rounded) {
                    Err(Error::OutOfMemory(_)) if bytes < rounded => {
                        (Self::on_device(device, bytes)?, bytes)
                    }
                    allocated => (allocated?, rounded),
                }
            }
        };
        let queue = queue.clone();
        Ok(allocation.leased(Lease { queue, bytes }))
    }
}

impl Cache {
    /// A block of `least..=most` bytes. Another stream's must be idle, or the two would have to wait for each other.
    fn take(&self, queue: &Arc<Queue>, least: usize, most: usize) -> Option<Block> {
        let mut blocks = lock(&self.blocks);
        let index = blocks.iter().rposition(|Block { allocation, lease }| {
            (least..=most).contains(&lease.bytes)
                && (Arc::ptr_eq(&lease.queue, queue) || allocation.uses().are_over())
        })?;
        Some(blocks.remove(index))
    }

    /// Takes a block back, unless its stream is gone.
    pub(super) fn put(&self, allocation: Allocation, lease: Lease) {
        let block = Block { allocation, lease };
        let mut blocks = lock(&self.blocks);
        if !block.lease.queue.is_closed() {
            blocks.push(block);
        }
    }

    /// Frees the blocks of a queue that has been closed.
    pub(crate) fn forget(&self, queue: &Queue) {
        let is_its = |block: &mut Block| std::ptr::eq(&*block.lease.queue, queue);
        let _freed: Vec<_> = lock(&self.blocks).extract_if(.., is_its).collect();
    }

    /// Returns the new value of `emptied`.
    fn empty(&self) -> u64 {
        let _emptying = lock(&self.emptying);
        let blocks = std::mem::take(&mut *lock(&self.blocks));
        if !blocks.is_empty() {
            blocks
                .into_iter()
                .for_each(|block| block.allocation.free_at_once());
            self.emptied.fetch_add(1, Ordering::Release);
        }
        self.emptied.load(Ordering::Acquire)
    }
}

impl Device {
    /// Frees the memory that is being kept for [`Stream::scratch`](crate::Stream::scratch), once its work has finished.
    ///
    /// This crate does so whenever it runs out of memory. Call it to make room for another library.
    pub fn release_scratch(&self) {
        self.0.cache.empty();
    }

    /// Runs `allocate`, and again with the cache emptied if it ran out of memory. No queue's lock may be held.
    #[inline]
    pub(crate) fn retry_out_of_memory<T>(
        &self,
        mut allocate: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let cache = &self.0.cache;
        let before = cache.emptied.load(Ordering::Acquire);
        match allocate() {
            Ok(made) => Ok(made),
            Err(Error::OutOfMemory(_)) if cache.empty() != before => allocate(),
            Err(error) => Err(error),
        }
    }

    /// Frees the oldest blocks if the cache is over its limits. Freeing waits, so a drop leaves this to later calls.
    pub(crate) fn trim_cache(&self) {
        let mut blocks = lock(&self.0.cache.blocks);
        let mut budget = Some(self.properties().total_memory / MEMORY_DIVISOR);
        let fits = |block: &&Block| {
            budget = budget.and_then(|left| left.checked_sub(block.lease.bytes));
            budget.is_some()
        };
        let kept = blocks
            .iter()
            .rev()
            .take(MOST_BLOCKS)
            .take_while(fits)
            .count();
        let excess = blocks.len() - kept;
        let _freed: Vec<_> = blocks.drain(..excess).collect();
        drop(blocks);
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn a_size_class_holds_its_size_and_wastes_little() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in (0..63).cycle().take(10_000) {
            let bytes = random.usize(1 << bits..2 << bits);
            let class = size_class(bytes);
            assert!((bytes..bytes + (bytes / 8).max(512)).contains(&class));
            assert_eq!(size_class(class), class);
        }
    }
}
