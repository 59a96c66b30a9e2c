//! Element-wise squares.

use redwave_device::prelude::*;

/// Sets `c` to the squares of `a`. It panics if `a` is shorter than `c`.
#[kernel]
pub fn vector_square(a: &[f32], c: Output<f32, Packed>) {
    c.assign(a, |a| a * a);
}

/// Sets each row of `c` to the wrapped squares of that row of `a`, and leaves the padding between
/// rows alone. It panics if `a` is smaller than `c`.
#[kernel]
pub fn vector_square_pitched(a: View2d<i8>, c: Output2d<i8, Rows<16>>) {
    let width = c.width();
    for (y, runs) in c {
        let a = &a[y][..width];
        for mut run in runs {
            run.store(a.load_or(run.start(), 0).map(|a| a.wrapping_mul(a)));
        }
    }
}

/// [`vector_square`] with a known block, which makes a thread's index cheaper.
#[kernel(block = 256)]
fn square_packed(a: &[f32], c: Output<f32, Packed>) {
    vector_square(a, c);
}

#[cfg(not(gpu))]
mod host {
    use redwave::{
        Grid, Stream,
        arg::{Read, Write},
    };

    use crate::{Kernels, Result};
    use redwave_algorithms::__private::check_length;

    impl Kernels {
        /// Sets `squares` to the squares of `x`.
        pub fn square(
            &self,
            stream: &Stream,
            x: impl Read<f32>,
            squares: impl Write<f32>,
        ) -> Result {
            check_length("squares", squares.len(), x.len())?;
            Ok(self.square_packed(stream, Grid::auto(), x, squares)?)
        }
    }
}
