//! A script stands in for a program that runs on the simulator. `.ci/starter` profiles a real one.

use std::process::Command;

use serde_json::{Value, json};

use crate::{fails, repository, succeeds, tool};

/// Profiles a program that makes two launches, and then runs `last`.
fn profile(options: &[&str], last: &str) -> Command {
    let line = |line: u32, instructions: u32| {
        let counts = json!({ "instructions": instructions, "bank_conflicts": 3,
                             "active_lanes": 24, "available_lanes": 32 });
        json!({ "place": ["lib.rs", line], "counts": counts })
    };
    let check = json!({ "id": 1, "kind": "bounds", "kernel": "blur", "file": "lib.rs", "line": 9,
                        "column": 5, "format": "out of bounds", "types": [] });
    let launch = json!({ "kernel": "blur", "processor": "gfx942", "specialised": false,
                         "unmet": "the default block", "lines": [line(7, 10), line(9, 30)], "checks": [check] });
    let script = format!("echo '{launch}{launch}' > \"$REDWAVE_SIM_PROFILE\"; {last}");
    let arguments = [&["profile"], options, &["--", "sh", "-c", &script]].concat();
    tool(&repository(), &arguments)
}

#[test]
fn adds_up_launches_by_line() {
    let text = succeeds(&mut profile(&[], "true"));
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    for expected in [
        "counts from the simulator, not times",
        "blur on gfx942: 2 launches of its general code",
        "lacks the precondition for the default block",
        "80 100% 0 0 0 12 25% in all 60 75% 0 0 0 6 25% lib.rs:9 20 25% 0 0 0 6 25% lib.rs:7",
        "checks left in this code: 1 lib.rs:9:5 out of bounds",
    ] {
        assert!(text.contains(expected), "{text} lacks {expected}");
    }
}

#[test]
fn json_is_apart_from_the_programs_output() {
    let mut command = profile(&["--json", "--arch", "GFX942"], "echo $REDWAVE_SIM_ARCH");
    let output = command.output().unwrap();
    assert_eq!(output.stderr, b"gfx942\n");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["kernels"][0]["counts"]["instructions"], 80);
    assert_eq!(report["kernels"][0]["lines"][0]["line"], 9);
}

#[test]
fn a_failure_names_its_cause_and_keeps_the_counts() {
    let text = fails(&mut profile(&[], "exit 3"), "`sh` failed");
    assert!(text.contains("2 launches"), "{text}");
    let run = |program| tool(&repository(), &["profile", "--", program]);
    fails(&mut run("true"), "ran no kernel");
    fails(&mut run("no-such-program"), "cannot run `no-such-program`");
}
