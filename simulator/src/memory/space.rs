//! What one launch can reach.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Allocation, Kind, Label, Table};

/// Addresses below this are taken for an offset from null.
const NULL_REGION: u64 = 1 << 24;
/// A stray access further than this from every allocation is blamed on none.
const NEAR: u64 = 1 << 32;

/// Why an access is not allowed. The text completes "a read of 4 bytes at 0x10 ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum AccessError {
    #[error("goes through a null pointer")]
    Null,
    #[error("is out of bounds: offset {offset} of {nearest}")]
    OutOfBounds { nearest: Label, offset: i64 },
    #[error("is a use after free: offset {offset} of {freed}")]
    UseAfterFree { freed: Label, offset: u64 },
    #[error("reaches another device's memory without peer access: offset {offset} of {owner}")]
    NoPeerAccess { owner: Label, offset: u64 },
    #[error("is outside every device and pinned allocation")]
    Unmapped,
}

/// The allocations that were live at one moment, as one device sees them.
#[derive(Clone)]
pub(crate) struct AddressSpace {
    pub(super) live: Arc<Table>,
    pub(super) freed: Arc<Mutex<VecDeque<Label>>>,
    pub(super) device: usize,
    /// Bit `n` is set if device `n`'s memory can be reached.
    pub(super) peers: u64,
}

impl AddressSpace {
    /// The allocation that holds all `len` bytes at `address`.
    #[inline]
    pub(crate) fn resolve(&self, address: u64, len: u64) -> Result<&Allocation, AccessError> {
        match self.live.range(..=address).next_back() {
            Some((_, found)) if found.contains(address, len) && self.reaches(found) => Ok(found),
            _ => Err(self.explain(address, len)),
        }
    }

    fn reaches(&self, allocation: &Allocation) -> bool {
        allocation.device == self.device
            || matches!(allocation.kind, Kind::Pinned { .. })
            || self.peers >> allocation.device & 1 == 1
    }

    #[cold]
    fn explain(&self, address: u64, len: u64) -> AccessError {
        if address < NULL_REGION {
            return AccessError::Null;
        }
        let below = self
            .live
            .range(..=address)
            .next_back()
            .map(|(_, found)| found.label());
        let above = self
            .live
            .range(address..)
            .next()
            .map(|(_, found)| found.label());
        let holds = |label: &Label| address.wrapping_sub(label.base) < label.len;
        if let Some(owner) = below.filter(holds) {
            let offset = address - owner.base;
            if len <= owner.len - offset {
                return AccessError::NoPeerAccess { owner, offset };
            }
        } else {
            let freed = self.freed.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(freed) = freed.iter().rev().copied().find(holds) {
                return AccessError::UseAfterFree {
                    freed,
                    offset: address - freed.base,
                };
            }
        }
        let below = below.map(|label| (address.saturating_sub(label.base + label.len), label));
        // Overruns are far more common than underruns, so the allocation above must be much closer.
        let above = above.map(|label| ((label.base - address).saturating_mul(16), label));
        match below
            .into_iter()
            .chain(above)
            .min_by_key(|(distance, _)| *distance)
        {
            Some((distance, nearest)) if distance < NEAR => AccessError::OutOfBounds {
                nearest,
                offset: address.wrapping_sub(nearest.base) as i64,
            },
            _ => AccessError::Unmapped,
        }
    }
}
