//! Builds the suite's kernels.

fn main() {
    // Only a build tells apart the kernels that share a name, and lints run without one.
    println!("cargo::rustc-check-cfg=cfg(unbuilt)");
    if std::env::var_os("DOCS_RS").is_some() {
        println!("cargo::rustc-cfg=unbuilt");
    }
    let more = option_env!("REDWAVE_TEST_MORE_ARCH").unwrap_or_default();
    redwave_build::embed_for(&["gfx1100", "gfx1201", "gfx942", more]);
}
