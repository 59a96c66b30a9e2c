//! The builder as a kernel crate's build script.

use redwave_abi::KERNEL_NAMES;

use crate::{
    Artifacts, Builder, Error, Result, Target, files, gpu_cfg,
    script::{Script, setting},
};

/// Stands in for the kernels when the crate is only being documented.
const NO_KERNELS: &str = r#"fn embedded() -> Embedded {
    panic!("this crate has no kernels, since DOCS_RS was set when it was built")
}
"#;

/// Builds the calling crate's kernels for `redwave_device::kernels!()` to embed. Call it from the
/// crate's `build.rs`; a failure fails the crate's build. It also sets `cfg(gpu)` when the crate is
/// compiled for a GPU.
///
/// | Variable | Meaning |
/// |---|---|
/// | `REDWAVE_ARCH` | The processors to build for, separated by commas. The default is [`Target::defaults`] |
/// | `REDWAVE_LINE_TABLES` | `1` adds [line tables](Builder::line_tables) |
/// | `REDWAVE_TOOLCHAIN` | The directory of the [toolchain](crate::Toolchain) that builds kernels, if rustup does not have it |
/// | `REDWAVE_PROJECT` | The workspace whose lock file and patches to follow, if it cannot be found |
/// | `DOCS_RS` | Set by docs.rs. Nothing is built, and the crate's `load` panics |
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
    let script = Script::current()?;
    let out = script.out.clone();
    if !setting("DOCS_RS").is_empty() {
        return files::write(&out.join("redwave.rs"), NO_KERNELS.as_bytes());
    }
    // These are read deeper down, by code that also runs outside build scripts.
    for name in [
        "REDWAVE_LLVM_LIBRARY",
        "REDWAVE_PROJECT",
        "REDWAVE_TOOLCHAIN",
    ] {
        setting(name);
    }

    let mut builder = Builder::new(&script.source)
        .target_directory(script.build_directory())
        .targets(targets(processors)?)
        .features(&script.features)
        .line_tables(!matches!(
            setting("REDWAVE_LINE_TABLES").to_ascii_lowercase().as_str(),
            "" | "0" | "false" | "no" | "off"
        ));
    builder.script = Some(script);

    let names = out.join("kernel-names");
    let code = match builder.build(out.join("kernels.hipfb")) {
        Ok(artifacts) => {
            artifacts.inputs.watch(&out)?;
            files::write(&names, artifacts.renamings.join(",").as_bytes())?;
            embedding(&artifacts)
        }
        Err(
            error @ Error::Compile {
                is_on_the_host_too, ..
            },
        ) => {
            // A failed build has no list of inputs. Watching the bundle, which is now missing, makes
            // Cargo run the script on every build until one succeeds.
            println!(
                "cargo::rerun-if-changed={}",
                out.join("kernels.hipfb").display()
            );
            failure(&error, is_on_the_host_too)
        }
        Err(error) => return Err(error),
    };
    // After a failure the last build's names stand, so that the real error is the only one.
    let names = std::fs::read_to_string(names).unwrap_or_default();
    println!("cargo::rustc-env={KERNEL_NAMES}={names}");
    files::write(&out.join("redwave.rs"), code.as_bytes())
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

/// Code that reports the GPU build's errors. Failing the script would hide the host build's own
/// diagnostics, which editors understand.
///
/// An error that the host build should find too is shown only if that finds none: rustc runs the
/// `dead_code` lint only on a crate that has no other error, under `cargo check` too. In a
/// dependency, where Cargo turns lints off, the constant fails instead.
fn failure(error: &Error, is_on_the_host_too: bool) -> String {
    let errors = error.to_string();
    let report = match is_on_the_host_too {
        true => format!("#[deny(dead_code, reason = {errors:?})]\nstruct KernelsThatDoNotCompile;"),
        false => format!("compile_error! {{\n{errors:?}\n}}"),
    };
    format!(
        r#"{report}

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
