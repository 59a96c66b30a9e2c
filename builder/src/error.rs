use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{MissingToolchain, RUST_VERSION, Target, VERSION, setup};

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The release of Rust that builds kernels was not found.
    #[error(transparent)]
    Toolchain(#[from] MissingToolchain),
    /// That release lacks the source of `core`.
    #[error(
        "kernels need the source of `core`, from the rust-src of Rust {RUST_VERSION}. Run:\n    {}",
        setup::command()
    )]
    MissingRustSrc,
    /// One of those could not be installed.
    #[error("{}{missing}", failures.iter().map(|it| format!("{it}\n")).collect::<String>())]
    #[non_exhaustive]
    Install {
        /// What is still missing.
        missing: Box<Error>,
        /// Why each installer failed.
        failures: Vec<Error>,
    },
    /// `REDWAVE_PROJECT` names the wrong directory.
    #[error("REDWAVE_PROJECT is {}, which is not the absolute path of a workspace that uses this crate", .0.display())]
    WrongProject(PathBuf),
    /// A file of Cargo's configuration sets `unstable.build-std`.
    #[error("`unstable.build-std` in {} would apply to the kernels too: pass `-Zbuild-std` to Cargo, or set CARGO_UNSTABLE_BUILD_STD, in its place", .0.display())]
    BuildStd(PathBuf),
    /// The kernel crate depends on this other version of `redwave-device`.
    #[error(
        "redwave-build {VERSION} cannot build kernels that use redwave-device {0}: use one version of Redwave"
    )]
    DeviceVersion(String),
    /// A build script's nested Cargo failed where the outer one did not.
    #[error("{cause}\nnote: {}", explain_project(project.as_deref()))]
    #[non_exhaustive]
    Nested {
        /// What went wrong.
        cause: Box<Error>,
        /// The workspace that it followed, if it found one.
        project: Option<PathBuf>,
    },
    /// A name is not that of a processor.
    #[error(transparent)]
    UnknownTarget(hsaco_loader::Error),
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A program of the toolchain failed.
    #[error("{program} failed:\n{output}")]
    #[non_exhaustive]
    Tool {
        /// Its name.
        program: String,
        /// What it printed.
        output: String,
    },
    /// rustc refused the kernel crate or one of its dependencies.
    #[error(
        "{cause}\nThe kernels do not compile for the GPU, with Rust {RUST_VERSION}:\n\n{diagnostics}"
    )]
    #[non_exhaustive]
    Compile {
        /// The place and the headline of the first error.
        cause: String,
        /// Whether it lies in code that is the same in the crate's host build.
        is_on_the_host_too: bool,
        /// rustc's messages.
        diagnostics: String,
    },
    /// The crate in this directory is only a program.
    #[error(
        "{} has no library. Put the kernels in `src/lib.rs`, with `#![no_std]` and `redwave_device::kernels!();`, and call them from `main.rs` by the package's name",
        .0.display()
    )]
    NoLibrary(PathBuf),
    /// The directory is not that of a crate with kernels.
    #[error("{} is not a kernel crate: it needs a library with a `#[kernel]` function", .0.display())]
    NoKernels(PathBuf),
    /// A kernel does something that a GPU cannot.
    #[error("kernel `{kernel}` {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// What it does, and where.
        reason: String,
    },
    /// A private function of `core`, for which `redwave-device` has a stand-in, is not as expected.
    #[error(
        "`{item}` {problem}, but Redwave relies on it: is the source of `core` that of Rust {RUST_VERSION}? If not, reinstall rust-src and remove target/redwave"
    )]
    #[non_exhaustive]
    CoreItem {
        /// Its path.
        item: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The kernels could not be compiled for one target.
    #[error("for {target}: {cause}")]
    #[non_exhaustive]
    Finish {
        /// The target.
        target: Target,
        /// What went wrong.
        cause: Box<Error>,
    },
    /// LLVM reported an error.
    #[error("LLVM: {0}")]
    Llvm(String),
    /// The result is not a valid image.
    #[error(transparent)]
    Image(#[from] hsaco_loader::Error),
}

fn explain_project(project: Option<&Path>) -> String {
    match project {
        Some(root) => format!(
            "Cargo {RUST_VERSION} builds the kernels. It follows the lock file and the configuration files of {}, but not `--config` arguments. If that is not your project, set REDWAVE_PROJECT to its directory",
            root.display()
        ),
        None => "the kernels were built without your project's lock file, patches and configuration, since it was not found: set REDWAVE_PROJECT to its directory".to_owned(),
    }
}

impl From<redwave_llvm::Error> for Error {
    fn from(error: redwave_llvm::Error) -> Self {
        Self::Llvm(error.to_string())
    }
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }

    /// A disagreement between this crate and `redwave-device`.
    pub(crate) fn mismatch(what: &str) -> Self {
        Self::Llvm(format!(
            "{what}: are redwave-device and redwave-build of the same version?"
        ))
    }
}
