//! Write GPU kernels in safe no_std Rust.
