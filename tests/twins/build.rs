//! Builds the twins for the simulated processors.

fn main() {
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
}
