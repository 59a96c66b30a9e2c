//! The control blocks and mailboxes of `docs/abi.md`, one pair for each [`Slot`].

use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

use redwave_abi::{ControlBlock, FIRST_PANIC_VALUES, LINE_VALUES, Line, Mailbox, PANIC_VALUES};

use super::drain;
use super::slots::{self, Slot, Slots};
use crate::driver::{Address, CopyKind, PinnedFlags, StreamHandle};
use crate::memory::Allocation;
use crate::{Device, Result};

/// The lines that a stream can hold between two synchronisations, once it has run a kernel that prints.
const LINES: usize = 8192;

// A mailbox, in 64-bit words.
const LATER_PANIC_VALUES: usize = offset_of!(Mailbox, later_values) / 8;
const PANIC_SITE: usize = offset_of!(Mailbox, site) / 8;
const FIRST_PANIC_VALUE: usize = offset_of!(Mailbox, values) / 8;
/// The block's position, and right after it the thread's.
const PANIC_PLACE: usize = offset_of!(Mailbox, block) / 8;
const DROPPED: usize = offset_of!(Mailbox, dropped_lines) / 8;
const HEADER_WORDS: usize = offset_of!(Mailbox, lines) / 8;
const LINE_SITE: usize = offset_of!(Line, site) / 8;
const FIRST_LINE_VALUE: usize = offset_of!(Line, values) / 8;
const LINE_WORDS: usize = size_of::<Line>() / 8;

// A control block, in bytes.
const CLAIMED_LINES: usize = offset_of!(ControlBlock, claimed_lines);
const COUNTERS: usize = offset_of!(ControlBlock, mailbox);
const CONTROL_BYTES: usize = size_of::<ControlBlock>();

pub(super) struct Mailboxes {
    controls: Allocation,
    /// A mailbox with no room for lines for each slot.
    headers: Pinned,
    /// The mailbox of [`Slot::PRINTING`], once a kernel needs it.
    printing: Option<Pinned>,
}

/// Zeroed words of pinned memory that kernels write.
pub(super) struct Pinned {
    allocation: Allocation,
    len: usize,
}

pub(super) struct Mail {
    pub(super) panics: Vec<PanicRecord>,
    pub(super) lines: Vec<(u64, [u64; LINE_VALUES])>,
    pub(super) dropped: u64,
}

pub(super) struct PanicRecord {
    pub(super) slot: Slot,
    pub(super) site: u64,
    pub(super) values: [u64; PANIC_VALUES],
    pub(super) block: [u32; 3],
    pub(super) thread: [u32; 3],
}

impl Pinned {
    fn new(device: &Device, len: usize) -> Result<Self> {
        let flags = PinnedFlags::MAPPED | PinnedFlags::COHERENT;
        let allocation = Allocation::pinned(device, 8 * len, flags)?;
        Ok(Self { allocation, len })
    }

    /// A mailbox with room for lines.
    pub(super) fn for_printing(device: &Device) -> Result<Self> {
        Self::new(device, HEADER_WORDS + LINES * LINE_WORDS)
    }

    /// Atomic, since kernels may be writing while the host looks.
    fn words(&self) -> &[AtomicU64] {
        // SAFETY: `new` made and zeroed this many words, and they live as long as `self`.
        unsafe { std::slice::from_raw_parts(self.allocation.address.0.cast(), self.len) }
    }

    /// A control block for the mailbox that starts at `word`.
    fn control_block(&self, word: usize, lines: usize) -> ControlBlock {
        let mailbox = self
            .allocation
            .device_address
            .offset(8 * (word + PANIC_SITE));
        ControlBlock {
            mailbox: mailbox.0.addr() as u64,
            line_capacity: lines as u64,
            ..ControlBlock::default()
        }
    }
}

fn read(word: &AtomicU64) -> u64 {
    word.load(Ordering::Acquire)
}

/// Every `unsafe` function here needs `stream` to be a live stream of `device`, which must be current.
impl Mailboxes {
    pub(super) unsafe fn new(device: &Device, stream: StreamHandle) -> Result<Self> {
        let mailboxes = Self {
            controls: Allocation::on_device(device, slots::COUNT * CONTROL_BYTES)?,
            headers: Pinned::new(device, slots::COUNT * HEADER_WORDS)?,
            printing: None,
        };
        let blocks: [_; slots::COUNT] =
            std::array::from_fn(|index| mailboxes.headers.control_block(index * HEADER_WORDS, 0));
        let controls = mailboxes.controls.address;
        // SAFETY: by the caller's promise, and no kernel has these blocks yet.
        unsafe { write_controls(device, stream, controls, &blocks) }?;
        Ok(mailboxes)
    }

    /// The first argument of a launch that reports to `slot`.
    #[inline]
    pub(super) fn control(&self, slot: Slot) -> Address {
        self.controls.address.offset(slot.index() * CONTROL_BYTES)
    }

    pub(super) fn can_print(&self) -> bool {
        self.printing.is_some()
    }

