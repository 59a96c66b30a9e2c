//! Tuned GPU kernels in safe Rust.

#![no_std]
#![forbid(unsafe_code)]

pub mod add;
pub mod fill;
pub mod square;

redwave_device::kernels!();
