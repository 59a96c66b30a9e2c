//! The builder as a kernel crate's build script.

use std::{env, path::PathBuf};

use crate::{Artifacts, Builder, Error, Result, Target, cargo::NESTED, files};

/// Builds the calling crate's kernels for `redwave_device::kernels!()` to embed. Call it from the
/// crate's `build.rs`; a failure fails the crate's build.
///
/// | Variable | Meaning |
/// |---|---|
/// | `REDWAVE_ARCH` | The processors to build for, separated by commas. The default is [`Target::defaults`] |
/// | `REDWAVE_LINE_TABLES` | `1` adds [line tables](Builder::line_tables) |
///
/// With this crate's `nvidia` feature the bundle also holds PTX.
pub fn embed() {
    embed_for(&[]);
}

/// As [`embed`], for these processors unless `REDWAVE_ARCH` names others, and for any in the machine.
pub fn embed_for(processors: &[&str]) {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os(NESTED).is_some() {
        return;
    }
    if let Err(error) = build(processors) {
        error
            .to_string()
            .lines()
            .for_each(|line| println!("cargo::error={line}"));
    }
}

fn build(processors: &[&str]) -> Result<()> {
    let directory = |name: &str| {
        env::var_os(name).map(PathBuf::from).ok_or_else(|| {
            Error::io(name)(std::io::Error::other(
                "not set: call `embed` from a build script",
            ))
        })
    };
    let (source, out) = (directory("CARGO_MANIFEST_DIR")?, directory("OUT_DIR")?);
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let builder = Builder::new(source)
        .targets(targets(processors)?)
        .features(features.split_terminator(','))
        .line_tables(!matches!(
            setting("REDWAVE_LINE_TABLES").to_ascii_lowercase().as_str(),
            "" | "0" | "false" | "no" | "off"
        ));

    let code = match builder.build(out.join("kernels.hipfb")) {
        Ok(artifacts) => embedding(&artifacts),
        Err(error @ Error::Compile { .. }) => {
            // A file that is missing makes Cargo run the script again, whatever is edited.
            println!(
                "cargo::rerun-if-changed={}",
                out.join("kernels.hipfb").display()
            );
            deferred_failure(&error)
        }
        Err(error) => return Err(error),
    };
    files::write(&out.join("redwave.rs"), code.as_bytes())
}

fn setting(name: &str) -> String {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
        .unwrap_or_default()
        .to_string_lossy()
        .trim()
        .to_owned()
}

fn targets(processors: &[&str]) -> Result<Vec<Target>> {
    let mut targets = Target::parse_list(&setting("REDWAVE_ARCH"))?;
    if targets.is_empty() {
        targets = Target::parse_list(&processors.join(","))?;
        targets.extend(if processors.is_empty() {
            Target::defaults()
        } else {
            Target::in_machine()
        });
    }
    targets.extend(cfg!(feature = "nvidia").then_some(Target::Ptx));
    Ok(targets)
}

fn embedding(artifacts: &Artifacts) -> String {
    artifacts
        .sources
        .iter()
        .for_each(|source| println!("cargo::rerun-if-changed={}", source.display()));
    artifacts
        .variables
        .iter()
        .for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let signatures: String = artifacts
        .kernels
        .iter()
        .map(|kernel| format!("Kernels::__signature_{kernel}, "))
        .collect();
    format!(
        "#[inline(never)]\nfn embedded() -> Embedded {{\n    (include_bytes!(\"kernels.hipfb\"), &[{signatures}])\n}}\n"
    )
}

/// The host build compiles the same source, so it gives most errors as ordinary diagnostics, which
/// editors understand. This constant is evaluated only if it finds none.
fn deferred_failure(error: &Error) -> String {
    format!(
        "#[inline(never)]\nfn embedded() -> Embedded {{\n    const {{ panic!(\"{{}}\", DEVICE_ERRORS) }}\n}}\nconst DEVICE_ERRORS: &str = {:?};\n",
        error.to_string()
    )
}
