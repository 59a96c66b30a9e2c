//! Builds the kernels for the machine's GPUs and for the simulator's.

fn main() {
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
}
