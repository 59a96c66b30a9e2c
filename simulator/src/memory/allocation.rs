//! One allocation, and how findings name it.

use std::fmt;

use super::Written;
use super::arena::Pages;

/// What an allocation was made as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    /// Host memory that every device can reach.
    Pinned {
        coherent: bool,
    },
    /// A loaded code object.
    Module,
}

/// A range of host memory that stands for device or pinned memory, at the same address.
///
/// Its bytes stay readable and writable for as long as this value lives, even after it is freed.
pub(crate) struct Allocation {
    pub(crate) base: u64,
    /// The size that was asked for.
    pub(crate) len: u64,
    /// Counts allocations from 1, in the order they were made.
    pub(crate) serial: u64,
    pub(crate) device: usize,
    pub(crate) kind: Kind,
    /// `None` if all bytes count as written, as they do where the host can write unseen.
    pub(crate) written: Option<Written>,
    /// `None` for registered memory, which the program owns.
    pub(super) pages: Option<Pages>,
}

impl Allocation {
    /// Whether all `len` bytes at `address` lie inside.
    #[inline]
    pub(crate) fn contains(&self, address: u64, len: u64) -> bool {
        let offset = address.wrapping_sub(self.base);
        offset <= self.len && len <= self.len - offset
    }

    /// Whether this is the program's own memory, pinned by `hipHostRegister`.
    pub(crate) fn is_registered(&self) -> bool {
        self.pages.is_none()
    }

    pub(crate) fn label(&self) -> Label {
        let Self {
            base,
            len,
            serial,
            device,
            kind,
            ..
        } = *self;
        Label {
            base,
            len,
            serial,
            device,
            kind,
        }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.label().fmt(f)
    }
}

/// Describes an allocation without keeping it alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) base: u64,
    pub(crate) len: u64,
    pub(crate) serial: u64,
    pub(crate) device: usize,
    pub(crate) kind: Kind,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            base,
            len,
            serial,
            device,
            kind,
        } = self;
        write!(f, "allocation #{serial} ({len} bytes at {base:#x}, ")?;
        match kind {
            Kind::Device => write!(f, "on device {device})"),
            Kind::Pinned { .. } => write!(f, "pinned host memory)"),
            Kind::Module => write!(f, "a module on device {device})"),
        }
    }
}
