//! Kernel crates that Cargo builds through their build scripts, as a user's are.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use redwave_harness::{Context, Result, output_of};

use crate::fixture::Fixture;

/// Set where this program stands in for a build script, which spares compiling the builder again.
pub(crate) const AS_BUILD_SCRIPT: &str = "REDWAVE_TEST_BUILD_SCRIPT";

/// A crate that has dependencies only on the GPU, so that the outer Cargo has little to compile.
/// Its `source` must be empty on the host. Its manifest ends in the table of those dependencies.
pub(crate) fn kernel_crate(path: &str, source: &str) -> Result<Fixture> {
    let fixture = Fixture::new(path, source)?;
    fixture.replace_in_manifest(
        "[dependencies]",
        "[target.'cfg(not(target_os = \"linux\"))'.dependencies]",
    )?;
    let script = format!(
        "use std::{{os::unix::process::CommandExt, process::Command}};
        fn main() {{ panic!(\"{{}}\", Command::new({:?}).env({AS_BUILD_SCRIPT:?}, \"1\").exec()) }}",
        env::current_exe()?
    );
    fs::write(fixture.directory.join("build.rs"), script)?;
    Ok(fixture)
}

/// This repository's Cargo, as a shell in `directory` would start it.
pub(crate) fn cargo(directory: &Path, verb: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    configure(&mut cargo, directory, verb);
    cargo
}

pub(crate) fn configure(cargo: &mut Command, directory: &Path, verb: &str) {
    cargo
        .current_dir(directory)
        .env("PWD", directory)
        .env("CARGO_NET_OFFLINE", "true")
        .env("REDWAVE_ARCH", "gfx1100")
        .args([verb, "--target-dir"])
        // This repository's, whose nested build has `core` already.
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(""));
}

pub(crate) struct Built {
    pub(crate) was_compiled: bool,
    /// The `OUT_DIR` of the one crate with a build script.
    pub(crate) out: PathBuf,
}

/// Runs a command that compiles.
pub(crate) fn check(cargo: &mut Command) -> Result<Built> {
    let messages = output_of(cargo.arg("--message-format=json"))?;
    let out = (messages.split("\"out_dir\":\"").nth(1)).and_then(|rest| rest.split('"').next());
    Ok(Built {
        was_compiled: messages.contains("\"fresh\":false"),
        out: out.context("no script ran")?.into(),
    })
}
