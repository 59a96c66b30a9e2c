//! Builds the kernels for NVIDIA, where their peers are. Linting needs none of them.

fn main() {
    if cfg!(all(feature = "kernels", not(clippy))) {
        redwave_build::embed_for(&["ptx"]);
    }
}
