//! Kernels with no tuning, whose speed is left to the builder.

use redwave_device::prelude::*;

#[kernel]
pub fn plain_add(a: &[f32], b: &[f32], c: Output<f32>) {
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}

#[kernel]
pub fn plain_quotients(divisor: u32, first: u32, out: Output<[u32; 2]>) {
    for (i, out) in out {
        let dividend = first.wrapping_add(i as u32);
        *out = [dividend / divisor, dividend % divisor];
    }
}

#[kernel]
pub fn indices_as_halves(out: Output<f16>) {
    for (i, out) in out {
        *out = f16::from_f32((i % 128) as f64 as f32);
    }
}

#[kernel]
pub fn square_less_one(x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        *y = x[i] * x[i] - 1.0;
    }
}

#[kernel(contract)]
pub fn square_less_one_contracted(x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        *y = x[i] * x[i] - 1.0;
    }
}
