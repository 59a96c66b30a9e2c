//! With the `linked` feature, finds the HIP library and links it.

use std::env;
use std::path::{Path, PathBuf};

fn setting(name: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_LINKED").is_none() {
        return;
    }
    let multiarch = format!(
        "/usr/lib/{}-linux-gnu",
        env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default()
    );
    let system = ["/opt/rocm/lib", &multiarch, "/usr/lib64", "/usr/lib"].map(PathBuf::from);
    let chosen = Vec::from_iter(setting("ROCM_PATH").map(|root| root.join("lib")));
    // Without a development package there is only the versioned name.
    let newest_in = |folders: &[PathBuf]| {
        let names = [".8", ".7", ".6", ".5", ""].map(|version| format!("libamdhip64.so{version}"));
        (names.iter())
            .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
            .find(|path| path.exists())
    };
    let library = newest_in(&chosen).or_else(|| newest_in(&system));
    match library
        .as_deref()
        .and_then(|path| path.parent().zip(path.file_name().map(Path::new)))
    {
        Some((folder, name)) => {
            println!("cargo::rustc-link-search=native={}", folder.display());
            println!("cargo::rustc-link-lib=dylib:+verbatim={}", name.display());
        }
        // Checking and documenting still work; linking a program names the missing library.
        None => println!("cargo::rustc-link-lib=dylib=amdhip64"),
    }
}
