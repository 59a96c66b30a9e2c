//! What the loader refuses with [`Error::TooLarge`], before doing work in proportion to it.

use crate::{Error, Result};

/// Bytes in a code object or a bundle.
pub const IMAGE_BYTES: usize = 1 << 30;
/// Entries in a bundle.
pub const BUNDLE_ENTRIES: usize = 1024;
/// Bytes in the id of a bundle entry.
pub const BUNDLE_ID_BYTES: usize = 256;
/// Segments in a code object.
pub const SEGMENTS: usize = 64;
/// Sections in a code object.
pub const SECTIONS: usize = 4096;
/// Bytes of memory that a loaded code object spans, zero-initialised variables included.
pub const LOADED_BYTES: u64 = 1 << 36;
/// Bytes in the name of a symbol or a section.
pub const NAME_BYTES: usize = 1 << 16;
/// Bytes in the names of all symbols together.
pub const ALL_NAMES_BYTES: usize = 1 << 28;
/// Bytes of metadata notes, and of signature data.
pub const METADATA_BYTES: usize = 1 << 26;
/// Levels of nesting in a metadata note.
pub const METADATA_DEPTH: usize = 16;
/// Kernels in a code object.
pub const KERNELS: usize = 1 << 16;
/// Bytes of arguments to one kernel, hidden ones included.
pub const KERNARG_BYTES: usize = 1 << 20;

pub(crate) fn check(what: &'static str, found: u64, limit: usize) -> Result<usize> {
    let limit = limit as u64;
    if found > limit {
        return Err(Error::TooLarge { what, limit });
    }
    Ok(found as usize)
}
