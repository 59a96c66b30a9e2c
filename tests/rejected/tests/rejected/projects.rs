//! The nested build gets the project's dependencies and the kernel toolchain, whatever builds the host.

use std::{fs, path::Path, process::Command};

use redwave_build::{Error, RUST_VERSION, Toolchain};
use redwave_harness::{Context, Result, Skip, Test, ensure, output_of, tests, tool};

use crate::{
    fixture::{Fixture, scratch},
    project::{cargo, check, configure, kernel_crate},
};

const PLAIN: &str = "#![no_std]
#![cfg(gpu)]
#[redwave_device::kernel]
pub fn empty() {}
";

/// No registry has this crate, so the nested build finds it only by following the project.
const HELPER: &str = "redwave-test-helper";

pub(crate) fn all() -> Vec<Test> {
    let mut all = tests![
        a_dependency_follows_the_project,
        cargo_package_finds_the_other_members,
        a_nightly_projects_settings_stay_out,
        rustup_is_not_needed,
        docs_rs_builds_no_kernels,
        an_error_of_the_gpu_build_alone_is_the_headline,
        a_crate_with_only_a_program_is_told_what_to_add,
        another_version_of_the_device_crate_is_refused,
    ];
    let missing = Test::new(
        "a_missing_toolchain_gives_the_command",
        a_missing_toolchain_gives_the_command,
    );
    all.push(missing.alone(&[
        ("RUSTUP_HOME", "/missing"),
        ("RUSTC", "/missing"),
        ("REDWAVE_TOOLCHAIN", ""),
    ]));
    all
}

fn write(path: &Path, text: &str) -> Result {
    fs::create_dir_all(path.parent().context("no directory")?)?;
    Ok(fs::write(path, text)?)
}

/// An empty library. `more` goes at the end of its manifest.
fn library(directory: &Path, name: &str, more: &str) -> Result {
    let manifest =
        format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n{more}");
    write(&directory.join("Cargo.toml"), &manifest)?;
    write(&directory.join("src/lib.rs"), "#![no_std]\n")
}

fn with_helper(path: &str, dependency: &str) -> Result<Fixture> {
    let kernels = kernel_crate(path, &format!("{PLAIN}use redwave_test_helper as _;\n"))?;
    let both = format!("{HELPER} = {dependency}\nredwave-device");
    kernels.replace_in_manifest("redwave-device", &both)?;
    Ok(kernels)
}

/// Checks that the GPU build succeeded too, whose failure Cargo would not show for a dependency.
fn builds(cargo: &mut Command) -> Result {
    let out = check(cargo)?.out;
    let code = fs::read_to_string(out.join("redwave.rs"))?;
    ensure!(out.join("kernels.hipfb").is_file(), "{code}");
    Ok(())
}

fn fails(cargo: &mut Command, cause: &str) -> Result {
    let error = output_of(cargo).err().context("it succeeds")?.to_string();
    ensure!(error.contains(cause), "{error}");
    Ok(())
}

/// The target directory is outside the project, and the kernel crate is as a registry leaves it.
fn a_dependency_follows_the_project() -> Result {
    let kernels = with_helper("followed/unpacked", "'1'")?;
    kernels.replace_in_manifest("[workspace]\n", "")?;
    kernels.replace_in_manifest("[package]", "[package]\nversion = '1.0.0'")?;
    write(&kernels.directory.join("Cargo.toml.orig"), "")?;
    let lock = fs::read(kernels.directory.join("Cargo.lock"))?;

    let app = scratch("followed/app");
    library(&app.join("helper"), HELPER, "")?;
    let manifest = format!(
        "[workspace]\n[dependencies]\nunpacked.path = '../unpacked'\n[patch.crates-io]\n{HELPER}.path = 'helper'"
    );
    library(&app, "app", &manifest)?;
    fs::write(app.join("Cargo.lock"), &lock)?;

    fails(
        cargo(&app, "check").env_remove("PWD"),
        "set REDWAVE_PROJECT",
    )?;
    builds(
        cargo(&app, "check")
            .env_remove("PWD")
            .env("REDWAVE_PROJECT", &app),
    )?;
    builds(&mut cargo(&app, "check"))?;
    ensure!(!check(&mut cargo(&app, "check"))?.was_compiled);
    ensure!(fs::read(kernels.directory.join("Cargo.lock"))? == lock);
    Ok(())
}