    /// Makes `mailbox` that of [`Slot::PRINTING`], which no kernel may have been given yet.
    pub(super) unsafe fn start_printing(
        &mut self,
        mailbox: Pinned,
        device: &Device,
        stream: StreamHandle,
    ) -> Result<()> {
        let block = mailbox.control_block(0, LINES);
        // SAFETY: by the caller's promise.
        unsafe { write_controls(device, stream, self.control(Slot::PRINTING), &[block]) }?;
        self.printing = Some(mailbox);
        Ok(())
    }

    /// The header of the slot's mailbox, and its lines.
    fn mailbox(&self, slot: Slot) -> (&[AtomicU64], &[AtomicU64]) {
        let words = match &self.printing {
            Some(printing) if slot == Slot::PRINTING => printing.words(),
            _ => &self.headers.words()[slot.index() * HEADER_WORDS..][..HEADER_WORDS],
        };
        words.split_at(HEADER_WORDS)
    }

    /// Lines are claimed in order, so the first one tells.
    fn has_mail(&self, slot: Slot) -> bool {
        let (header, lines) = self.mailbox(slot);
        [&header[PANIC_SITE], &header[DROPPED]]
            .into_iter()
            .chain(lines.get(LINE_SITE))
            .any(|word| read(word) != 0)
    }

    /// Whether the launches that have finished left nothing in `slots`.
    pub(super) fn are_empty(&self, slots: Slots) -> bool {
        !Slot::each(slots).any(|slot| self.has_mail(slot))
    }

    /// The panics in `slots`. A kernel writes the site last, so each is whole even while kernels run.
    pub(super) fn panics(&self, slots: Slots) -> impl Iterator<Item = PanicRecord> {
        Slot::each(slots).filter_map(|slot| {
            let (header, _) = self.mailbox(slot);
            let site = Some(read(&header[PANIC_SITE])).filter(|site| *site != 0)?;
            let three_from = |first: usize| [0, 1, 2].map(|index| read(&header[first + index]));
            let [block, thread]: [[u32; 3]; 2] = bytemuck::cast(three_from(PANIC_PLACE));
            Some(PanicRecord {
                slot,
                site,
                values: std::array::from_fn(|index| match index.checked_sub(FIRST_PANIC_VALUES) {
                    None => read(&header[FIRST_PANIC_VALUE + index]),
                    Some(later) => read(&header[LATER_PANIC_VALUES + later]),
                }),
                block,
                thread,
            })
        })
    }

    /// Reads and clears the mailboxes of `slots`, and queues the clearing of their control blocks. The stream must be
    /// idle. After a failure the mail is still there.
    pub(super) unsafe fn take(
        &mut self,
        slots: Slots,
        device: &Device,
        stream: StreamHandle,
    ) -> Result<Mail> {
        let (header, lines) = self.mailbox(Slot::PRINTING);
        let mut claimed = 0_u64;
        if read(&header[DROPPED]) != 0 {
            let to = (&raw mut claimed).into();
            let from = self.control(Slot::PRINTING).offset(CLAIMED_LINES);
            // SAFETY: both sides have 8 bytes.
            unsafe { copy_now(device, stream, to, from, 8, CopyKind::DeviceToHost) }?;
        }
        let full: Vec<_> = Slot::each(slots)
            .filter(|slot| self.has_mail(*slot))
            .collect();
        for slot in &full {
            let control = self.control(*slot);
            // SAFETY: a control block is larger than its counters, and later kernels are queued behind this.
            unsafe { device.driver().fill_async(control, 0, COUNTERS, stream) }?;
        }

        let mail = Mail {
            panics: self.panics(slots).collect(),
            lines: lines
                .chunks_exact(LINE_WORDS)
                .take_while(|line| read(&line[LINE_SITE]) != 0)
                .map(|line| {
                    let values = std::array::from_fn(|index| read(&line[FIRST_LINE_VALUE + index]));
                    (line[LINE_SITE].swap(0, Ordering::AcqRel), values)
                })
                .collect(),
            dropped: claimed.saturating_sub(LINES as u64),
        };
        for word in full.into_iter().flat_map(|slot| self.mailbox(slot).0) {
            word.store(0, Ordering::Release);
        }
        Ok(mail)
    }
}

/// # Safety
/// As [`copy_now`]. `to` must have room for the blocks.
unsafe fn write_controls(
    device: &Device,
    stream: StreamHandle,
    to: Address,
    blocks: &[ControlBlock],
) -> Result<()> {
    let (from, bytes) = (blocks.as_ptr().into(), size_of_val(blocks));
    // SAFETY: by the caller's promise.
    unsafe { copy_now(device, stream, to, from, bytes, CopyKind::HostToDevice) }
}

/// A copy that is over when it returns, even with an error.
///
/// # Safety
/// `stream` must be a live stream of `device`, which must be current, and no kernel may be using either side.
unsafe fn copy_now(
    device: &Device,
    stream: StreamHandle,
    to: Address,
    from: Address,
    bytes: usize,
    kind: CopyKind,
) -> Result<()> {
    // SAFETY: by the caller's promise.
    unsafe {
        let copied = device.driver().copy_async(to, from, bytes, kind, stream);
        let drained = drain(device, stream);
        copied?;
        drained
    }
}
