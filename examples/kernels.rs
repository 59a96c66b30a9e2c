//! The examples' kernels. Each is in its example's directory, beside the program that runs it.

#![no_std]
#![forbid(unsafe_code)]

#[path = "dot/kernel.rs"]
pub mod dot;
#[path = "histogram/kernel.rs"]
pub mod histogram;
#[path = "mandelbrot/kernel.rs"]
pub mod mandelbrot;
#[path = "matmul/kernel.rs"]
pub mod matmul;
#[path = "nbody/kernel.rs"]
pub mod nbody;
#[path = "saxpy/kernel.rs"]
pub mod saxpy;
#[path = "stencil/kernel.rs"]
pub mod stencil;

redwave_device::kernels!();
