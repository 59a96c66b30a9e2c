use std::{fs, path::Path, process::Command};

use cargo_metadata::{Metadata, MetadataCommand};
use tempfile::tempdir;

use crate::{INSTALL, TOOL, fails, repository, script, succeeds, tool, write};

pub(crate) fn metadata(project: &Path) -> Metadata {
    let manifest = project.join("Cargo.toml");
    MetadataCommand::new()
        .manifest_path(manifest)
        .no_deps()
        .exec()
        .unwrap()
}

pub(crate) fn members(project: &Path) -> Vec<String> {
    let packages = metadata(project).packages.into_iter();
    let mut names: Vec<_> = packages.map(|package| package.name.to_string()).collect();
    names.sort();
    names
}

#[test]
fn takes_names_as_typed() {
    let place = tempdir().unwrap();
    for (path, name) in [
        ("my-demo", "my-demo"),
        ("./a b/demo", "demo"),
        ("kernels", "kernels"),
        ("test/", "test"),
        ("My Demo.v2", "my-demo-v2"),
    ] {
        succeeds(&mut tool(place.path(), &["new", path]));
        assert_eq!(
            members(&place.path().join(path)),
            [name, &format!("{name}-kernels")]
        );
    }

    let empty = place.path().join("here");
    fs::create_dir_all(empty.join(".git")).unwrap();
    succeeds(&mut tool(&empty, &["new", ".", "--name", "My_Sim"]));
    assert_eq!(members(&empty), ["My_Sim", "my-sim-kernels"]);
}

#[test]
fn leaves_the_choice_of_toolchain_to_the_user() {
    let place = tempdir().unwrap();
    let printed = succeeds(&mut tool(place.path(), &["new", "demo"]));
    assert!(!printed.contains("Installing"), "{printed}");
    assert!(!place.path().join("demo/rust-toolchain.toml").exists());
}

/// Scripts stand in for rustup and micromamba, on a machine that has no kernel toolchain.
#[test]
fn installs_what_kernels_need() {
    let place = tempdir().unwrap();
    let at = |path: &str| place.path().join(path);
    let new = |name| {
        let mut new = tool(place.path(), &["new", name]);
        new.env("PATH", format!("{}:/usr/bin:/bin", at("bin").display()))
            .env("RUSTC", "/missing/rustc")
            .env("RUSTUP_HOME", at("rustup"))
            .env("XDG_CACHE_HOME", at("cache"))
            .env_remove("REDWAVE_TOOLCHAIN");
        succeeds(&mut new)
    };
    script(&at("bin/rustup"), "echo \"no network for: $*\" >&2; exit 1");
    let printed = new("offline");
    assert!(
        printed.contains(&format!("no network for: {INSTALL}")),
        "{printed}"
    );
    assert!(
        printed.contains(&format!("    rustup {INSTALL}")),
        "{printed}"
    );

    // This rustup brings the toolchain without its `rust-src`.
    let toolchain = format!("download/toolchains/1.95.0-{}", std::env::consts::ARCH);
    script(&at(&toolchain).join("bin/rustc"), "echo a-b-c");
    write(
        &at(&toolchain).join("lib/libLLVM.so.22.1-rust-1.95.0-stable"),
        "",
    );
    script(&at("bin/rustup"), "mv download rustup");
    let fetch = r#"while [ "$1" != --prefix ]; do shift; done
        core=$2/lib/rustlib/src/rust/library/core/src
        [ "$3" = rust-src=1.95.0 ] && mkdir -p "$core" && touch "$core/lib.rs""#;
    script(&at("bin/micromamba"), fetch);
    let printed = new("online");
    assert!(
        printed.contains("from conda-forge") && !printed.contains("warning"),
        "{printed}"
    );
    assert!(!new("again").contains("Installing"));
}

#[test]
fn refuses_names_that_cannot_build() {
    let place = tempdir().unwrap();
    for name in ["3d", "démo", "build", "redwave", "redwave-device", "..."] {
        fails(&mut tool(place.path(), &["redwave", "new", name]), "--name");
    }
    fails(
        &mut tool(place.path(), &["new", "demo", "--name", "a\"b"]),
        "only ASCII letters",
    );
    fails(
        &mut tool(place.path(), &["new", "demo", "--redwave-path", "."]),
        "not a checkout",
    );
    assert_eq!(fs::read_dir(&place).unwrap().count(), 0);
}

#[test]
fn leaves_existing_files_alone() {
    let place = tempdir().unwrap();
    let file = place.path().join("Cargo.toml");
    fs::write(&file, "mine").unwrap();
    for (path, cause) in [
        (".", "not empty"),
        ("absent/..", "not empty"),
        ("Cargo.toml", "Not a directory"),
    ] {
        fails(
            &mut tool(place.path(), &["new", path, "--name", "demo"]),
            cause,
        );
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
    assert_eq!(fs::read_dir(&place).unwrap().count(), 1);
}

#[test]
fn keeps_a_surrounding_workspace_working() {
    let place = tempdir().unwrap();
    fs::write(
        place.path().join("Cargo.toml"),
        "workspace.members = ['crates/*']",
    )
    .unwrap();
    let advice = succeeds(&mut tool(place.path(), &["new", "crates/inside"]));
    assert!(
        advice.contains("[profile.dev.package.redwave-sim-core]"),
        "{advice}"
    );
    succeeds(&mut tool(place.path(), &["new", "apart"]));

    assert_eq!(members(place.path()), ["inside", "inside-kernels"]);
    assert_eq!(
        members(&place.path().join("apart")),
        ["apart", "apart-kernels"]
    );
}

#[test]
fn depends_on_redwave_from_where_the_tool_came() {
    // A link, because a copy cannot be run while another test's child holds it open for writing.
    let root = tempfile::tempdir_in(Path::new(TOOL).parent().unwrap()).unwrap();
    let installed = root.path().join("bin/cargo-redwave");
    fs::create_dir(root.path().join("bin")).unwrap();
    fs::hard_link(TOOL, &installed).unwrap();

    let version = env!("CARGO_PKG_VERSION");
    let checkout = fs::canonicalize(repository()).unwrap();
    for (source, expected) in [
        (
            "git+file:///a%20b?branch=main#0123abcd",
            "git+file:///a%20b?rev=0123abcd".to_owned(),
        ),
        (
            "registry+https://github.com/rust-lang/crates.io-index",
            "crates.io-index".to_owned(),
        ),
        ("path+file:///cli", checkout.display().to_string()),
    ] {
        let list = format!("[v1]\n'cargo-redwave {version} ({source})' = ['cargo-redwave']\n");
        fs::write(root.path().join(".crates.toml"), list).unwrap();
        let place = tempdir().unwrap();
        succeeds(
            Command::new(&installed)
                .current_dir(&place)
                .args(["new", "demo"]),
        );

        let packages = metadata(&place.path().join("demo")).packages;
        let origins: Vec<_> = (packages.iter().flat_map(|package| &package.dependencies))
            .filter(|dependency| dependency.name.starts_with("redwave"))
            .map(|dependency| format!("{:?} {:?}", dependency.source, dependency.path))
            .collect();
        assert_eq!(origins.len(), 4);
        assert!(
            origins.iter().all(|origin| origin.contains(&expected)),
            "{origins:?}"
        );
    }
}
