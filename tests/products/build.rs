//! Builds the suite's kernels. That takes long, and linting needs none of them.

fn main() {
    if !cfg!(clippy) {
        redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942"]);
    }
}
