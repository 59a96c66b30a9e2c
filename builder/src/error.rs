use std::{io, path::PathBuf};

use crate::{RUST_VERSION, Target};

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The toolchain is not the pinned one.
    #[error(
        "kernels are built with Rust {RUST_VERSION}, but this is {found}: put `channel = \"{RUST_VERSION}\"` under `[toolchain]` in rust-toolchain.toml"
    )]
    #[non_exhaustive]
    Toolchain {
        /// The version that `rustc` reports.
        found: String,
    },
    /// The source of `core` is missing.
    #[error(
        "kernels need the source of `core`: run `rustup component add rust-src --toolchain {RUST_VERSION}`{attempts}"
    )]
    #[non_exhaustive]
    MissingRustSrc {
        /// What was tried, a line each.
        attempts: String,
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
    #[error("the kernels do not compile for the GPU:\n\n{diagnostics}")]
    #[non_exhaustive]
    Compile {
        /// rustc's messages.
        diagnostics: String,
    },
    /// The directory is not that of a crate with kernels.
    #[error("{} is not a kernel crate: it needs a library with a `#[kernel]` function", .0.display())]
    NoKernels(PathBuf),
    /// A kernel does something that a GPU cannot.
    #[error("kernel `{kernel}` {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// What it does, and in which function.
        reason: String,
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
