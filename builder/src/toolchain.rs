//! The Rust toolchain, and running its programs.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Error, Result};

/// The release of Rust that builds kernels. The builder relies on the details of its `core`.
pub const RUST_VERSION: &str = "1.95.0";

/// An installed toolchain of the pinned release.
#[derive(Debug, Clone)]
pub struct Toolchain {
    sysroot: PathBuf,
    host: String,
}

impl Toolchain {
    /// The toolchain that Cargo uses in `directory` if it is [`RUST_VERSION`], or else that release
    /// from rustup. If `RUSTC` is set, as it is in a build script, only that compiler will do.
    pub fn find(directory: &Path) -> Result<Self> {
        if let Some(rustc) = env::var_os("RUSTC") {
            return Self::of(rustc.as_ref(), directory);
        }
        Self::of("rustc".as_ref(), directory).or_else(|error| {
            run(Command::new("rustup")
                .env("RUSTUP_AUTO_INSTALL", "0")
                .args(["which", "--toolchain", RUST_VERSION, "rustc"]))
            .and_then(|rustc| Self::of(rustc.trim_end().as_ref(), directory))
            .or(Err(error))
        })
    }

    fn of(rustc: &Path, directory: &Path) -> Result<Self> {
        let ask =
            |arguments: &[&str]| run(Command::new(rustc).current_dir(directory).args(arguments));
        let version = ask(&["--version", "--verbose"])?;
        let field = |name: &str| {
            version
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .unwrap_or("unknown")
                .to_owned()
        };
        match field("release: ") {
            found if found != RUST_VERSION => Err(Error::Toolchain { found }),
            _ => Ok(Self {
                sysroot: ask(&["--print=sysroot"])?.trim_end().into(),
                host: field("host: "),
            }),
        }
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
    pub(crate) fn unstable(&self, program: &str) -> Command {
        let mut command = Command::new(self.program(program));
        command.env("RUSTC_BOOTSTRAP", "1");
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
