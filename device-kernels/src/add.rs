//! Element-wise addition.

use core::ops::Add;

use redwave_device::prelude::*;

/// Sets `c` to `a + b`. It panics if `a` or `b` is shorter than `c`.
#[kernel(instances(i32, f32))]
pub fn vector_add<T: Pod + Add<Output = T>>(a: &[T], b: &[T], c: Output<T, Packed>) {
    c.assign((a, b), |(a, b)| a + b);
}
