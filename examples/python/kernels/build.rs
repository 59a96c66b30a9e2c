//! Compiles this crate for the GPU.

fn main() {
    redwave_build::embed();
}
