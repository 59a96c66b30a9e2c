//! Builds the suite's kernels.

fn main() {
    let more = option_env!("REDWAVE_TEST_MORE_ARCH").unwrap_or_default();
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942", more]);
}
