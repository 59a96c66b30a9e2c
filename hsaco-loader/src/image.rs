//! Images of either kind: telling them apart, sizing them, and choosing a device's code from them.

use std::borrow::Cow;

use object::elf::ELFMAG;

use crate::error::require;
use crate::source::{self, Source};
use crate::{Bundle, BundleEntry, CodeObject, Error, Result, TargetId, bundle, elf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Elf,
    Bundle,
}

impl Format {
    /// Reads a byte at a time, and so never past the first that fits no known format.
    pub(crate) fn detect(source: Source<'_, '_>) -> Result<Self> {
        let foreign = |what: &str| Err(Error::Foreign(what.to_owned()));
        let formats = [
            (&ELFMAG[..], Ok(Self::Elf)),
            (bundle::MAGIC, Ok(Self::Bundle)),
            (b"CCOB", Err(Error::CompressedBundle)),
            (b"BC\xc0\xde", foreign("LLVM bitcode")),
            (b"\x03\x02\x23\x07", foreign("SPIR-V")),
            (b"\x50\xed\x55\xba", foreign("a CUDA fat binary")),
        ];
        let mut start = Vec::new();
        while formats.iter().any(|(magic, _)| magic.starts_with(&start)) {
            start.extend(source::read(source, start.len() as u64, 1, "the magic number")?.iter());
            if let Some((_, format)) = formats.iter().find(|(magic, _)| *magic == start) {
                return format.clone();
            }
        }
        foreign(&format!(
            "data that starts with \"{}\"",
            start.escape_ascii()
        ))
    }
}

/// Sizes a code object or a bundle from its own headers, as HIP does.
///
/// `read(offset, len)` gives that many bytes of the image, or `None` if they cannot be read. It is asked only for
/// headers, and never past [`limits::IMAGE_BYTES`](crate::limits::IMAGE_BYTES).
pub fn image_length(mut read: impl FnMut(usize, usize) -> Option<Vec<u8>>) -> Result<usize> {
    let source = &mut |offset, len| read(offset, len).map(Cow::Owned);
    match Format::detect(source)? {
        Format::Elf => elf::length(source),
        Format::Bundle => bundle::length(source),
    }
}

/// Chooses and validates the code for `device` in a bare code object or a bundle.
///
/// Of the entries that run on the device, one for its own processor beats a generic one. Then the one that sets the
/// most features wins, and then the first.
pub fn select<'a>(image: &'a [u8], device: &TargetId) -> Result<CodeObject<'a>> {
    let wrong_processor = |offered| Error::WrongProcessor {
        device: device.clone(),
        offered,
    };
    if Format::detect(&mut source::of_slice(image))? == Format::Elf {
        let object = CodeObject::parse(image)?;
        if !object.target().runs_on(device) {
            return Err(wrong_processor(vec![object.target().to_string()]));
        }
        return Ok(object);
    }

    let bundle = Bundle::parse(image)?;
    let (_, entry) = bundle
        .entries()
        .iter()
        .filter_map(|entry| {
            Some((
                entry.target().filter(|target| target.runs_on(device))?,
                entry,
            ))
        })
        .min_by_key(|(target, _)| {
            let open = [target.sramecc(), target.xnack()]
                .into_iter()
                .filter(Option::is_none);
            (target.is_generic(), open.count())
        })
        .ok_or_else(|| wrong_processor(bundle.entries().iter().filter_map(offer).collect()))?;
    let object = CodeObject::parse(entry.bytes)?;
    require!(
        object.target().runs_on(device),
        "the bundle entry `{}` holds code for {}",
        entry.id,
        object.target()
    );
    Ok(object)
}

/// How an error names an entry. A host entry offers no GPU code.
fn offer(entry: &BundleEntry<'_>) -> Option<String> {
    let name = entry
        .id
        .split_once("--")
        .map_or(entry.id, |(_, target)| target);
    (!entry.id.starts_with("host-")).then(|| name.to_owned())
}
