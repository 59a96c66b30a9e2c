//! Builds the kernels that the library embeds, and defines `cfg(gpu)` while doing so.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(gpu)");
    if let Ok("amdgpu" | "nvptx64") = std::env::var("CARGO_CFG_TARGET_ARCH").as_deref() {
        println!("cargo::rustc-cfg=gpu");
    }
    redwave_build::embed();
}
