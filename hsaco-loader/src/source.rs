//! Bounded reads from an image, whether it is a slice or memory of unknown length.

use std::borrow::Cow;

use crate::{Error, Result, limits};

/// Gives the bytes at an offset and of a length, or `None` past the end of the image.
pub(crate) type Source<'s, 'a> = &'s mut dyn FnMut(usize, usize) -> Option<Cow<'a, [u8]>>;

pub(crate) fn of_slice<'a>(bytes: &'a [u8]) -> impl FnMut(usize, usize) -> Option<Cow<'a, [u8]>> {
    move |offset, len| bytes.get(offset..offset + len).map(Cow::Borrowed)
}

/// The end of a range of an image, within the size limit.
pub(crate) fn end_of(offset: u64, len: u64) -> Result<usize> {
    limits::check("bytes", offset.saturating_add(len), limits::IMAGE_BYTES)
}

pub(crate) fn read<'a>(
    source: Source<'_, 'a>,
    offset: u64,
    len: u64,
    what: &'static str,
) -> Result<Cow<'a, [u8]>> {
    let end = end_of(offset, len)? as u64;
    source(offset as usize, len as usize)
        .filter(|bytes| bytes.len() as u64 == len)
        .ok_or(Error::Truncated { what, end })
}

pub(crate) fn read_u64(source: Source<'_, '_>, offset: u64, what: &'static str) -> Result<u64> {
    let mut word = [0; 8];
    word.copy_from_slice(&read(source, offset, 8, what)?);
    Ok(u64::from_le_bytes(word))
}

pub(crate) fn slice<'a>(
    bytes: &'a [u8],
    offset: u64,
    len: u64,
    what: &'static str,
) -> Result<&'a [u8]> {
    let end = end_of(offset, len)?;
    bytes.get(offset as usize..end).ok_or(Error::Truncated {
        what,
        end: end as u64,
    })
}
