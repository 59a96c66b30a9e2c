use std::process::Command;

use crate::{fails, repository, succeeds, tool};

/// On a machine whose GPUs, if it has any, cannot be used.
fn doctor() -> Command {
    let mut doctor = tool(&repository(), &["doctor"]);
    doctor
        .env("REDWAVE_HIP_LIBRARY", "/missing/libamdhip64.so")
        .env("CUDA_VISIBLE_DEVICES", "");
    doctor
}

#[test]
fn the_simulator_is_enough() {
    let report = succeeds(&mut doctor());
    assert!(report.ends_with("Kernels can run on: sim\n"), "{report}");
    assert!(
        report.contains("fix: unset REDWAVE_HIP_LIBRARY"),
        "{report}"
    );
}

#[test]
fn fails_when_nothing_can_run() {
    let mut doctor = doctor();
    doctor.env("REDWAVE_LLVM_LIBRARY", "/missing/libLLVM.so");
    let report = fails(&mut doctor, "no platform can run kernels");
    assert!(report.contains("/missing/libLLVM.so"), "{report}");
}

#[test]
fn says_how_to_get_the_toolchain() {
    let report = succeeds(doctor().env("RUSTC", "/missing/rustc"));
    assert!(
        report.contains("fix: rustup toolchain install 1."),
        "{report}"
    );
    assert!(report.contains("Kernels cannot be built"), "{report}");
}

#[test]
fn points_out_bad_settings() {
    let report = succeeds(
        doctor()
            .env("REDWAVE_PLATFORM", "amd")
            .env("REDWAVE_ARCH", "navi"),
    );
    for name in ["REDWAVE_PLATFORM", "REDWAVE_ARCH"] {
        assert!(report.contains(&format!("fix: unset {name}")), "{report}");
    }
}
