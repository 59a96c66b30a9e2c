//! Turns each `rust` block of the manual into a module of this kernel crate, or into a test.

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let mut pages = fs::read_dir("../../docs")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    pages.push("../../README.md".into());
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    println!("cargo::rerun-if-changed=../../docs\ncargo::rerun-if-changed=../../README.md");

    let mut samples = String::new();
    for page in pages {
        let stem = page
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .replace('-', "_");
        let text = fs::read_to_string(&page)?;
        for (number, rest) in (1..).zip(text.split("```rust\n").skip(1)) {
            samples += &item(
                &format!("{stem}_{number}"),
                rest.split("```").next().unwrap_or_default(),
            );
        }
    }
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("samples.rs"),
        samples,
    )?;
    // The samples run on the default device alone.
    redwave_build::embed_for(&["gfx1100"]);
    Ok(())
}

/// A block is device code if it has a kernel or an algorithm, a whole program if it has `main`, and otherwise the
/// statements of a host function, to which this crate is `kernels`.
fn item(name: &str, code: &str) -> String {
    let test = format!(
        "#[test]\nfn {name}() -> anyhow::Result<()> {{\nuse std::prelude::rust_2024::*;\nuse redwave::{{Device, Grid}};\nuse crate as kernels;\n"
    );
    if code.contains("#[kernel") || code.contains("use redwave_algorithms") {
        format!(
            "#[allow(unreachable_pub, unused_imports)]\npub use {name}::*;\npub mod {name} {{\nuse redwave_device::prelude::*;\n{code}}}\n"
        )
    } else if code.contains("fn main(") {
        format!("{test}{{\n{code}Ok(main()?)\n}}\n}}\n")
    } else {
        format!("{test}{{\n{code}}}\nOk(())\n}}\n")
    }
}
