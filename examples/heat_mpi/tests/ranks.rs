//! The program under Open MPI's `mpirun`, on the simulator.

use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_heat_mpi");

/// The job's exit code, and all that it printed. A job that hangs is ended, with a code of its own.
fn mpirun(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new("mpirun")
        .args(["--oversubscribe", "--allow-run-as-root", "--timeout", "120"])
        .args(arguments)
        .envs([("REDWAVE_PLATFORM", "sim"), ("REDWAVE_SIM_CHECK", "all")])
        .output()
        .expect("mpirun comes with MPI");
    let text = [output.stdout, output.stderr].concat();
    (output.status.code(), String::from_utf8_lossy(&text).into())
}

#[test]
fn any_number_of_ranks_gives_the_same_bits() {
    let results = ["1", "2", "4"].map(|ranks| {
        let (code, text) = mpirun(&["-n", ranks, PROGRAM]);
        assert_eq!(code, Some(0), "{text}");
        assert_eq!(text.contains("on device 1"), ranks != "1", "{text}");
        let result = text.lines().find(|line| line.contains("match the CPU"));
        result.expect(&text).to_owned()
    });
    assert!(results.iter().all(|it| *it == results[0]), "{results:?}");
}

#[test]
fn a_rank_that_fails_ends_the_job_with_its_error() {
    // The other ranks are then waiting for its rows.
    for (setting, cause) in [
        ("REDWAVE_SIM_MEMORY=16K", "out of memory"),
        ("REDWAVE_SIM_DEVICES=0", "no device"),
    ] {
        let (code, text) = mpirun(&["-n", "3", PROGRAM, ":", "-n", "1", "env", setting, PROGRAM]);
        assert_eq!(code, Some(1), "{text}");
        assert!(text.contains(&format!("error: rank 3: {cause}")), "{text}");
    }
}
