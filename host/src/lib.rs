//! Run Rust kernels on AMD GPUs through HIP.
