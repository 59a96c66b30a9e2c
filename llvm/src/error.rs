use std::path::PathBuf;

use crate::MissingToolchain;

/// What can go wrong inside LLVM, or in finding it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The toolchain that has the library is not installed.
    #[error(transparent)]
    Toolchain(#[from] MissingToolchain),
    /// The library, or one of its functions, did not load.
    #[error("cannot load LLVM: {0}")]
    Load(#[from] libloading::Error),
    /// The library is another release of LLVM.
    #[error("{} is LLVM {found}, but Redwave needs LLVM {}", path.display(), crate::version::REQUIRED)]
    #[non_exhaustive]
    Version {
        /// The library.
        path: PathBuf,
        /// Its version.
        found: String,
    },
    /// LLVM has no such command-line option, or the option does not take this value.
    #[error("LLVM does not accept the option `{0}`")]
    OptionRefused(String),
    /// The process is already using LLVM with other options.
    #[error("LLVM's options cannot change once it is in use")]
    OptionsFrozen,
    /// No pipeline ran the pass that a [`Hook`](crate::Hook) names.
    #[error("LLVM never ran an optional pass `{0}`")]
    PassMissing(&'static str),
    /// LLVM has no such target or processor.
    #[error("LLVM does not know `{0}`")]
    UnknownTarget(String),
    /// LLVM reported an error and carried on.
    #[error("{0}")]
    Diagnostic(String),
    /// LLVM reported an error that it cannot carry on from.
    #[error("{0}")]
    Fatal(String),
}
