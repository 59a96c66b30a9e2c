//! Runs rustc on each case, against the libraries that Cargo built for this test.

use std::{cmp::Reverse, env, fs, path::PathBuf, process::Command, sync::LazyLock};

use redwave_harness::{Context, Result, Test, bail, ensure};

use crate::case::{self, Case};

const PRELUDE: &str =
    "#![forbid(unsafe_code)] #![allow(warnings)] use redwave_device::prelude::*; ";
const DECLARATION: &str = "redwave_device::kernels!(@unbuilt); ";

pub(crate) fn all() -> Vec<Test> {
    let groups = [
        ("indexed", include_str!("../../cases/indexed.rs")),
        ("launches", include_str!("../../cases/launches.rs")),
        ("outputs", include_str!("../../cases/outputs.rs")),
        ("shared", include_str!("../../cases/shared.rs")),
        ("signatures", include_str!("../../cases/signatures.rs")),
    ];
    groups
        .into_iter()
        .flat_map(|(group, text)| case::tests(group, text, check))
        .collect()
}

/// Every error must be at a marked line, so a case cannot pass by failing for another reason.
fn check(case: &Case) -> Result {
    static LIBRARIES: LazyLock<Result<[PathBuf; 2]>> = LazyLock::new(libraries);
    let libraries = LIBRARIES
        .as_ref()
        .map_err(|error| redwave_harness::anyhow!("{error:#}"))?;
    let errors = errors_in(&case.source(), libraries)?.context("it compiles")?;
    case.check_message(&errors)?;
    let marks: Vec<String> = case
        .expectations()
        .map(|(line, _)| format!(" case.rs:{line}:"))
        .collect();
    for error in errors
        .split("\nerror")
        .filter(|error| error.contains("-->"))
    {
        // A constant that fails inside a library is traced to its user in a note.
        let place = error.lines().find(|line| line.contains("--> case.rs"));
        ensure!(
            place.is_some_and(|place| marks.iter().any(|mark| place.contains(mark))),
            "an error is not at{}\n{errors}",
            marks.concat()
        );
    }
    Ok(())
}

fn errors_in(source: &str, [host, device]: &[PathBuf; 2]) -> Result<Option<String>> {
    let directory = tempfile::tempdir()?;
    let declaration = if source.contains("struct Kernels") {
        ""
    } else {
        DECLARATION
    };
    fs::write(
        directory.path().join("case.rs"),
        format!("{PRELUDE}{declaration}{source}"),
    )?;
    // Only code generation evaluates the constants of generic functions.
    let output = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args([
            "case.rs",
            "--edition=2024",
            "--crate-type=lib",
            "--emit=llvm-bc",
            "--color=never",
        ])
        .arg(format!("--extern=redwave={}", host.display()))
        .arg(format!("--extern=redwave_device={}", device.display()))
        .arg(format!(
            "-Ldependency={}",
            host.with_file_name("").display()
        ))
        .current_dir(&directory)
        .output()?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// Cargo keeps a library for each set of features. Those that this test was built with are up to
/// date and so is any newer one, so the newest pair that works together will do.
fn libraries() -> Result<[PathBuf; 2]> {
    let mut files: Vec<_> = fs::read_dir(env::current_exe()?.with_file_name(""))?
        .flatten()
        .map(|file| file.path())
        .collect();
    files.retain(|file| file.extension() == Some("rlib".as_ref()));
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|file| file.modified()).ok()));
    let named = |prefix: &'static str| {
        files.iter().filter(move |file| {
            file.file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(prefix))
        })
    };
    let mut last_errors = String::new();
    for host in named("libredwave-") {
        for device in named("libredwave_device-") {
            let pair = [host.clone(), device.clone()];
            match errors_in(
                "#[kernel(instances(u8))] pub fn set<T: Pod>(x: T, y: Output<T, Packed>) { y.fill(x) }",
                &pair,
            )? {
                None => return Ok(pair),
                Some(errors) => last_errors = errors,
            }
        }
    }
    bail!("a sound kernel does not compile:\n{last_errors}")
}
