//! Telling the host of panics and printed lines, as `docs/abi.md` lays out.
//!
//! No text reaches the GPU. The builder moves each site's location and format into the signature
//! data, and leaves a number in their place.

#[cfg(gpu)]
mod mailbox;
#[cfg(gpu)]
mod panic;
pub(crate) mod print;

/// Panics, at the caller's line, unless `index` is below `len`.
#[track_caller]
pub(crate) fn check_index(index: usize, len: usize) {
    if index >= len {
        out_of_bounds(index, len);
    }
}

#[cfg(gpu)]
pub(crate) use panic::out_of_bounds;

#[cfg(not(gpu))]
#[track_caller]
pub(crate) fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}
