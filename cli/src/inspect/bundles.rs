//! Finding the offload bundles in any file: a program, a library, or bundles end to end.

use std::{borrow::Cow, io::Read};

use anyhow::{Context, Result, bail, ensure};
use hsaco_loader::{image_length, limits};

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
/// Where the id of a bundle's first entry starts.
const FIRST_ID: usize = PLAIN.len() + 32;

/// Each bundle's offset in `file`, and its bytes without compression.
pub(super) fn find(file: &[u8]) -> Result<Vec<(usize, Cow<'_, [u8]>)>> {
    let (mut found, mut end) = (Vec::new(), 0);
    for offset in memchr::memchr2_iter(PLAIN[0], COMPRESSED[0], file) {
        let rest = &file[offset..];
        if offset >= end && (is_bundle(rest) || offset == 0 && rest.starts_with(PLAIN)) {
            let (len, bundle) =
                read(rest).with_context(|| format!("in the bundle at byte {offset}"))?;
            found.push((offset, bundle));
            end = offset + len;
        }
    }
    Ok(found)
}

/// A magic number alone does not tell, since a program that reads bundles has it as a constant.
fn is_bundle(bytes: &[u8]) -> bool {
    let has_id = |kind: &[u8]| bytes.get(FIRST_ID..).is_some_and(|id| id.starts_with(kind));
    match bytes.strip_prefix(COMPRESSED) {
        Some(header) => matches!(header, [1..=3, 0, 0 | 1, 0, ..]),
        None => {
            let has_few_entries =
                matches!(bytes.get(PLAIN.len() + 2..), Some([0, 0, 0, 0, 0, 0, ..]));
            bytes.starts_with(PLAIN)
                && has_few_entries
                && [&b"host-"[..], b"hip", b"openmp-"].into_iter().any(has_id)
        }
    }
}

/// How many of `bytes` the bundle at their start is known to take, and that bundle.
fn read(bytes: &[u8]) -> Result<(usize, Cow<'_, [u8]>)> {
    if bytes.starts_with(PLAIN) {
        let len = image_length(|offset, len| Some(bytes.get(offset..)?.get(..len)?.to_vec()))?;
        return Ok((len, bytes.get(..len).context("it is truncated")?.into()));
    }
    // A version and a method follow the magic number. Then come sizes and a hash, which the data makes needless.
    let (header, is_zlib) = ([20, 24, 32][usize::from(bytes[4]) - 1], bytes[6] == 0);
    let mut data = bytes.get(header..).context("it is truncated")?;
    let decoder: Box<dyn Read> = match is_zlib {
        true => Box::new(flate2::bufread::ZlibDecoder::new(&mut data)),
        false => Box::new(ruzstd::decoding::StreamingDecoder::new(&mut data)?),
    };
    let mut bundle = Vec::new();
    if let Err(error) = (decoder.take(limits::IMAGE_BYTES as u64)).read_to_end(&mut bundle) {
        bail!("it cannot be decompressed: {error}");
    }
    ensure!(
        bundle.starts_with(PLAIN),
        "it does not decompress to a bundle"
    );
    Ok((bytes.len() - data.len(), bundle.into()))
}
