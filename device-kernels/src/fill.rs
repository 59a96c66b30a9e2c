//! Setting every element to one value.

use redwave_device::prelude::*;

/// Sets every element of `out` to `value`.
#[kernel(instances(u8, i32))]
pub fn set<T: Pod>(out: Output<T, Packed>, value: T) {
    out.fill(value);
}

/// The same with a known block, which makes a thread's index cheaper.
#[kernel(block = 256, instances(u8, i32, f32))]
fn fill_packed<T: Pod>(out: Output<T, Packed>, value: T) {
    set(out, value);
}

#[cfg(not(gpu))]
mod host {
    use redwave::{Grid, Stream, arg::Write};

    use super::{HasFillPacked, Pod};
    use crate::{Kernels, Result};

    impl Kernels {
        /// Sets every element of `out` to `value`, for `f32`, `i32` or `u8`.
        pub fn fill<T: Pod>(&self, stream: &Stream, out: impl Write<T>, value: T) -> Result
        where
            Self: HasFillPacked<T>,
        {
            Ok(self.fill_packed(stream, Grid::auto(), out, value)?)
        }
    }
}
