//! A stream's control block and mailbox.

use core::panic::Location;

use crate::{
    atomic::{self, Atomic, Element, System},
    sys,
};

pub(super) const LINE_VALUES: usize = 15;

#[repr(C)]
pub(super) struct Control {
    panicked: Atomic<u32>,
    lines: Atomic<u64>,
    mailbox: u64,
    line_capacity: u64,
}

#[repr(C)]
struct Mailbox {
    site: u64,
    values: [u64; 3],
    block: [u32; 3],
    thread: [u32; 3],
    dropped_lines: u64,
    lines: [Line; 0],
}

#[repr(C)]
struct Line {
    site: u64,
    values: [u64; LINE_VALUES],
}

/// How the builder is to read a site's text.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Text {
    /// A panic's whole message.
    Message = 0,
    /// A panic's `fmt::Arguments` template, whose values are not reported.
    Template = 1,
    /// A panic's format string.
    PanicFormat = 2,
    /// The same, where the values are a length and an index.
    BoundsFormat = 3,
    /// A printed line's format string.
    PrintFormat = 4,
}

unsafe extern "C" {
    /// The builder replaces this with the kernel's first argument.
    #[link_name = "__redwave_control"]
    pub(super) safe fn control() -> *const Control;

    /// The builder replaces this with a constant. `types` has four bits for each value.
    #[link_name = "__redwave_site"]
    safe fn site_id(
        file: *const u8,
        file_len: usize,
        line: u32,
        column: u32,
        kind: Text,
        text: *const u8,
        text_len: usize,
        types: u64,
    ) -> u64;

    /// Zero, from an instruction that the compiler can neither see through nor move.
    #[link_name = "__redwave_pinned_zero"]
    safe fn pinned_zero() -> u32;

    /// Tells the compiler that an address is of global memory.
    #[link_name = "__redwave_global_pointer"]
    safe fn global_pointer(address: u64) -> *mut u8;
}

pub(super) fn site(location: &Location<'_>, kind: Text, text: *const [u8], types: u64) -> u64 {
    let file = location.file();
    site_id(
        file.as_ptr(),
        file.len(),
        location.line(),
        location.column(),
        kind,
        text.cast(),
        text.len(),
        types,
    )
}

impl Control {
    fn mailbox(&self) -> *mut Mailbox {
        global_pointer(self.mailbox).cast()
    }
}

/// Records the stream's first panic. The builder calls this once the kernel has been optimised.
#[unsafe(export_name = "__redwave_record_panic")]
extern "C" fn record_panic(control: &Control, site: u64, first: u64, second: u64, third: u64) {
    // Constants would be hoisted out of the kernel's loops, and hold registers all through them.
    let zero = pinned_zero();
    let pinned = |value: u64| value | u64::from(zero) << 32 | u64::from(zero);
    if control.panicked.swap(zero | 1) != 0 {
        return;
    }
    let mailbox = control.mailbox();
    // SAFETY: the swap gave this thread the record.
    unsafe {
        for (index, value) in [first, second, third].into_iter().enumerate() {
            store(&raw mut (*mailbox).values[index], pinned(value));
        }
        for axis in 0..3 {
            store(
                &raw mut (*mailbox).block[axis],
                sys::block_position(axis as u32) | zero,
            );
            store(
                &raw mut (*mailbox).thread[axis],
                sys::thread_position(axis as u32) | zero,
            );
        }
        publish(&raw mut (*mailbox).site, pinned(site));
    }
}

pub(super) fn record_line<const N: usize>(site: u64, values: [u64; N]) {
    // SAFETY: the control block outlives the launch.
    let control = unsafe { &*control() };
    let (index, mailbox) = (control.lines.fetch_add(1), control.mailbox());
    // SAFETY: a line below the capacity exists, and the addition gave it to this thread.
    unsafe {
        if index < control.line_capacity {
            let line = (&raw mut (*mailbox).lines)
                .cast::<Line>()
                .add(index as usize);
            (&raw mut (*line).values).cast::<[u64; N]>().write(values);
            publish(&raw mut (*line).site, site);
        } else if index == control.line_capacity {
            publish(&raw mut (*mailbox).dropped_lines, 1);
        }
    }
}

/// Atomic stores are not gathered into wide ones, which would take registers from the kernel.
///
/// # Safety
/// `field` must be a field of the mailbox that only this thread writes.
unsafe fn store<T: Element>(field: *mut T, value: T) {
    // SAFETY: an atomic has its value's layout.
    unsafe { &*field.cast::<Atomic<T, System>>() }.store(value);
}

/// Stores the field that tells the host to read the others.
///
/// # Safety
/// As for [`store`].
unsafe fn publish(field: *mut u64, value: u64) {
    atomic::release::<System>();
    // SAFETY: by the caller's promise.
    unsafe { store(field, value) }
}
