//! Two-dimensional views, with one bounds check for a whole neighbourhood.

use redwave_device::prelude::*;

/// One step of heat diffusion. The border keeps what `next` held.
#[kernel(block = (32, 8))]
pub fn diffuse(now: View2d<f32>, next: Output2d<f32>) {
    for ((x, y), next) in next {
        if let Some([above, row, below]) = now.around::<3, 3>(x, y) {
            *next = 0.2 * (above[1] + row[0] + row[1] + row[2] + below[1]);
        }
    }
}
