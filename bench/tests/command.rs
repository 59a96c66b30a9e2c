//! The `bench` command, on the simulator. Nothing here depends on how long anything takes.

use std::{
    fs,
    process::{Command, ExitCode},
};

use redwave_harness::{Context, Result, ensure, output_of, tests, tool};
use serde_json::Value;

fn main() -> ExitCode {
    redwave_harness::run(tests![
        counts_stand_beside_the_twin_and_make_a_chart,
        plain_kernels_write_what_their_twins_write,
        a_peer_that_is_not_installed_is_missing,
        simulated_times_are_labelled_and_have_no_target,
        a_failure_is_reported_and_keeps_the_other_figures,
        an_unknown_name_is_refused,
    ])
}

fn bench(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bench"));
    command.args(arguments).env("REDWAVE_PLATFORM", "sim");
    command
}

fn counts_stand_beside_the_twin_and_make_a_chart() -> Result {
    tool("clang-22")?;
    let file = tempfile::NamedTempFile::new()?;
    output_of(bench(&["Quality/Add", "--json"]).arg(file.path()))?;
    let report: Value = serde_json::from_slice(&fs::read(&file)?)?;
    let rows = report["sections"][0]["rows"]
        .as_array()
        .context("no rows")?;
    let [processors @ .., mean] = &rows[..] else {
        unreachable!("the mean is always there")
    };
    let figure = |row: &Value, name: &str| row[name].as_f64().unwrap();
    let product: f64 = processors
        .iter()
        .map(|row| figure(row, "ours") / figure(row, "peer"))
        .product();
    ensure!(
        processors.len() == 3 && (product.cbrt() - figure(mean, "ratio")).abs() < 1e-9,
        "{report}"
    );

    let chart = output_of(bench(&["chart"]).arg(file.path()).arg("quality"))?;
    ensure!(
        chart.starts_with("<svg") && chart.contains("add gfx942 / HIP C++"),
        "{chart}"
    );
    Ok(())
}

fn plain_kernels_write_what_their_twins_write() -> Result {
    tool("clang-22")?;
    let table = output_of(&mut bench(&["plain/counts"]))?;
    ensure!(
        table.matches("spmv_rows").count() == 3 && table.ends_with("0 without a peer, 0 failed\n"),
        "{table}"
    );
    Ok(())
}

fn a_peer_that_is_not_installed_is_missing() -> Result {
    let empty = tempfile::tempdir()?;
    let table = output_of(bench(&["quality/fill"]).env("PATH", empty.path()))?;
    ensure!(table.matches(" missing ").count() == 3, "{table}");
    ensure!(
        table.ends_with("0 targets met, 0 short, 4 without a peer, 0 failed\n"),
        "{table}"
    );
    Ok(())
}

fn simulated_times_are_labelled_and_have_no_target() -> Result {
    let table = output_of(&mut bench(&["timing/square", "launch"]))?;
    ensure!(
        table.contains("Not GPU timings") && table.contains("driver call"),
        "{table}"
    );
    ensure!(
        table.ends_with("0 targets met, 0 short, 0 without a peer, 0 failed\n"),
        "{table}"
    );
    Ok(())
}

fn a_failure_is_reported_and_keeps_the_other_figures() -> Result {
    let output = bench(&["timing/fill", "timing/reduce"])
        .env("REDWAVE_SIM_MEMORY", "8M")
        .output()?;
    let table = String::from_utf8(output.stdout)?;
    ensure!(
        !output.status.success()
            && table.contains("FAILED reduce: out of memory")
            && table.contains("\nfill "),
        "{table}"
    );
    Ok(())
}

fn an_unknown_name_is_refused() -> Result {
    let output = bench(&["no_such_kernel"]).output()?;
    ensure!(
        !output.status.success()
            && String::from_utf8(output.stderr)?.contains("no benchmark matches")
    );
    Ok(())
}
