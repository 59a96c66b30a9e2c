//! The examples' kernels. Each is in its example's directory, beside the program that runs it.

#![no_std]
#![forbid(unsafe_code)]

#[path = "conjugate_gradients/kernel.rs"]
pub mod conjugate_gradients;
#[path = "dot/kernel.rs"]
pub mod dot;
#[path = "fft/kernel.rs"]
pub mod fft;
#[path = "heat_3d/kernel.rs"]
pub mod heat_3d;
#[path = "histogram/kernel.rs"]
pub mod histogram;
#[path = "mandelbrot/kernel.rs"]
pub mod mandelbrot;
#[path = "matmul/kernel.rs"]
pub mod matmul;
#[path = "nbody/kernel.rs"]
pub mod nbody;
#[path = "particles/kernel.rs"]
pub mod particles;
#[path = "path_tracer/kernel.rs"]
pub mod path_tracer;
#[path = "saxpy/kernel.rs"]
pub mod saxpy;
#[path = "stencil/kernel.rs"]
pub mod stencil;

redwave_device::kernels!();
