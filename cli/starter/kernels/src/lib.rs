//! The code that runs on the GPU.

#![no_std]

use redwave_device::prelude::*;

// Declares `load`, and `Kernels` with a method that launches each kernel.
redwave_device::kernels!();

/// Sets `c` to the sums of `a` and `b`. It panics if either is shorter than `c`.
#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: Output<f32>) {
    // Each thread gets only its own elements of `c`.
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}
