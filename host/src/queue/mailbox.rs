//! The control block and the mailbox of `docs/abi.md`.

use std::sync::atomic::{AtomicU64, Ordering};

use super::drain;
use crate::driver::{Address, CopyKind, PinnedFlags, StreamHandle};
use crate::memory::Allocation;
use crate::{Device, Result};

/// The lines that a stream can hold between two synchronisations, once it has run a kernel that prints.
const LINES: usize = 8192;

// The mailbox, in 64-bit words.
const PANIC_SITE: usize = 0;
const PANIC_VALUES: usize = 1;
const PANIC_PLACE: usize = 4;
const DROPPED: usize = 7;
const HEADER_WORDS: usize = 8;
const LINE_WORDS: usize = 16;

// The control block, in bytes.
const CLAIMED_LINES: usize = 8;
const COUNTERS: usize = 16;
const CONTROL_BYTES: usize = 32;

pub(super) struct Mailbox {
    control: Allocation,
    pinned: Allocation,
    lines: usize,
}

pub(super) struct Mail {
    pub(super) panic: Option<PanicRecord>,
    pub(super) lines: Vec<(u64, [u64; LINE_WORDS - 1])>,
    pub(super) dropped: u64,
}

pub(super) struct PanicRecord {
    pub(super) site: u64,
    pub(super) values: [u64; 3],
    pub(super) block: [u32; 3],
    pub(super) thread: [u32; 3],
}

/// Every `unsafe` function here needs `stream` to be a live stream of `device`, which must be current, with no kernel
/// that uses the mailbox still to run.
impl Mailbox {
    pub(super) unsafe fn new(device: &Device, stream: StreamHandle) -> Result<Self> {
        let mailbox = Self {
            control: Allocation::on_device(device, CONTROL_BYTES)?,
            pinned: allocate(device, 0)?,
            lines: 0,
        };
        // SAFETY: by the caller's promise.
        unsafe { mailbox.write_control(device, stream, &mailbox.pinned, 0) }?;
        Ok(mailbox)
    }

    pub(super) fn control(&self) -> Address {
        self.control.address
    }

    pub(super) fn holds_lines(&self) -> bool {
        self.lines != 0
    }

    /// The mailbox must be empty.
    pub(super) unsafe fn make_room_for_lines(
        &mut self,
        device: &Device,
        stream: StreamHandle,
    ) -> Result<()> {
        let larger = allocate(device, LINES)?;
        // SAFETY: by the caller's promise.
        let written = unsafe { self.write_control(device, stream, &larger, LINES) };
        if written.is_ok() {
            (self.pinned, self.lines) = (larger, LINES);
        } else {
            // The copy may have happened all the same, and the control block must not point to freed memory.
            // SAFETY: as above.
            unsafe { self.write_control(device, stream, &self.pinned, 0) }?;
        }
        written
    }

    unsafe fn write_control(
        &self,
        device: &Device,
        stream: StreamHandle,
        pinned: &Allocation,
        lines: usize,
    ) -> Result<()> {
        let block = [0, 0, pinned.device_address.0.addr() as u64, lines as u64];
        // SAFETY: both sides have `CONTROL_BYTES`, and the copy is over before `block` is.
        unsafe {
            let from = block.as_ptr().into();
            let copied = device.driver().copy_async(
                self.control(),
                from,
                CONTROL_BYTES,
                CopyKind::HostToDevice,
                stream,
            );
            let drained = drain(device, stream);
            copied?;
            drained
        }
    }

    /// Atomic, since kernels may be writing while the host looks.
    fn words(&self) -> &[AtomicU64] {
        // SAFETY: `allocate` made and zeroed this many words, and they live as long as `self`.
        unsafe {
            std::slice::from_raw_parts(
                self.pinned.address.0.cast(),
                HEADER_WORDS + self.lines * LINE_WORDS,
            )
        }
    }

    /// Whether the launches that have finished left nothing. Lines are claimed in order, so the first one tells.
    pub(super) fn is_empty(&self) -> bool {
        let marks = [PANIC_SITE, DROPPED, HEADER_WORDS].map(|index| self.words().get(index));
        marks
            .iter()
            .flatten()
            .all(|word| word.load(Ordering::Acquire) == 0)
    }

    /// Reads and clears the mailbox, and queues the clearing of the control block. A failure changes nothing.
    pub(super) unsafe fn take(&mut self, device: &Device, stream: StreamHandle) -> Result<Mail> {
        let (header, lines) = self.words().split_at(HEADER_WORDS);
        let read = |word: &AtomicU64| word.load(Ordering::Acquire);
        let take = |word: &AtomicU64| word.swap(0, Ordering::AcqRel);

        let mut claimed = 0_u64;
        if read(&header[DROPPED]) != 0 {
            let (to, from) = (
                (&raw mut claimed).into(),
                self.control().offset(CLAIMED_LINES),
            );
            // SAFETY: both sides have 8 bytes, and the copy is over before `claimed` is read.
            unsafe {
                let copied =
                    device
                        .driver()
                        .copy_async(to, from, 8, CopyKind::DeviceToHost, stream);
                let drained = drain(device, stream);
                copied?;
                drained?;
            }
        }
        // SAFETY: the control block is larger than its counters, and later kernels are queued behind this.
        unsafe {
            device
                .driver()
                .fill_async(self.control(), 0, COUNTERS, stream)
        }?;

        let header: [u64; HEADER_WORDS] = std::array::from_fn(|index| take(&header[index]));
        let [block, thread]: [[u32; 3]; 2] =
            bytemuck::cast([0, 1, 2].map(|index| header[PANIC_PLACE + index]));
        let values = [0, 1, 2].map(|index| header[PANIC_VALUES + index]);
        Ok(Mail {
            panic: (header[PANIC_SITE] != 0).then_some(PanicRecord {
                site: header[PANIC_SITE],
                values,
                block,
                thread,
            }),
            lines: lines
                .chunks_exact(LINE_WORDS)
                .take_while(|line| read(&line[0]) != 0)
                .map(|line| {
                    (
                        take(&line[0]),
                        std::array::from_fn(|index| read(&line[1 + index])),
                    )
                })
                .collect(),
            dropped: claimed.saturating_sub(self.lines as u64),
        })
    }
}

fn allocate(device: &Device, lines: usize) -> Result<Allocation> {
    Allocation::pinned(
        device,
        8 * (HEADER_WORDS + lines * LINE_WORDS),
        PinnedFlags::MAPPED | PinnedFlags::COHERENT,
    )
}
