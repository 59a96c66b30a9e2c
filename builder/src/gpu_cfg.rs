//! `cfg(gpu)`, which tells a kernel crate which side it is being compiled for.

use std::env;

/// Declares it from a build script, and returns whether it holds.
pub(crate) fn declare() -> bool {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(gpu)");
    let arch = env::var("CARGO_CFG_TARGET_ARCH");
    let on_gpu = matches!(arch.as_deref(), Ok("amdgpu" | "nvptx64"));
    if on_gpu {
        println!("cargo::rustc-cfg=gpu");
    }
    on_gpu
}
