//! The kernel. Only this library is compiled for the GPU.

#![no_std]
#![forbid(unsafe_code)]

use redwave_device::prelude::*;

redwave_device::kernels!();

/// One step of heat diffusion. `now` has one more row above and below, and the side columns keep their heat.
#[kernel(block = (32, 8))]
pub fn diffuse(now: View2d<f32>, next: Output2d<f32>) {
    for ((x, y), next) in next {
        *next = match now.around::<3, 3>(x, y + 1) {
            Some([above, row, below]) => 0.2 * (above[1] + row[0] + row[1] + row[2] + below[1]),
            None => now[y + 1][x],
        };
    }
}
