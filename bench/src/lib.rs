//! The kernel that the launcher and the simulator are measured with.

#![no_std]

use redwave_device::prelude::*;

redwave_device::kernels!();

/// Sets `c` to `a + b`, one element per access.
#[kernel]
pub fn plain_add(a: &[i32], b: &[i32], c: Output<i32>) {
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}
