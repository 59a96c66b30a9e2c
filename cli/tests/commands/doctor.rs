use std::{fs, path::Path, process::Command};

use redwave_build::RUST_VERSION;
use tempfile::{TempDir, tempdir};

use crate::{INSTALL, fails, repository, script, succeeds, tool, write};

const CANNOT_BUILD: &str = "Kernels cannot be built";

/// On a machine whose GPUs, if it has any, cannot be used.
fn doctor_in(directory: &Path) -> Command {
    let mut doctor = tool(directory, &["doctor"]);
    doctor
        .env("REDWAVE_HIP_LIBRARY", "/missing/libamdhip64.so")
        .env("CUDA_VISIBLE_DEVICES", "")
        .env_remove("REDWAVE_ARCH");
    doctor
}

fn doctor() -> Command {
    doctor_in(&repository())
}

#[track_caller]
fn assert_has(report: &str, parts: &[&str]) {
    for part in parts {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
}

/// A project that depends on empty crates with Redwave's names. Each comes with the end of its
/// `[package]` table.
fn project(more: &str, crates: &[(&str, &str)]) -> TempDir {
    let root = tempdir().unwrap();
    let package = |directory: &Path, name: &str, rest: &str| {
        let manifest = format!("lib.path = 'lib.rs'\n[package]\nname = '{name}'\n{rest}");
        write(&directory.join("Cargo.toml"), &manifest);
    };
    let mut rest = format!("{more}\n[dependencies]\n");
    for (name, end) in crates {
        package(&root.path().join(name), name, end);
        rest += &format!("{name}.path = '{name}'\n");
    }
    package(root.path(), "app", &rest);
    root
}

#[test]
fn the_simulator_is_enough() {
    let report = succeeds(&mut doctor());
    assert!(report.ends_with("Kernels can run on: sim\n"), "{report}");
    assert_has(
        &report,
        &["fix: unset REDWAVE_HIP_LIBRARY", "redwave-kernels"],
    );
    // Among other things, the builder's manifest states the release that its code uses.
    assert!(
        !report.contains("warning") && !report.contains(CANNOT_BUILD),
        "{report}"
    );
}

#[test]
fn works_outside_a_project() {
    let report = succeeds(&mut doctor_in(tempdir().unwrap().path()));
    assert_has(&report, &["none here", "Kernels can run on: sim"]);
}

#[test]
fn fails_when_nothing_can_run() {
    let mut doctor = doctor();
    doctor.env("REDWAVE_LLVM_LIBRARY", "/missing/libLLVM.so");
    let report = fails(&mut doctor, "no platform can run kernels");
    assert!(report.contains("/missing/libLLVM.so"), "{report}");
}

/// The toolchain that compiled the tool is the right one, but the project would not find it.
#[test]
fn says_how_to_get_the_toolchain() {
    let place = tempdir().unwrap();
    let rustc = script(
        &place.path().join("rustc"),
        "echo 'release: 1.99.0-nightly'",
    );
    let mut doctor = doctor_in(place.path());
    doctor.env("RUSTC", rustc).env("RUSTUP_HOME", "/missing");
    let report = fails(doctor.env_remove("REDWAVE_TOOLCHAIN"), "no platform");
    let remedy = format!("fix: rustup {INSTALL}");
    assert_has(
        &report,
        &["ok       host Rust   1.99.0-nightly", &remedy, CANNOT_BUILD],
    );
}

#[test]
fn holds_the_host_toolchain_against_the_project() {
    let report = succeeds(&mut doctor_in(
        project("rust-version = '1.999'", &[]).path(),
    ));
    assert_has(&report, &["but app needs 1.999.0 or later", CANNOT_BUILD]);

    let place = tempdir().unwrap();
    let rustc = script(&place.path().join("rustc"), "echo 'release: 1.80.1'");
    let report = succeeds(doctor_in(place.path()).env("RUSTC", rustc));
    assert_has(&report, &["1.80.1, but Redwave needs 1.95.0", CANNOT_BUILD]);
}

#[test]
fn judges_the_projects_version_of_redwave() {
    let report = |crates: &[_]| succeeds(&mut doctor_in(project("", crates).path()));
    let mixed = report(&[
        ("redwave-build", "version = '7.0.0'"),
        ("redwave-device", "version = '8.0.0'"),
    ]);
    assert_has(
        &mixed,
        &["redwave-build 7.0.0", "redwave-device 8.0.0", CANNOT_BUILD],
    );

    let later = report(&[(
        "redwave-build",
        "version = '7.0.0'\nmetadata.redwave.kernel-rust = '1.200.0'",
    )]);
    assert_has(
        &later,
        &["7.0.0 from", "uses 1.200.0", "install that version"],
    );

    // A builder that states no release accepts no other host.
    let pinned = project("", &[("redwave-build", "version = '0.1.0'")]);
    let disguise = "rustc \"$@\" | sed 's/^release: .*/release: 1.99.0/'";
    let rustc = script(&pinned.path().join("later-rustc"), disguise);
    let report = succeeds(doctor_in(pinned.path()).env("RUSTC", rustc));
    assert_has(
        &report,
        &[&format!("only under Rust {RUST_VERSION}"), CANNOT_BUILD],
    );
}

#[test]
fn judges_the_projects_simulator() {
    let without = project("", &[("redwave", "")]);
    fails(
        &mut doctor_in(without.path()),
        "turns off the `sim` feature",
    );

    let with = project("", &[("redwave", ""), ("redwave-sim-core", "")]);
    let is_slow = || succeeds(&mut doctor_in(with.path())).contains("does not optimise");
    assert!(is_slow());
    let config = with.path().join(".cargo/config.toml");
    write(&config, "profile.dev.package.'*'.opt-level = 2");
    assert!(!is_slow());
}

#[test]
fn reports_a_broken_manifest() {
    let place = tempdir().unwrap();
    fs::write(place.path().join("Cargo.toml"), "[package").unwrap();
    let report = succeeds(&mut doctor_in(place.path()));
    assert_has(&report, &["failed   project", CANNOT_BUILD]);
}

#[test]
fn points_out_bad_settings() {
    let report = succeeds(
        doctor()
            .env("REDWAVE_PLATFORM", "amd")
            .env("REDWAVE_ARCH", "navi"),
    );
    assert_has(
        &report,
        &["fix: unset REDWAVE_PLATFORM", "fix: unset REDWAVE_ARCH"],
    );
}

#[test]
fn reads_settings_from_cargos_configuration() {
    let project = project("", &[]);
    let config = project.path().join(".cargo/config.toml");
    write(&config, "env.REDWAVE_ARCH = 'navi'");
    let report = succeeds(&mut doctor_in(project.path()));
    assert_has(
        &report,
        &[
            "REDWAVE_ARCH=navi, from",
            "remove REDWAVE_ARCH from [env]",
            CANNOT_BUILD,
        ],
    );
    let report = succeeds(doctor_in(project.path()).env("REDWAVE_ARCH", "gfx942"));
    assert!(!report.contains("navi"), "{report}");

    write(
        &config,
        "env.REDWAVE_TOOLCHAIN = { value = 'rust', relative = true, force = true }",
    );
    let report = fails(
        doctor_in(project.path()).env("REDWAVE_TOOLCHAIN", "/other"),
        "no platform",
    );
    let named = project.path().canonicalize().unwrap().join("rust");
    assert_has(
        &report,
        &[&format!("REDWAVE_TOOLCHAIN is {}", named.display())],
    );
}
