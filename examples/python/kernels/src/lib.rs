//! The kernel of the Python example.

#![no_std]
#![forbid(unsafe_code)]

use redwave_device::prelude::*;

redwave_device::kernels!();

/// Sets `y` to the SiLU of `gate` times `up`, as in a transformer's feed-forward layer. Each may have any strides.
#[kernel]
pub fn swiglu(gate: ViewNd<f32, 2>, up: ViewNd<f32, 2>, y: OutputNd<f32, 2>) {
    for (index, y) in y {
        *y = gate[index] / (1.0 + (-gate[index]).exp()) * up[index];
    }
}
