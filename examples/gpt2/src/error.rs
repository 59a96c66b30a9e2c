//! Why the model could not be loaded or run.

use std::path::PathBuf;

/// A result with this crate's [`Error`].
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message shows what it is")]
pub enum Error {
    #[error(transparent)]
    Gpu(#[from] redwave::Error),
    #[error(transparent)]
    Algorithm(#[from] redwave_algorithms::Error),
    #[error("`{model}` is not a folder, and its {file} could not be fetched from the hub")]
    Hub {
        model: String,
        file: &'static str,
        source: Cause,
    },
    #[error("{} is missing or damaged", path.display())]
    File { path: PathBuf, source: Cause },
    #[error("this is not a GPT-2 that can run here: {0}")]
    Unsupported(&'static str),
    #[error("the prompt is empty")]
    EmptyPrompt,
    #[error(
        "the prompt has {prompt} tokens and {more} more are asked for, but the model has {most} positions"
    )]
    TooLong {
        prompt: usize,
        more: usize,
        most: usize,
    },
}
