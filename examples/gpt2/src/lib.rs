//! GPT-2: a [`Model`] reads a prompt, and a [`Generation`] then makes one token after another.

#![forbid(unsafe_code)]

mod error;
#[cfg(feature = "program")]
mod files;
mod model;
mod precision;
mod weights;

pub use error::{Error, Result};
#[cfg(feature = "program")]
pub use files::Files;
pub use model::{Generation, Model};
pub use precision::Precision;
pub use weights::Config;
