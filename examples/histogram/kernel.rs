//! Atomics in shared and in global memory.

use redwave_device::prelude::*;

/// Adds to `counts` how often each byte occurs.
#[kernel(block = 256)]
pub fn histogram(bytes: &[u8], counts: Atomics<u32>, bins: Shared<[u32; 256]>) {
    let bins = block::sync(bins.fill(|_| 0).then_atomic());
    for i in grid::stride(bytes.len()) {
        bins[usize::from(bytes[i])].fetch_add(1);
    }
    let bins = block::sync(bins);
    counts[thread::index()].fetch_add(bins[thread::index()]);
}
