//! All there is of this crate inside the nested build, which compiles a kernel crate's build script
//! once more. That way neither the builder nor its dependencies are compiled twice.

/// Only declares `cfg(gpu)`.
pub fn embed() {
    crate::gpu_cfg::declare();
}

/// Only declares `cfg(gpu)`.
pub fn embed_for(_processors: &[&str]) {
    embed();
}
