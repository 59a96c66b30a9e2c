//! Element-wise addition.

use core::ops::Add;

use redwave_device::prelude::*;

/// Sets `c` to `a + b`. It panics if `a` or `b` is shorter than `c`.
#[kernel(instances(i32, f32))]
pub fn vector_add<T: Pod + Add<Output = T>>(a: &[T], b: &[T], c: Output<T, Packed>) {
    c.assign((a, b), |(a, b)| a + b);
}

/// The same with a known block and equal lengths, which are cheaper to index with and to check.
#[kernel(block = 256, instances(i32, f32))]
fn add_packed<T: Pod + Add<Output = T>>(a: &[T], b: &[T], c: Output<T, Packed>) {
    assert!(a.len() == c.len());
    assert!(b.len() == c.len());
    vector_add(a, b, c);
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use super::{Add, HasAddPacked, Pod};
    use crate::{Kernels, Result};
    use redwave_algorithms::__private::check_length;

    impl Kernels {
        /// Sets `sum` to `a + b`, for `f32` or `i32`. Integers wrap.
        pub fn add<T: Pod + Add<Output = T>>(
            &self,
            stream: &Stream,
            a: impl Read<T>,
            b: impl Read<T>,
            sum: impl Write<T>,
        ) -> Result
        where
            Self: HasAddPacked<T>,
        {
            check_length("b", b.len(), a.len())?;
            check_length("sum", sum.len(), a.len())?;
            Ok(self.add_packed(stream, Grid::auto(), a, b, sum)?)
        }
    }
}
