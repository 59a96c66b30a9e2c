//! Code that LLVM 22 gets wrong unless the builder prevents it, and that needs memory to show it.

use redwave_device::prelude::*;

/// Where a signed byte and its wrapping successor lie in a table of 256 elements.
pub fn neighbours(byte: i8) -> [usize; 2] {
    [byte, byte.wrapping_add(1)].map(|byte| (byte as isize + 128) as usize)
}

#[kernel]
pub fn load_neighbours(table: &[u32], bytes: &[i8], out: Output<[u32; 2], PerThread>) {
    let table = &table[..256];
    if let Some((i, out)) = out.element() {
        *out = neighbours(bytes[i]).map(|index| table[index]);
    }
}

#[kernel]
pub fn count_neighbours(bytes: &[i8], counts: Atomics<u32>) {
    let counts = &counts[..256];
    for index in neighbours(bytes[thread::index()]) {
        counts[index].fetch_add(1);
    }
}

#[kernel]
pub fn sort_25(keys: &[[u32; 25]], out: Output<[u32; 25], PerThread>) {
    if let Some((i, out)) = out.element() {
        let mut keys = keys[i];
        keys.sort_unstable();
        *out = keys;
    }
}
