//! All there is of this crate inside the nested build, which compiles a kernel crate's build script
//! once more. That way neither the builder nor its dependencies are compiled twice.

/// Does nothing.
pub fn embed() {
    println!("cargo::rerun-if-changed=build.rs");
}

/// Does nothing.
pub fn embed_for(_processors: &[&str]) {
    embed();
}
