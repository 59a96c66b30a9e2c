//! The builder as a kernel crate's build script.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{Artifacts, Builder, Error, Result, Target, files, gpu_cfg, project::Caller};

/// Builds the calling crate's kernels for `redwave_device::kernels!()` to embed. Call it from the
/// crate's `build.rs`; a failure fails the crate's build. It also sets `cfg(gpu)` when the crate is
/// compiled for a GPU.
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
    if gpu_cfg::declare() {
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
    let mut builder = Builder::new(source)
        .target_directory(build_directory(&out))
        .targets(targets(processors)?)
        .features(features.split_terminator(','))
        .line_tables(!matches!(
            setting("REDWAVE_LINE_TABLES").to_ascii_lowercase().as_str(),
            "" | "0" | "false" | "no" | "off"
        ));
    builder.caller = Some(Caller::of_build_script(&out));

    let code = match builder.build(out.join("kernels.hipfb")) {
        Ok(artifacts) => {
            artifacts.inputs.watch(&out)?;
            embedding(&artifacts)
        }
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

/// `out` is under `<directory>[/<triple>]/<profile>/build`. All of those share one nested build.
fn build_directory(out: &Path) -> &Path {
    let triple = env::var_os("TARGET");
    out.ancestors()
        .skip_while(|directory| !directory.ends_with("build"))
        .skip(2)
        .find(|directory| directory.file_name() != triple.as_deref())
        .unwrap_or(out)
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
/// editors understand. This code fails only if it finds none: rustc runs the lint last, even under
/// `cargo check`, and where Cargo turns lints off, evaluates the constant later still.
fn deferred_failure(error: &Error) -> String {
    let errors = error.to_string();
    format!(
        r#"#[deny(dead_code, reason = {errors:?})]
struct GpuCode;

fn fail<T>() -> T {{
    const {{ panic!("{{}}", ERRORS) }}
}}
const ERRORS: &str = {errors:?};

#[inline(never)]
fn embedded() -> Embedded {{
    fail()
}}
"#
    )
}
