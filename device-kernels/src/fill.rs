//! Setting every element to one value.

use redwave_device::prelude::*;

/// Sets every element of `out` to `value`.
#[kernel(instances(u8, i32))]
pub fn set<T: Pod>(out: Output<T, Packed>, value: T) {
    out.fill(value);
}
