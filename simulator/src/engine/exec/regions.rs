//! Finds the allocation that a global address lies in.

use crate::engine::isa::Direction;
use crate::engine::launch::Launch;
use crate::memory::{AccessError, AddressSpace};

/// A range of global memory that the launch may use.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub(super) base: u64,
    pub(super) len: u64,
}

impl Region {
    #[inline(always)]
    fn holds(self, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.base);
        (offset < self.len) & (bytes <= self.len.wrapping_sub(offset))
    }
}

/// Finds regions, and remembers the one that each instruction used last.
pub(super) struct Regions<'a> {
    memory: &'a AddressSpace,
    /// The kernel's arguments and dispatch packet, which can only be read.
    constants: Region,
    recent: [Region; 64],
}

impl<'a> Regions<'a> {
    pub(super) fn new(launch: &'a Launch) -> Self {
        let constants = launch.constants.bytes();
        Self {
            memory: launch.dispatch.memory,
            constants: Region {
                base: constants.as_ptr().expose_provenance() as u64,
                len: constants.len() as u64,
            },
            recent: [Region::default(); 64],
        }
    }

    #[inline(always)]
    pub(super) fn find(
        &mut self,
        pc: usize,
        address: u64,
        bytes: u64,
        direction: Direction,
    ) -> Result<Region, AccessError> {
        let recent = &mut self.recent[pc % 64];
        if recent.holds(address, bytes) {
            return Ok(*recent);
        }
        if direction == Direction::Read && self.constants.holds(address, bytes) {
            return Ok(self.constants);
        }
        let allocation = self.memory.resolve(address, bytes)?;
        *recent = Region {
            base: allocation.base,
            len: allocation.len,
        };
        Ok(*recent)
    }
}
