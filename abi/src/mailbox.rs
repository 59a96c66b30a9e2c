//! The memory through which a kernel reports panics and printed lines.
//!
//! Each stream has a [`ControlBlock`] in device memory and a [`Mailbox`] in pinned memory. Kernels
//! claim a record with an atomic operation on the first, and write it to the second.

/// The most values that a panic reports.
pub const PANIC_VALUES: usize = 8;
/// How many of them are written for every panic.
pub const FIRST_PANIC_VALUES: usize = 3;
/// The most values on a printed line.
pub const LINE_VALUES: usize = 15;

/// What a kernel's first argument points to.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ControlBlock {
    /// 0 until a thread claims the panic record by swapping in 1.
    pub panicked: u32,
    /// Zero.
    pub padding: u32,
    /// The lines claimed so far, dropped ones included.
    pub claimed_lines: u64,
    /// The device address of [`Mailbox::site`]. The host clears the fields before this one after reading mail.
    pub mailbox: u64,
    /// How many lines the mailbox holds.
    pub line_capacity: u64,
}

/// The stream's first panic, and then its printed lines.
#[derive(Debug)]
#[repr(C)]
pub struct Mailbox {
    /// The panic's other values, which are left alone if all are 0. They come first, since
    /// kernels of version 1 count from `site`.
    pub later_values: [u64; PANIC_VALUES - FIRST_PANIC_VALUES],
    /// The id of the panic's site, or 0. It is written last.
    pub site: u64,
    /// The bits of the panic's first values.
    pub values: [u64; FIRST_PANIC_VALUES],
    /// The position of the block that panicked.
    pub block: [u32; 3],
    /// The position of the thread in that block.
    pub thread: [u32; 3],
    /// 1 if a line was dropped.
    pub dropped_lines: u64,
    /// The start of [`ControlBlock::line_capacity`] lines.
    pub lines: [Line; 0],
}

/// One printed line.
#[derive(Debug)]
#[repr(C)]
pub struct Line {
    /// The id of its site, or 0. It is written last.
    pub site: u64,
    /// The bits of its values.
    pub values: [u64; LINE_VALUES],
}

#[cfg(test)]
mod tests {
    use core::mem::offset_of;

    use super::*;

    /// Stored bundles were compiled with these offsets, which `docs/abi.md` lists.
    #[test]
    fn the_layouts_are_those_of_stored_bundles() {
        let control = [
            offset_of!(ControlBlock, panicked),
            offset_of!(ControlBlock, claimed_lines),
            offset_of!(ControlBlock, mailbox),
            offset_of!(ControlBlock, line_capacity),
        ];
        assert_eq!(control, [0, 8, 16, 24]);
        let mailbox = [
            offset_of!(Mailbox, site),
            offset_of!(Mailbox, values),
            offset_of!(Mailbox, block),
            offset_of!(Mailbox, thread),
            offset_of!(Mailbox, dropped_lines),
            offset_of!(Mailbox, lines),
        ];
        assert_eq!(mailbox.map(|it| it - mailbox[0]), [0, 8, 32, 44, 56, 64]);
        assert_eq!(mailbox[0] - offset_of!(Mailbox, later_values), 40);
        assert_eq!((offset_of!(Line, values), size_of::<Line>()), (8, 128));
    }
}
