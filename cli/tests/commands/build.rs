use tempfile::tempdir;

use crate::{fails, repository, succeeds, tool};

#[test]
fn says_what_is_wrong_before_compiling() {
    let place = tempdir().unwrap();
    let build = |arguments: &[&str]| tool(place.path(), &[&["build"], arguments].concat());
    fails(&mut build(&[]), "could not find `Cargo.toml`");
    fails(&mut build(&["--arch", "GFX1100,gfx9999"]), "gfx9999");
    fails(build(&[]).env("REDWAVE_ARCH", "navi"), "navi");

    succeeds(&mut tool(place.path(), &["new", "demo"]));
    fails(
        &mut build(&["--manifest-path", "demo", "-p", "demo"]),
        "kernel crates here: demo-kernels",
    );
    assert!(!place.path().join("demo/target").exists());
}

#[test]
fn a_project_without_kernels_is_told_so() {
    let place = tempdir().unwrap();
    let manifest = "package.name = 'plain'\nlib.path = 'lib.rs'\n";
    std::fs::write(place.path().join("Cargo.toml"), manifest).unwrap();
    fails(&mut tool(place.path(), &["build"]), "has no kernel crate");
    fails(
        &mut tool(&repository(), &["build", "-p", "redwave-device"]),
        "redwave-kernels",
    );
}
