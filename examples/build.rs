//! Builds the examples' kernels, for the simulated families and for any GPU in this machine.

fn main() {
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
}
