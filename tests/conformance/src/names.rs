//! Kernels with the names of functions that compiled Rust calls.

use redwave_device::prelude::*;

#[kernel]
pub fn memcmp(y: Output<u32, Packed>) {
    y.fill(3);
}

#[kernel]
pub fn memcpy(y: Output<u32, Packed>) {
    y.fill(4);
}

#[kernel]
pub fn __redwave_wave_size(y: Output<u32, Packed>) {
    y.fill(5);
}

#[kernel]
pub fn __redwave_record_panic(y: Output<u32, Packed>) {
    y.fill(6);
}

/// Uses all that the others are named after.
#[kernel]
pub fn use_namesakes(a: &[u8], b: &[u8], y: Output<u32, PerThread>) {
    let mut copy = [0; 64];
    copy[..a.len()].copy_from_slice(a);
    if let Some((_, y)) = y.element() {
        *y = u32::from(copy[..a.len()] == *b) + wave::size() as u32;
    }
}
