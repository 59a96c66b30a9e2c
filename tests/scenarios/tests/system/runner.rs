//! The `scenarios` program, as a user meets it.

use std::process::Command;

use redwave_harness::{Result, Test, tests};

pub(crate) fn tests() -> Vec<Test> {
    tests![
        a_filter_takes_either_name_in_any_case,
        a_filter_that_matches_nothing_is_an_error,
        a_failure_is_explained_and_fails_the_run,
        a_skip_has_its_reason_and_is_no_pass,
    ]
}

/// Whether it succeeded, and all that it printed.
fn run(filter: &str, settings: &[(&str, &str)]) -> Result<(bool, String)> {
    let output = Command::new(env!("CARGO_BIN_EXE_scenarios"))
        .arg(filter)
        .envs([
            ("REDWAVE_PLATFORM", "sim"),
            ("REDWAVE_SIM_ARCH", "gfx1100"),
            ("REDWAVE_SIM_DEVICES", "2"),
        ])
        .envs(settings.iter().copied())
        .output()?;
    Ok((
        output.status.success(),
        String::from_utf8([output.stdout, output.stderr].concat())?,
    ))
}

fn a_filter_takes_either_name_in_any_case() -> Result {
    for filter in ["host_malloc::capture", "UNIT_hipHostMalloc_Capture"] {
        let (succeeded, text) = run(filter, &[])?;
        assert!(
            succeeded && text.starts_with("platform sim (simulated"),
            "{text}"
        );
        assert!(
            text.ends_with("\n1 passed, 0 failed, 0 skipped\n"),
            "{text}"
        );
    }
    Ok(())
}

fn a_filter_that_matches_nothing_is_an_error() -> Result {
    let (succeeded, text) = run("memcopy", &[])?;
    assert!(
        !succeeded && text.contains("no case matches `memcopy`"),
        "{text}"
    );
    assert!(text.contains("memcpy_peer::basic"), "{text}");
    Ok(())
}

fn a_failure_is_explained_and_fails_the_run() -> Result {
    let (succeeded, text) = run("memcpy_peer", &[("REDWAVE_SIM_FAULT", "drop-peer-copy")])?;
    assert!(
        !succeeded && text.contains("the sums on the peer: element 0 is -2"),
        "{text}"
    );
    assert!(
        text.ends_with("\n1 passed, 1 failed, 0 skipped\n"),
        "{text}"
    );
    Ok(())
}

fn a_skip_has_its_reason_and_is_no_pass() -> Result {
    for (filter, setting, reason) in [
        (
            "memcpy_peer",
            ("REDWAVE_SIM_DEVICES", "1"),
            "needs two devices",
        ),
        (
            "more_than",
            ("REDWAVE_SIM_MEMORY", "16T"),
            "more than half of the host's free",
        ),
    ] {
        let (succeeded, text) = run(filter, &[setting])?;
        assert!(succeeded && text.contains(reason), "{text}");
        assert!(
            text.ends_with("\n0 passed, 0 failed, 2 skipped\n"),
            "{text}"
        );
    }
    Ok(())
}
