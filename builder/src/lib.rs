//! Builds a Rust kernel crate into AMD GPU code objects.
