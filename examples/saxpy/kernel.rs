//! Element-wise work, 16 bytes at a time.

use redwave_device::prelude::*;

/// Sets `y` to `a * x + y`.
#[kernel(block = 256)]
pub fn saxpy(a: f32, x: &[f32], y: Output<f32, Runs<4>>) {
    y.update(x, |y, x| a * x + y);
}