fn cargo_package_finds_the_other_members() -> Result {
    let kernels = with_helper("packaged", "{ path = 'helper', version = '1' }")?;
    let root = &kernels.directory;
    library(&root.join("helper"), HELPER, "")?;
    // A packaged crate takes Redwave from the registry, for which a patch stands in.
    let device = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../device");
    let patch = format!(
        "patch.crates-io.redwave-device.path = {:?}",
        device.canonicalize()?
    );
    write(&root.join(".cargo/config.toml"), &patch)?;
    let version = format!(
        "redwave-device.version = '{}'\n{HELPER} =",
        env!("CARGO_PKG_VERSION")
    );
    kernels.replace_in_manifest(&format!("{HELPER} ="), &version)?;
    kernels.replace_in_manifest(
        "[package]",
        "[package]\nversion = '1.0.0'\ninclude = ['*.rs']",
    )?;
    // The host build then fails if the GPU build does.
    let embedding = "#[cfg(not(gpu))]\npub const BUNDLE: &[u8] = include_bytes!(concat!(env!(\"OUT_DIR\"), \"/kernels.hipfb\"));";
    kernels.edit(&format!(
        "#![no_std]\n{embedding}\n#[cfg(gpu)]\nuse redwave_test_helper as _;\n#[cfg(gpu)]\n#[redwave_device::kernel]\npub fn empty() {{}}"
    ))?;
    output_of(cargo(root, "package").args(["--workspace", "--allow-dirty"]))?;
    Ok(())
}

/// A manifest and a lock file that the kernel toolchain's Cargo would refuse, flags that only a
/// later rustc has, and a dependency's build script that asks which Rust it runs under.
fn a_nightly_projects_settings_stay_out() -> Result {
    let on_nightly = |program| -> Result<Command> {
        let mut rustup = tool("rustup")?;
        rustup.args(["run", "nightly", program]).env_remove("CARGO");
        Ok(rustup)
    };
    let version = output_of(on_nightly("rustc")?.arg("-V"))
        .map_err(|_| Skip::Tool("the nightly toolchain".to_owned()))?;
    let release = version.split([' ', '-']).nth(1).context("no release")?;
    ensure!(
        release != RUST_VERSION,
        "this nightly is no later: {version}"
    );

    let kernels = with_helper("nightly", "{ path = 'helper' }")?;
    let (root, newer) = (&kernels.directory, format!("rust-version = '{release}'"));
    kernels.replace_in_manifest("[package]", &format!("[package]\n{newer}"))?;
    library(&root.join("helper"), HELPER, &newer)?;
    let script = format!(
        r#"fn main() {{
            let named = ["RUSTC", "CARGO"].map(|name| std::env::var(name).unwrap());
            for program in [&named[0], &named[1], "rustc", "cargo"] {{
                let output = std::process::Command::new(program).arg("-V").output().unwrap();
                let version = String::from_utf8(output.stdout).unwrap();
                assert!(version.contains(" {RUST_VERSION} "), "{{program}} is {{version}}");
            }}
        }}"#
    );
    write(&root.join("helper/build.rs"), &script)?;
    let config = root.join(".cargo/config.toml");
    let settings = "build.rustflags = ['-Zrandomize-layout']
        [unstable]
        build-dir-new-layout = true
        ";
    write(&config, settings)?;
    let lock = root.join("Cargo.lock");
    write(
        &lock,
        &fs::read_to_string(&lock)?.replace("\nversion = 4\n", "\nversion = 5\n"),
    )?;

    let nightly = || -> Result<Command> {
        let mut cargo = on_nightly("cargo")?;
        cargo.args(["-Znext-lockfile-bump", "-Zcodegen-backend"]);
        cargo.env("CARGO_PROFILE_RELEASE_CODEGEN_BACKEND", "cranelift");
        configure(&mut cargo, root, "check");
        Ok(cargo)
    };
    builds(&mut nightly()?)?;
    ensure!(fs::read_to_string(&lock)?.contains("\nversion = 5\n"));
    ensure!(!check(&mut nightly()?)?.was_compiled);
    kernels.edit(&PLAIN.replace("empty", "renamed"))?;
    let code = fs::read_to_string(check(&mut nightly()?)?.out.join("redwave.rs"))?;
    ensure!(code.contains("renamed"), "{code}");

    write(&config, &format!("{settings}build-std = ['std']"))?;
    let error = kernels.build()?.err().context("it builds")?;
    ensure!(matches!(error, Error::BuildStd(_)), "{error}");
    Ok(())
}

