//! Tuned GPU kernels in safe Rust.
