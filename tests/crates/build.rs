//! Builds the suite's kernels.

fn main() {
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
}