/// The host toolchain is of the right release, but rustup does not know it.
fn rustup_is_not_needed() -> Result {
    let kernels = kernel_crate("standalone", PLAIN)?;
    let rustc = Toolchain::find(&kernels.directory)?
        .sysroot()
        .join("bin/rustc");
    let mut cargo = cargo(&kernels.directory, "check");
    builds(cargo.env("RUSTUP_HOME", "/missing").env("RUSTC", rustc))
}

fn a_missing_toolchain_gives_the_command() -> Result {
    let error = Fixture::new("missing", PLAIN)?
        .build()?
        .err()
        .context("it builds")?;
    let command =
        format!("rustup toolchain install {RUST_VERSION} --profile minimal --component rust-src");
    ensure!(error.to_string().contains(&command), "{error}");
    Ok(())
}

/// `.ci/starter` documents a real crate in this way.
fn docs_rs_builds_no_kernels() -> Result {
    let kernels = kernel_crate("documented", PLAIN)?;
    let without_toolchain = |docs_rs| {
        let mut cargo = cargo(&kernels.directory, "check");
        cargo
            .env("REDWAVE_TOOLCHAIN", "/missing")
            .env("DOCS_RS", docs_rs);
        cargo
    };
    let code = fs::read_to_string(check(&mut without_toolchain("1"))?.out.join("redwave.rs"))?;
    ensure!(code.contains("DOCS_RS was set"), "{code}");
    fails(&mut without_toolchain(""), "REDWAVE_TOOLCHAIN is /missing")
}

fn another_version_of_the_device_crate_is_refused() -> Result {
    let kernels = Fixture::new("mismatched", "#![no_std]\n")?;
    library(&kernels.directory.join("device"), "redwave-device", "")?;
    let dependency = "[workspace]\n[dependencies]\nredwave-device.path = 'device'";
    library(&kernels.directory, "mismatched", dependency)?;
    let error = kernels.build()?.err().context("it builds")?;
    ensure!(
        matches!(&error, Error::DeviceVersion(it) if it == "1.0.0"),
        "{error}"
    );
    Ok(())
}

fn an_error_of_the_gpu_build_alone_is_the_headline() -> Result {
    let embedding = "#[cfg(not(gpu))]\ninclude!(concat!(env!(\"OUT_DIR\"), \"/redwave.rs\"));\n#[cfg(not(gpu))]\ntype Embedded = ();";
    for (name, mistake, cause) in [
        (
            "typo",
            "#[cfg(gpu)] pub fn f() -> u8 { missing }",
            "cannot find value `missing`",
        ),
        (
            "standard",
            "extern crate std;",
            "can't find crate for `std`",
        ),
    ] {
        let source = format!("#![no_std]\n{mistake}\n{embedding}");
        let kernels = kernel_crate(&format!("headline/{name}"), &source)?;
        let headline = format!("\nerror: src/lib.rs:2: {cause}");
        fails(&mut cargo(&kernels.directory, "check"), &headline)?;
    }
    Ok(())
}

fn a_crate_with_only_a_program_is_told_what_to_add() -> Result {
    let kernels = kernel_crate("only-a-program", "fn main() {}")?;
    let source = kernels.directory.join("src");
    fs::rename(source.join("lib.rs"), source.join("main.rs"))?;
    let advice = "Put the kernels in `src/lib.rs`";
    fails(&mut cargo(&kernels.directory, "check"), advice)
}
