//! The shared memory that a block's products borrow, which the builder sizes for each processor.
//!
//! It is only ever read as [cells](crate::cell) are, so a part that a panicked lane has not written is harmless.

use bytemuck::Pod;

use crate::sys;

/// Lends `body` that many bytes, once the whole block is done with what they held.
pub(super) fn with<R>(bytes: usize, body: impl FnOnce(*mut u8) -> R) -> R {
    let result = body(sys::claim_workspace(bytes as u32));
    sys::release_workspace();
    result
}

/// Reads a value of 4 or 8 bytes, or of a multiple of 16, and gives fixed bits even in a race.
///
/// # Safety
/// It must be valid for reading, and aligned to its size or to 16.
pub(super) unsafe fn read<R: Pod>(place: *const R) -> R {
    #[repr(align(16))]
    struct Aligned<R>(R);

    let mut value = Aligned(R::zeroed());
    let to = &raw mut value.0;
    // SAFETY: by the caller's promise, and any bits are a valid `Pod`.
    unsafe {
        match size_of::<R>() {
            4 => to.cast::<u32>().write(sys::cell_read_32(place.cast())),
            8 => to.cast::<u64>().write(sys::cell_read_64(place.cast())),
            bytes => (0..bytes / 16).for_each(|index| {
                sys::cell_copy_128(
                    place.cast::<[u32; 4]>().add(index),
                    to.cast::<[u32; 4]>().add(index),
                );
            }),
        }
    }
    value.0
}
