//! The commands, short of compiling a kernel. `.ci/starter` builds and runs a project.

mod build;
mod doctor;
mod init;
mod inspect;
mod new;
mod profile;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-redwave");

/// What rustup must be asked to do.
const INSTALL: &str = "toolchain install 1.95.0 --profile minimal --component rust-src";

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A shell script that stands in for a program.
fn script(path: &Path, body: &str) -> PathBuf {
    // Another process makes the executable. Written here, it could not be run while a child of
    // another test still held it open.
    let text = path.with_extension("text");
    write(&text, &format!("#!/bin/sh\n{body}\n"));
    succeeds(Command::new("install").arg(text).arg(path));
    path.to_owned()
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn tool(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(TOOL);
    command.current_dir(directory).args(arguments);
    command.env_remove("CLICOLOR_FORCE");
    command
}

/// Whether it succeeded, and all that it printed.
fn outcome(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        !text.contains('\x1b') && !text.contains("panicked"),
        "{text}"
    );
    (output.status.success(), text)
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(succeeded, "{text}");
    text
}

#[track_caller]
fn fails(command: &mut Command, cause: &str) -> String {
    let (succeeded, text) = outcome(command);
    assert!(!succeeded && text.contains(cause), "{text}");
    text
}

#[test]
fn runs_alone_and_under_cargo() {
    let help = succeeds(&mut tool(&repository(), &["--help"]));
    assert!(help.contains("Usage: cargo redwave <COMMAND>"), "{help}");
    assert_eq!(
        succeeds(&mut tool(&repository(), &["redwave", "--help"])),
        help
    );
    fails(&mut tool(&repository(), &["redwave"]), "Commands:");
}
