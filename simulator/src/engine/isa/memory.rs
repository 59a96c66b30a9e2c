//! Loads, stores, atomics and cache control.

use std::fmt;

use super::registers::{Scalar, Sgpr, Vgpr};
use crate::engine::ops::Operation;

/// Flat addresses with these high words reach shared and private memory. No host pointer has them.
pub(crate) const SHARED_APERTURE: u64 = 0x1000 << 48;
pub(crate) const PRIVATE_APERTURE: u64 = 0x2000 << 48;

/// The bits of a buffer descriptor's second and fourth words that make it describe private memory.
pub(crate) const SWIZZLED: u32 = 1 << 31;
pub(crate) const ADDS_LANE: u32 = 1 << 23;

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
    Private,
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
    Atomic,
}

/// The threads that an access or a cache instruction is coherent with, as its bits say.
///
/// Before gfx942 and RDNA4, stores and atomics have no such bits: they always reach the device's
/// cache, and are given `Device`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// One compute unit. A plain access has this scope.
    Unit,
    /// More than a compute unit and less than the device, which is enough for any workgroup.
    Workgroup,
    Device,
    System,
}

/// Writes caches back or invalidates them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CacheOp {
    pub(crate) write_back: bool,
    pub(crate) invalidate: bool,
    pub(crate) scope: Scope,
}

/// A load into scalar registers, from the sum of `base` and `offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoad {
    pub(crate) result: Sgpr,
    pub(crate) base: Scalar,
    pub(crate) offset: Scalar,
    /// For a load through a buffer descriptor, the register with the buffer's size.
    pub(crate) limit: Option<Sgpr>,
    pub(crate) bytes: u8,
    pub(crate) signed: bool,
    pub(crate) scope: Scope,
}

/// How each lane's address is formed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    /// `base` plus a 64-bit or an unsigned 32-bit VGPR.
    Global {
        base: Scalar,
        vector: Vgpr,
        wide: bool,
    },
    /// A 64-bit VGPR plus `offset`, which may point into any space.
    Flat {
        vector: Vgpr,
        offset: u64,
    },
    /// A 32-bit sum.
    Shared {
        vector: Vgpr,
        offset: u32,
    },
    Private {
        base: Scalar,
        vector: Option<Vgpr>,
    },
    /// `base` plus four times the lane's number.
    ByLane {
        space: Space,
        base: Scalar,
    },
    Buffer(Buffer),
}

/// An address given through a buffer descriptor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) descriptor: Sgpr,
    pub(crate) index: Option<Vgpr>,
    pub(crate) vector: Option<Vgpr>,
    pub(crate) offset: u32,
    /// Left out of the range check.
    pub(crate) scalar: Scalar,
}

/// What a lane does at its address.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// With `half`, only the low (`false`) or the high half of the register is written.
    Load {
        result: Vgpr,
        signed: bool,
        half: Option<bool>,
    },
    Store {
        data: Vgpr,
        high_half: bool,
    },
    /// The operation takes the old value, then `data`.
    Atomic {
        operation: &'static Operation,
        data: [Vgpr; 2],
        result: Option<Vgpr>,
    },
}

impl Action {
    pub(crate) fn direction(&self) -> Direction {
        match self {
            Self::Load { .. } => Direction::Read,
            Self::Store { .. } => Direction::Write,
            Self::Atomic { .. } => Direction::Atomic,
        }
    }
}

/// An access by each active lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryOp {
    pub(crate) address: Address,
    pub(crate) action: Action,
    pub(crate) bytes: u8,
    /// The second access of a two-address LDS instruction.
    pub(crate) second: Option<(Address, Action)>,
    /// For a load straight into shared memory, where the first lane's data goes. It passes through
    /// [`Vgpr::RESULTS`].
    pub(crate) into_shared: Option<Scalar>,
    pub(crate) scope: Scope,
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global memory",
            Self::Shared => "shared memory",
            Self::Private => "private memory",
        })
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "read-modify-write",
        })
    }
}
