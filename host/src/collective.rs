//! Communication between GPUs, on one machine or many, through RCCL, or NCCL on NVIDIA.
//!
//! ```no_run
//! use redwave::collective::{Collectives, Reduction};
//!
//! let gpu = redwave::Device::open(0)?;
//! let (library, stream) = (Collectives::open(gpu.platform())?, gpu.stream()?);
//! // One rank makes the id, and sends its bytes to the others by MPI, a socket or a file.
//! let (id, rank, ranks) = (library.new_id()?, 0, 1);
//! let mut world = library.join(&stream, id, rank, ranks)?;
//! let mut gradients = stream.upload(&[0.5_f32, 2.0])?;
//! world.all_reduce_in_place(&mut gradients, Reduction::Sum)?;
//! # Ok::<(), redwave::Error>(())
//! ```

mod agreement;
mod communicator;
mod library;

pub use communicator::{Communicator, Reduction};
pub use library::{Collectives, Id};

use crate::raw::Code;

/// Why ranks could not communicate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each variant's message shows what its fields are"
)]
pub enum CollectiveError {
    #[error("{advice}, or name the library in REDWAVE_RCCL_LIBRARY{tried}")]
    Missing { advice: &'static str, tried: String },
    #[error("{call} failed with code {code}: {reason}")]
    Failed {
        call: &'static str,
        code: Code,
        reason: String,
    },
    #[error("there is no rank {rank}; the count is {ranks}")]
    NoSuchRank { rank: usize, ranks: usize },
    #[error(
        "a rank can send to itself only by `exchange`, and only if it also receives from itself"
    )]
    ToItself,
    #[error("the result has {found} elements, but must have {wanted}")]
    Length { found: usize, wanted: usize },
    #[error("`{0}` cannot be reduced; use an integer of 8, 32 or 64 bits, or a float")]
    Type(&'static str),
    #[error("the ranks disagree: this one asks for {here}, and another for {there}")]
    Disagreement { here: String, there: String },
}

impl From<CollectiveError> for crate::Error {
    fn from(error: CollectiveError) -> Self {
        Self::Collective(Box::new(error))
    }
}
