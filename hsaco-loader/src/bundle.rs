//! clang's offload bundle: an index, then one image per target.

use std::fmt;

use crate::image::Format;
use crate::source::{self, Source};
use crate::{Error, Result, TargetId, limits};

/// The id of the bundle entry that holds PTX text for NVIDIA GPUs.
pub const PTX_BUNDLE_ID: &str = "hip-nvptx64-nvidia-cuda--sm_80";

/// The id of a further entry of PTX, for compute capability 9.0 alone.
pub const HOPPER_BUNDLE_ID: &str = "hip-nvptx64-nvidia-cuda--sm_90a";

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// HIP reads this many bytes of any bundle to find the index. clang aligns entries to it too.
const PAGE: usize = 4096;

/// An uncompressed offload bundle whose entries all lie within its bytes.
///
/// ```
/// use hsaco_loader::{Bundle, PTX_BUNDLE_ID};
///
/// let bytes = Bundle::write([(PTX_BUNDLE_ID, &b".version 7.0"[..])]);
/// assert_eq!(Bundle::parse(&bytes)?.entry(PTX_BUNDLE_ID), Some(&b".version 7.0"[..]));
/// # Ok::<(), hsaco_loader::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    entries: Vec<BundleEntry<'a>>,
}

/// One entry of a [`Bundle`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct BundleEntry<'a> {
    /// Its id, such as `hipv4-amdgcn-amd-amdhsa--gfx942`.
    pub id: &'a str,
    /// Its contents, not yet validated.
    pub bytes: &'a [u8],
}

impl BundleEntry<'_> {
    /// The AMD target that the id names. Host entries, PTX and unknown processors have none.
    pub fn target(&self) -> Option<TargetId> {
        TargetId::from_bundle_id(self.id)
    }
}

impl fmt::Debug for BundleEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BundleEntry({}, {} bytes)", self.id, self.bytes.len())
    }
}

impl<'a> Bundle<'a> {
    /// Whether `image` starts as a bundle does, compressed or not.
    pub fn is_bundle(image: &[u8]) -> bool {
        image.starts_with(MAGIC) || image.starts_with(b"CCOB")
    }

    /// Reads a bundle's index. [`CodeObject::parse`](crate::CodeObject::parse) validates an entry.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let source = &mut source::of_slice(bytes);
        if Format::detect(source)? != Format::Bundle {
            return Err(Error::Malformed(
                "expected a bundle, found a bare ELF file".to_owned(),
            ));
        }
        let entry = |row: IndexRow| {
            let id = source::slice(bytes, row.id_offset, row.id_len, INDEX)?;
            Ok(BundleEntry {
                id: str::from_utf8(id)
                    .map_err(|_| Error::Malformed("a bundle entry's id is not UTF-8".to_owned()))?,
                bytes: source::slice(bytes, row.offset, row.size, "a bundle entry")?,
            })
        };
        let entries = read_index(source)?
            .into_iter()
            .map(entry)
            .collect::<Result<_>>()?;
        Ok(Self { entries })
    }

    /// The entries, in the order of the index.
    pub fn entries(&self) -> &[BundleEntry<'a>] {
        &self.entries
    }

    /// The contents of the first entry with exactly this id.
    pub fn entry(&self, id: &str) -> Option<&'a [u8]> {
        self.entries
            .iter()
            .find(|entry| entry.id == id)
            .map(|entry| entry.bytes)
    }

    /// Writes a bundle of ids and their contents, each aligned to 4096 bytes.
    ///
    /// HIP's own bundle reader needs the index to fit in 4096 bytes, which an entry for every known processor does.
    pub fn write<'e>(entries: impl IntoIterator<Item = (&'e str, &'e [u8])>) -> Vec<u8> {
        let entries: Vec<_> = entries.into_iter().collect();
        let rows: usize = entries.iter().map(|(id, _)| 24 + id.len()).sum();
        let mut bundle = vec![0; (MAGIC.len() + 8 + rows).next_multiple_of(PAGE)];
        let mut index = MAGIC.to_vec();
        index.extend((entries.len() as u64).to_le_bytes());
        for (id, bytes) in entries {
            bundle.resize(bundle.len().next_multiple_of(PAGE), 0);
            for field in [bundle.len(), bytes.len(), id.len()] {
                index.extend((field as u64).to_le_bytes());
            }
            index.extend(id.as_bytes());
            bundle.extend(bytes);
        }
        bundle[..index.len()].copy_from_slice(&index);
        bundle
    }
}

const INDEX: &str = "the bundle's index";

struct IndexRow {
    offset: u64,
    size: u64,
    id_offset: u64,
    id_len: u64,
}

fn read_index(source: Source<'_, '_>) -> Result<Vec<IndexRow>> {
    let mut position = MAGIC.len() as u64;
    let count = source::read_u64(source, position, INDEX)?;
    position += 8;
    (0..limits::check("bundle entries", count, limits::BUNDLE_ENTRIES)?)
        .map(|_| {
            let row = IndexRow {
                offset: source::read_u64(source, position, INDEX)?,
                size: source::read_u64(source, position + 8, INDEX)?,
                id_len: source::read_u64(source, position + 16, INDEX)?,
                id_offset: position + 24,
            };
            limits::check(
                "bytes in a bundle entry's id",
                row.id_len,
                limits::BUNDLE_ID_BYTES,
            )?;
            position = row.id_offset + row.id_len;
            Ok(row)
        })
        .collect()
}

/// The end of the index or of the last entry, whichever is later.
pub(crate) fn length(source: Source<'_, '_>) -> Result<usize> {
    read_index(source)?
        .iter()
        .try_fold(MAGIC.len() + 8, |end, row| {
            let id_end = source::end_of(row.id_offset, row.id_len)?;
            Ok(end.max(id_end).max(source::end_of(row.offset, row.size)?))
        })
}
