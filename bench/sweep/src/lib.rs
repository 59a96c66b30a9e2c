//! The instances of the algorithms that the sweep times, and the kernels that make and compare its data.

#![no_std]
#![cfg(feature = "kernels")]
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "each name has the algorithm and its types")]

#[cfg(feature = "algorithms")]
mod algorithms;
pub mod data;
#[cfg(feature = "products")]
mod products;

redwave_device::kernels!();

// Both sweeps flush the cache with this.
redwave_algorithms::reduce!(pub sum_u32 = u32, redwave_device::operator::Sum);
