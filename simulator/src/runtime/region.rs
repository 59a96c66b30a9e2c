//! The memory that one side of a copy, or a fill, touches.

use std::ptr;

use super::{Code, Result, Runtime};
use crate::memory::{self, Allocation, Extent, Fences, Footprint, Kind, Label, Manner};

/// `rows` runs of `width` bytes, `pitch` apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub(crate) address: u64,
    pub(crate) width: u64,
    pub(crate) rows: u64,
    pub(crate) pitch: u64,
    /// `None` for pageable memory.
    pub(crate) owner: Option<Label>,
}

impl Runtime {
    /// Finds out whose memory a region that is not empty begins in. Its end is not checked.
    pub(crate) fn region(&self, address: u64, width: u64, rows: u64, pitch: u64) -> Result<Region> {
        Code::InvalidValue.when(address == 0)?;
        let owner = self.heap.memory.find(address).map(|owner| owner.label());
        if owner.is_none()
            && memory::is_reserved(address)
            && let Err(why) = self
                .heap
                .memory
                .address_space(0, u64::MAX)
                .resolve(address, width)
        {
            return Err(Code::InvalidValue.because(format!("the address {address:#x} {why}")));
        }
        let region = Region {
            address,
            width,
            rows,
            pitch,
            owner,
        };
        region
            .device()
            .map_or(Ok(()), |device| self.check_present(device))?;
        Ok(region)
    }
}

impl Region {
    pub(super) fn within(owner: Label, offset: u64, len: u64) -> Self {
        Self {
            address: owner.base + offset,
            width: len,
            rows: 1,
            pitch: len,
            owner: Some(owner),
        }
    }

    pub(crate) fn is_pageable(&self) -> bool {
        self.owner.is_none()
    }

    /// The device whose own memory this is.
    pub(crate) fn device(&self) -> Option<usize> {
        let owner = self
            .owner
            .filter(|owner| !matches!(owner.kind, Kind::Pinned { .. }));
        owner.map(|owner| owner.device)
    }

    /// The address after the last byte.
    pub(super) fn end(&self) -> u64 {
        let last_row = (self.rows - 1).saturating_mul(self.pitch);
        self.address
            .saturating_add(last_row)
            .saturating_add(self.width)
    }

    /// Fails with `code` if the region runs past the end of its allocation.
    pub(crate) fn check_bounds(&self, code: Code) -> Result {
        match self.owner {
            Some(owner) if self.end() > owner.base + owner.len => Err(code.because(format!(
                "{} bytes from offset {} run past the end of {owner}",
                self.end() - self.address,
                self.address - owner.base,
            ))),
            _ => code.when(self.end() > isize::MAX as u64),
        }
    }

    /// The address of each row.
    pub(super) fn row_starts(self) -> impl Iterator<Item = u64> {
        (0..self.rows).map(move |row| self.address + row * self.pitch)
    }

    /// `None` for pageable memory.
    pub(super) fn footprint(&self, manner: Manner) -> Option<Footprint> {
        let (owner, mut extent) = (self.owner?, Extent::default());
        self.row_starts()
            .for_each(|start| extent.push(start..start + self.width));
        Some(Footprint {
            owner,
            manner,
            fences: Fences::default(),
            extent,
        })
    }

    /// Notes that the region of `owner` now holds written bytes, or else those of `source`.
    pub(super) fn mark_written(&self, owner: &Allocation, source: Option<(&Self, &Allocation)>) {
        let Some(written) = &owner.written else {
            return;
        };
        for (row, start) in (0..).zip(self.row_starts()) {
            let source = source.and_then(|(region, owner)| {
                let offset = region.address + row * region.pitch - owner.base;
                Some((owner.written.as_ref()?, offset))
            });
            written.copy(start - owner.base, self.width, source);
        }
    }

    /// # Safety
    /// The region must be writable, and `source` readable and of the same width and height.
    pub(super) unsafe fn copy_from(&self, source: &Self) {
        for (to, from) in self.row_starts().zip(source.row_starts()) {
            // SAFETY: both rows lie in regions that the caller vouches for, and may overlap.
            unsafe { ptr::copy(from as *const u8, to as *mut u8, self.width as usize) };
        }
    }

    /// Starts each row with `pattern` and repeats it.
    ///
    /// # Safety
    /// The region must be writable.
    pub(super) unsafe fn fill(&self, pattern: [u8; 4]) {
        let width = self.width as usize;
        for start in self.row_starts() {
            let row = start as *mut u8;
            // SAFETY: every write lies in the row's `width` bytes, and none needs alignment.
            unsafe {
                (0..width / 4).for_each(|word| row.cast::<[u8; 4]>().add(word).write(pattern));
                ptr::copy_nonoverlapping(pattern.as_ptr(), row.add(width & !3), width & 3);
            }
        }
    }
}
