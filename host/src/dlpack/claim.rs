//! Which addresses the imported arrays use. Python may pass one tensor twice, which no borrow checker sees.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::ExchangeError;
use crate::lock;

struct Entry {
    id: u64,
    addresses: Range<usize>,
    writes: bool,
}

static CLAIMED: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// The right to read some addresses, until it is dropped.
pub(super) struct Claim {
    id: u64,
    addresses: Range<usize>,
}

impl Claim {
    pub(super) fn new(addresses: Range<usize>) -> Result<Self, ExchangeError> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let claim = Self { id, addresses };
        claim.enter(false).map(|()| claim)
    }

    /// Makes it the right to write them too, which no other claim may then share.
    pub(super) fn make_exclusive(&self) -> Result<(), ExchangeError> {
        self.enter(true)
    }

    fn enter(&self, writes: bool) -> Result<(), ExchangeError> {
        let (mut claimed, Self { id, addresses }) = (lock(&CLAIMED), self);
        let conflicts = |other: &Entry| {
            let Range { start, end } = other.addresses;
            other.id != *id
                && (writes || other.writes)
                && start.max(addresses.start) < end.min(addresses.end)
        };
        if claimed.iter().any(conflicts) {
            return Err(ExchangeError::Aliased);
        }
        claimed.retain(|entry| entry.id != *id);
        claimed.push(Entry {
            id: *id,
            addresses: addresses.clone(),
            writes,
        });
        Ok(())
    }

    pub(super) fn release(&self) {
        lock(&CLAIMED).retain(|entry| entry.id != self.id);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}
