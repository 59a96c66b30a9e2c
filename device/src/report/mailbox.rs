//! A stream's control block and mailbox.

use core::{
    mem::offset_of,
    panic::Location,
    ptr,
    sync::atomic::{AtomicU64, Ordering},
};

use redwave_abi::{ControlBlock, Line, Mailbox, SiteText, symbol};

use crate::{
    atomic::{Atomic, Device, Element, Scope, System},
    sys,
};

unsafe extern "C" {
    /// The builder replaces this with the kernel's first argument.
    #[link_name = symbol!(control)]
    pub(super) safe fn control() -> *mut ControlBlock;

    /// The builder replaces this with a constant. `types` is a packed list of `ValueType`s.
    /// For a template, `arguments` are those of its `fmt::Arguments`.
    #[link_name = symbol!(site)]
    safe fn site_id(
        file: *const u8,
        file_len: usize,
        line: u32,
        column: u32,
        kind: SiteText,
        text: *const u8,
        text_len: usize,
        types: u64,
        arguments: *const u8,
    ) -> u64;

    /// Zero, from an instruction that the compiler can neither see through nor move.
    #[link_name = symbol!(primitive pinned_zero)]
    safe fn pinned_zero() -> u32;

    /// Tells the compiler that an address is of global memory.
    #[link_name = symbol!(primitive global_pointer)]
    safe fn global_pointer(address: u64) -> *mut u8;
}

pub(super) fn site(location: &Location<'_>, kind: SiteText, text: *const [u8], types: u64) -> u64 {
    site_with(location, kind, text, types, ptr::null())
}

pub(super) fn site_with(
    location: &Location<'_>,
    kind: SiteText,
    text: *const [u8],
    types: u64,
    arguments: *const u8,
) -> u64 {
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
        arguments,
    )
}

/// Records the stream's first panic. The builder calls this once the kernel has been optimised.
///
/// # Safety
/// `control` must be the launch's control block.
#[unsafe(export_name = symbol!(record_panic))]
unsafe extern "C" fn record_panic(
    control: *mut ControlBlock,
    site: u64,
    first: u64,
    second: u64,
    third: u64,
    fourth: u64,
    fifth: u64,
    sixth: u64,
    seventh: u64,
    eighth: u64,
) {
    // LLVM would load the constants below ahead of the kernel's loops, where they would take up
    // registers. Mixing in a zero that it cannot move keeps them on the panic's path.
    let zero = pinned_zero();
    let pinned = |value: u64| value | u64::from(zero) << 32 | u64::from(zero);
    // SAFETY: the control block outlives the launch, and kernels reach this field only atomically.
    if unsafe { atomic_at::<_, Device>(&raw mut (*control).panicked) }.swap(zero | 1) != 0 {
        return;
    }
    // SAFETY: nothing writes this field during a launch.
    let mailbox = mailbox_at(unsafe { (*control).mailbox });
    // SAFETY: the swap gave this thread the record.
    unsafe {
        for (index, value) in [first, second, third].into_iter().enumerate() {
            store(&raw mut (*mailbox).values[index], pinned(value));
        }
        // For most panics these are constant zeros, which the mailbox holds already.
        if fourth | fifth | sixth | seventh | eighth != 0 {
            for (index, value) in [fourth, fifth, sixth, seventh, eighth]
                .into_iter()
                .enumerate()
            {
                store(&raw mut (*mailbox).later_values[index], pinned(value));
            }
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

/// The mailbox that a control block points into.
fn mailbox_at(address: u64) -> *mut Mailbox {
    global_pointer(address)
        .wrapping_sub(offset_of!(Mailbox, site))
        .cast()
}

pub(super) fn record_line<const N: usize>(site: u64, values: [u64; N]) {
    let control = control();
    // SAFETY: the control block outlives the launch. Kernels reach its counter only atomically, and
    // only read its other fields. A line below the capacity exists, and the addition gave it to
    // this thread.
    unsafe {
        let index = atomic_at::<_, Device>(&raw mut (*control).claimed_lines).fetch_add(1);
        let mailbox = mailbox_at((*control).mailbox);
        if index < (*control).line_capacity {
            let line = (&raw mut (*mailbox).lines)
                .cast::<Line>()
                .add(index as usize);
            (&raw mut (*line).values).cast::<[u64; N]>().write(values);
            publish(&raw mut (*line).site, site);
        } else if index == (*control).line_capacity {
            publish(&raw mut (*mailbox).dropped_lines, 1);
        }
    }
}

/// # Safety
/// `field` must outlive the launch, and no other thread may reach it but atomically.
unsafe fn atomic_at<'a, T: Element, S: Scope>(field: *mut T) -> &'a Atomic<T, S> {
    // SAFETY: an atomic has its value's layout.
    unsafe { &*field.cast() }
}

/// The store is atomic so that LLVM does not merge it with its neighbours. A wide store needs
/// adjacent registers, which would raise the kernel's count of them.
///
/// # Safety
/// `field` must be a field of the mailbox that only this thread writes.
unsafe fn store<T: Element>(field: *mut T, value: T) {
    // SAFETY: by the caller's promise.
    unsafe { atomic_at::<T, System>(field) }.store(value);
}

/// Stores the field that tells the host to read the others.
///
/// # Safety
/// As for [`store`].
unsafe fn publish(field: *mut u64, value: u64) {
    // Not a fence: with one anywhere in a kernel, NVIDIA's atomics all wait for their results.
    // SAFETY: by the caller's promise.
    unsafe { AtomicU64::from_ptr(field) }.store(value, Ordering::Release);
}
