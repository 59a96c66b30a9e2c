//! Builds the plain kernels, and those that the launcher and the simulator are measured with.

fn main() {
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
}
