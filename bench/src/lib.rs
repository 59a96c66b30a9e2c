//! Kernels as a newcomer writes them, for the `plain` benchmark. Nothing here is tuned, and nothing
//! should be: they stand for the kernels that users bring.

#![no_std]
#![forbid(unsafe_code)]
#![allow(
    missing_docs,
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    clippy::manual_midpoint,
    reason = "this is how first kernels look"
)]

redwave_device::kernels!();

mod kernels {
    pub(crate) mod algebra;
    pub(crate) mod graphs;
    pub(crate) mod images;
    pub(crate) mod in_place;
    pub(crate) mod learning;
    pub(crate) mod simulation;
}

pub use kernels::{algebra::*, graphs::*, images::*, in_place::*, learning::*, simulation::*};

use redwave_device::prelude::*;

/// The kernel that the launcher and the simulator are measured with.
#[kernel]
pub fn plain_add(a: &[i32], b: &[i32], c: Output<i32>) {
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}
