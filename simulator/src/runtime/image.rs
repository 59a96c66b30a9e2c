//! Copying an image of which the program gives only the address.

use std::io::{self, Read};
use std::os::fd::AsRawFd;

use super::{Code, Error, Result};

/// No more than a pipe is sure to hold.
const STEP: usize = 4096;

/// The image at `address`, as long as its own headers say that it is.
pub(crate) fn copy_image(address: u64) -> Result<Vec<u8>> {
    let mut pipe = io::pipe().map_err(|error| Code::OutOfMemory.because(error))?;
    let mut read = |offset: usize, len: usize| {
        read_memory(&mut pipe, address.checked_add(offset as u64)?, len)
    };
    let len = hsaco_loader::image_length(&mut read)?;
    read(0, len).ok_or_else(|| {
        Code::InvalidImage.because(format!(
            "the image is truncated: its headers describe {len} bytes"
        ))
    })
}

/// Reads through a pipe, so that headers which point at unmapped memory are an error, not a crash.
fn read_memory(
    (reader, writer): &mut (io::PipeReader, io::PipeWriter),
    address: u64,
    len: usize,
) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let (start, step) = (bytes.len(), STEP.min(len - bytes.len()));
        let from = address.checked_add(start as u64)?;
        // SAFETY: the kernel checks the range that it is asked to read.
        let written = unsafe { libc::write(writer.as_raw_fd(), from as *const _, step) };
        bytes.resize(start + usize::try_from(written).ok()?, 0);
        reader.read_exact(&mut bytes[start..]).ok()?;
    }
    Some(bytes)
}

impl From<hsaco_loader::Error> for Error {
    fn from(error: hsaco_loader::Error) -> Self {
        use hsaco_loader::Error::{UnknownMachine, UnsupportedVersion, WrongProcessor};

        match error {
            WrongProcessor { .. } | UnknownMachine(_) | UnsupportedVersion(_) => {
                Code::NoBinaryForGpu.because(error)
            }
            _ => Code::InvalidImage.because(error),
        }
    }
}
