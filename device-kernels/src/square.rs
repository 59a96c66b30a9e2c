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
