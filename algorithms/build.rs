//! Defines `cfg(gpu)` for the targets that kernels run on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(gpu)");
    if matches!(
        std::env::var("CARGO_CFG_TARGET_ARCH").as_deref(),
        Ok("amdgpu" | "nvptx64")
    ) {
        println!("cargo::rustc-cfg=gpu");
    }
}
