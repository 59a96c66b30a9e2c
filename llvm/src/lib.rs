//! A small safe wrapper over the Rust toolchain's own LLVM.
