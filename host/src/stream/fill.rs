use bytemuck::{NoUninit, Pod};

use super::Stream;
use crate::Result;
use crate::arg::{Element, Write, Write2d};
use crate::driver::{self, Address, CopyKind, Driver, Extent, Rows, StreamHandle};
use crate::memory::{Mode, Plane, Region};
use crate::raw::code;

impl Stream {
    /// Queues the setting of every element to `value`.
    #[doc(alias = "hipMemset", alias = "hipMemsetAsync")]
    pub fn fill<T: Element + NoUninit>(&self, mut to: impl Write<T>, value: T) -> Result<()> {
        self.fill_region(to.view_mut().region, bytemuck::bytes_of(&value))
    }

    /// Queues the setting of every byte of every row to `byte`. The padding between rows is left alone.
    #[doc(alias = "hipMemset2DAsync")]
    pub fn fill_bytes_2d<T: Pod>(&self, mut to: impl Write2d<T>, byte: u8) -> Result<()> {
        self.fill_plane(to.view_mut().plane, byte)
    }

    pub(super) fn fill_region(&self, to: Region<'_>, pattern: &[u8]) -> Result<()> {
        to.allocation.check_reach(self.device())?;
        if to.bytes == 0 {
            return Ok(());
        }
        let driver = self.device().driver();
        self.enqueue(&[to.access(Mode::Overwrite)], &mut |stream| {
            // SAFETY: the region is tracked, reachable, and a whole number of patterns.
            unsafe { repeat(driver, to.address(), to.bytes, pattern, stream) }
        })
    }

    fn fill_plane(&self, to: Plane<'_>, byte: u8) -> Result<()> {
        to.region.allocation.check_reach(self.device())?;
        if to.region.bytes == 0 {
            return Ok(());
        }
        let driver = self.device().driver();
        let (rows, extent) = (to.rows(), to.extent);
        // SAFETY: the rows are tracked, reachable, and inside their allocation.
        self.enqueue(&[to.access(Mode::Overwrite)], &mut |stream| unsafe {
            match driver.fill_2d_async(rows, byte, extent, stream) {
                // ROCm 5.7 to 6.1 cannot capture the call, and leave the capture as it was.
                Err(error)
                    if error.code() == code::INVALID_VALUE && self.open_capture().is_some() =>
                {
                    fill_each_row(driver, rows, byte, extent, stream)
                }
                result => result,
            }
        })
    }
}

/// # Safety
/// As [`driver::Memory::fill_2d_async`].
unsafe fn fill_each_row(
    driver: &dyn Driver,
    to: Rows,
    byte: u8,
    Extent { width, height }: Extent,
    stream: StreamHandle,
) -> driver::Result<()> {
    let (width, height) = match width == to.pitch {
        true => (width * height, 1),
        false => (width, height),
    };
    (0..height).try_for_each(|row| {
        // SAFETY: by the caller's promise.
        unsafe { driver.fill_async(to.address.offset(row * to.pitch), byte, width, stream) }
    })
}

/// Fills `bytes` bytes with copies of `pattern`, reading no host memory, so that it never waits and can be captured.
///
/// # Safety
/// As [`driver::Memory::fill_async`]. `bytes` must be a non-zero multiple of the pattern's length.
unsafe fn repeat(
    driver: &dyn Driver,
    to: Address,
    bytes: usize,
    pattern: &[u8],
    stream: StreamHandle,
) -> driver::Result<()> {
    // SAFETY: every call stays within the `bytes` bytes at `to`, and the two sides of each copy are disjoint.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return driver.fill_async(to, pattern[0], bytes, stream);
        }
        if let (words @ [word, ..], []) = pattern.as_chunks::<4>()
            && words.iter().all(|other| other == word)
            && to.0.cast::<u32>().is_aligned()
        {
            match driver.fill_words_async(to, u32::from_ne_bytes(*word), bytes / 4, stream) {
                Err(error) if error.code() == code::NOT_SUPPORTED => {}
                result => return result,
            }
        }
        // The driver fills only with one byte, so the first element is built from runs of equal bytes. Copies then
        // double the filled part until it is whole.
        let mut done = 0;
        for run in pattern.chunk_by(|a, b| a == b) {
            driver.fill_async(to.offset(done), run[0], run.len(), stream)?;
            done += run.len();
        }
        while done < bytes {
            let step = done.min(bytes - done);
            driver.copy_async(to.offset(done), to, step, CopyKind::Default, stream)?;
            done += step;
        }
        Ok(())
    }
}
