//! The two toolchains: the project's own, and the one that builds and simulates its kernels.

use std::{env, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use cargo_metadata::semver::{Prerelease, Version};
use redwave::Platform;
use redwave_build::{Error, MissingToolchain, RUST_VERSION, Toolchain, setup};
use redwave_llvm::Llvm;

use super::{Report, project::Needs};

/// Whether the toolchain that Cargo uses here can compile the program.
pub(super) fn host(report: &mut Report, needs: &Needs) -> bool {
    let version = match host_version() {
        Ok(version) => version,
        Err(error) => {
            let remedy =
                "check RUSTC and rust-toolchain.toml, or install Rust from https://rustup.rs";
            report.failed("host Rust", format_args!("{error:#}"), remedy);
            return false;
        }
    };
    // As in Cargo, a nightly counts as the release that it will become.
    let release = Version {
        pre: Prerelease::EMPTY,
        ..version.clone()
    };
    let pin = &needs.kernel_rust;
    match &needs.oldest_rust {
        _ if needs.pins_host && version.to_string() != *pin => report.failed(
            "host Rust",
            format_args!("{version}, but the project's Redwave builds only under Rust {pin}"),
            &format!("update Redwave, or put `channel = \"{pin}\"` in rust-toolchain.toml"),
        ),
        Some((oldest, package)) if release < *oldest => report.failed(
            "host Rust",
            format_args!("{version}, but {package} needs {oldest} or later"),
            "rustup update, or name a later release in rust-toolchain.toml",
        ),
        _ => {
            report.ok("host Rust", version);
            return true;
        }
    }
    false
}

fn host_version() -> Result<Version> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = (Command::new(&rustc).arg("-vV").output())
        .with_context(|| format!("cannot run {}", rustc.display()))?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{}", errors.trim_end());
    let release = text.lines().find_map(|line| line.strip_prefix("release: "));
    Ok(release.context("`rustc -vV` names no release")?.parse()?)
}

/// Whether the toolchain that builds kernels is installed in full.
pub(super) fn kernels(report: &mut Report, needs: &Needs) -> bool {
    const SUBJECT: &str = "kernel Rust";
    if needs.kernel_rust != RUST_VERSION {
        let detail = format_args!(
            "the project's Redwave uses {}, and this tool can check only {RUST_VERSION}",
            needs.kernel_rust
        );
        report.warning(
            SUBJECT,
            detail,
            "install the project's version of cargo-redwave",
        );
        return true;
    }
    let toolchain = match Toolchain::find(Path::new(".")) {
        Ok(toolchain) => toolchain,
        Err(error) => {
            match error {
                Error::Toolchain(MissingToolchain::NotInstalled) => {
                    let detail = format_args!("{RUST_VERSION} is not installed");
                    report.failed(SUBJECT, detail, &setup::command());
                }
                Error::Toolchain(_) => report.failed(SUBJECT, error, "unset REDWAVE_TOOLCHAIN"),
                _ => report.failed(SUBJECT, error, &setup::command()),
            }
            return false;
        }
    };
    let sysroot = toolchain.sysroot().display();
    report.ok(SUBJECT, format_args!("{RUST_VERSION} in {sysroot}"));
    let library = setup::rust_src(&toolchain);
    match &library {
        Ok(library) => report.ok("rust-src", library.display()),
        Err(_) => report.failed(
            "rust-src",
            "the source of `core` is missing",
            &setup::command(),
        ),
    }
    library.is_ok()
}

/// The simulator is compiled into the program. All that it needs of the machine is LLVM.
pub(super) fn simulator(report: &mut Report, needs: &Needs) -> Option<Platform> {
    if !needs.has_simulator {
        report.absent(
            "simulator",
            "the project turns off the `sim` feature of `redwave`",
        );
        return None;
    }
    let is_named = env::var_os("REDWAVE_LLVM_LIBRARY").is_some_and(|path| !path.is_empty());
    // `Llvm::get` alone could also find the toolchain that compiled this tool, as the program cannot.
    let llvm = match Toolchain::find(Path::new(".")) {
        Ok(toolchain) => Llvm::of_sysroot(toolchain.sysroot()),
        Err(_) if is_named => Llvm::get(),
        Err(_) => {
            let detail = format_args!("it needs the LLVM of Rust {RUST_VERSION}");
            report.failed("simulator", detail, "see `kernel Rust` above");
            return None;
        }
    };
    match llvm.and_then(|llvm| llvm.disassembler("gfx1100", 32)) {
        Ok(_) => {
            report.ok("simulator", "LLVM loads, and decodes AMD machine code");
            return Some(Platform::Sim);
        }
        Err(error) if is_named => report.failed("simulator", error, "unset REDWAVE_LLVM_LIBRARY"),
        Err(error) => report.failed("simulator", error, &setup::command()),
    }
    None
}
