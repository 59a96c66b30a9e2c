//! Builds the kernels for NVIDIA, where their peers are.

fn main() {
    if cfg!(feature = "kernels") {
        redwave_build::embed_for(&["ptx"]);
    }
}
