//! Builds the kernels that the library embeds.

fn main() {
    redwave_build::embed();
}
