//! The kernel toolchain, and running its programs.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Error, Result};

/// The installed release of Rust that builds kernels, [`RUST_VERSION`](crate::RUST_VERSION).
///
/// The program that launches them, and this crate, may be compiled by any later one.
#[derive(Debug, Clone)]
pub struct Toolchain {
    sysroot: PathBuf,
    host: String,
}

impl Toolchain {
    /// The one in `REDWAVE_TOOLCHAIN` if that is set. Otherwise rustup's, or the one that Cargo
    /// uses in `directory` if it is of the right release.
    pub fn find(directory: &Path) -> Result<Self> {
        let sysroot = redwave_llvm::find_toolchain(|| {
            let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
            print(Command::new(rustc).current_dir(directory), "sysroot")
                .map(PathBuf::from)
                .ok()
        })?;
        let host = print(&mut Command::new(sysroot.join("bin/rustc")), "host-tuple")?;
        Ok(Self { sysroot, host })
    }

    /// Where it is installed.
    pub fn sysroot(&self) -> &Path {
        &self.sysroot
    }

    /// The triple of the machine that it runs on.
    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    /// `rustc` or `cargo`, with the unstable flags that GPU targets need allowed.
    ///
    /// The host toolchain's `LD_LIBRARY_PATH` can stay. Each toolchain's libraries have its release
    /// or a hash in their names, so one never stands in for another.
    pub(crate) fn unstable(&self, program: &str) -> Command {
        let mut command = Command::new(self.program(program));
        command
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO", self.program("cargo"))
            .env("RUSTC", self.program("rustc"))
            .env("RUSTDOC", self.program("rustdoc"))
            // For a build script that starts `rustc` from `PATH`, where it is rustup's proxy.
            .env("RUSTUP_TOOLCHAIN", &self.sysroot);
        command
    }

    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(name)
    }

    pub(crate) fn linker(&self) -> Command {
        Command::new(
            self.sysroot
                .join("lib/rustlib")
                .join(&self.host)
                .join("bin/rust-lld"),
        )
    }
}

fn print(rustc: &mut Command, what: &str) -> Result<String> {
    Ok(run(rustc.args(["--print", what]))?.trim_end().to_owned())
}

/// Runs `command` and returns its standard output.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).to_owned();
    let output = command.output().map_err(Error::io(&program))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(Error::Tool {
        program: program
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string(),
        output: String::from_utf8_lossy(&output.stderr)
            .trim_end()
            .to_owned(),
    })
}
