use std::{fs, path::Path};

use tempfile::tempdir;

use crate::{
    fails,
    new::{members, metadata},
    succeeds, tool, write,
};

const PACKAGE: &str = r#"# The solver.
[package]
version = "0.3.0"   # out of order
name = "solver"
edition = "2021"

[dependencies]
# For the logs.
log = '0.4'

[features]
nvidia = []

[profile.dev.package.redwave-sim-core]
opt-level = 2
"#;

const WORKSPACE: &str = r#"[workspace]
members = [
    # The one that matters.
    "crates/solver", # so far
]
resolver = "2"
"#;

fn package(directory: &Path, manifest: &str) {
    write(&directory.join("Cargo.toml"), manifest);
    write(&directory.join("src/main.rs"), "fn main() {}");
}

/// The manifest in `directory`, which must still have the lines of `before` in their order.
#[track_caller]
fn grown(directory: &Path, before: &str) -> String {
    let after = fs::read_to_string(directory.join("Cargo.toml")).unwrap();
    let mut lines = after.split_inclusive('\n');
    for line in before
        .split_inclusive('\n')
        .filter(|it| !it.starts_with("nvidia"))
    {
        assert!(
            lines.any(|it| it == line),
            "{line:?} is gone from:\n{after}"
        );
    }
    after
}

fn dependencies(root: &Path, name: &str) -> Vec<String> {
    let package = metadata(root)
        .packages
        .into_iter()
        .find(|it| it.name == name)
        .unwrap();
    let described = package.dependencies.into_iter().map(|it| match it.source {
        Some(source) if it.name != "log" => format!("{} {source}", it.name),
        _ => it.name,
    });
    described.collect()
}

#[test]
fn keeps_a_packages_manifest_as_it_was_saved() {
    for manifest in [PACKAGE.to_owned(), PACKAGE.replace('\n', "\r\n")] {
        let place = tempdir().unwrap();
        let root = place.path().join("a b");
        package(&root, &manifest);
        succeeds(&mut tool(&root.join("src"), &["init"]));
        let after = grown(&root, &manifest);
        assert!(after.contains(r#"nvidia = ["kernels/nvidia"]"#), "{after}");
        assert!(
            after.contains("debug-assertions = false") && !after.contains("opt-level = 3"),
            "{after}"
        );
        assert_eq!(members(&root), ["solver", "solver-kernels"]);
        assert_eq!(
            dependencies(&root, "solver"),
            ["solver-kernels", "log", "redwave"]
        );
        assert_eq!(
            fs::read_to_string(root.join("src/main.rs")).unwrap(),
            "fn main() {}"
        );
    }
}

#[test]
fn joins_a_workspace() {
    for (directory, arguments, member) in [
        ("crates/solver", &[][..], "crates/solver/kernels"),
        (
            "",
            &["-p", "solver", "--directory", "./gpu/"],
            "crates/solver/gpu",
        ),
        (
            "",
            &["--manifest-path", "crates/solver/Cargo.toml"],
            "crates/solver/kernels",
        ),
        ("", &[], "kernels"),
    ] {
        let place = tempdir().unwrap();
        let root = place.path().join("suite");
        write(&root.join("Cargo.toml"), WORKSPACE);
        package(&root.join("crates/solver"), PACKAGE);
        succeeds(tool(&root.join(directory), &["init"]).args(arguments));
        let after = grown(&root, WORKSPACE);
        assert!(
            after.contains(&format!("\n    \"{member}\",\n]")),
            "{after}"
        );
        assert!(
            after.contains("[profile.dev.package.redwave-sim-core]\nopt-level = 3"),
            "{after}"
        );
        assert!(root.join(member).join("src/lib.rs").is_file());
        assert_eq!(
            dependencies(&root, "solver").len(),
            if member == "kernels" { 1 } else { 3 }
        );
    }
}

#[test]
fn takes_redwave_from_where_the_project_does() {
    let place = tempdir().unwrap();
    let line = "redwave = { git = 'https://example.com/redwave', branch = 'a/b' }\n";
    let manifest = PACKAGE.replace("# For", &format!("{line}# For"));
    package(place.path(), &manifest);
    succeeds(&mut tool(place.path(), &["init"]));
    grown(place.path(), &manifest);
    let own = dependencies(place.path(), "solver")
        .into_iter()
        .find(|it| it.starts_with("redwave "))
        .unwrap();
    let kernels = dependencies(place.path(), "solver-kernels");
    assert!(
        kernels
            .iter()
            .all(|it| it.ends_with(&own["redwave".len()..])),
        "{kernels:?}"
    );
}

#[test]
fn changes_nothing_if_it_cannot_finish() {
    let taken = PACKAGE.replace("log =", "kernels =");
    // A package that is a workspace of its own cannot become a member of this one.
    let nested = PACKAGE.replace("log = '0.4'", "inner.path = 'inner'");
    for (manifest, arguments, cause) in [
        (PACKAGE, &["--directory", "src"][..], "exists already"),
        (PACKAGE, &["--directory", "../kernels"], "must lie inside"),
        (PACKAGE, &["-p", "other"], "packages here: solver"),
        (&taken, &[], "a dependency called `kernels`"),
        (&nested, &[], "nothing was changed"),
    ] {
        let place = tempdir().unwrap();
        package(place.path(), manifest);
        package(
            &place.path().join("inner"),
            "[workspace]\n[package]\nname = 'inner'\n",
        );
        fails(tool(place.path(), &["init"]).args(arguments), cause);
        assert_eq!(grown(place.path(), manifest), manifest);
        assert!(!place.path().join("kernels").exists());
    }
    fails(
        &mut tool(tempdir().unwrap().path(), &["init"]),
        "could not find `Cargo.toml`",
    );
}
