//! Arrays that cross to and from PyTorch, NumPy, JAX or CuPy through [DLPack], with no copy.
//!
//! An [`Array`] owns a share of its memory, whichever side allocated that. It comes from another framework's tensor or
//! from a buffer, and [`Array::export`] hands it over. With the feature `pyo3` both take one safe call.
//!
//! [DLPack]: https://dmlc.github.io/dlpack/latest/

mod array;
mod claim;
mod export;
mod import;
mod names;
#[cfg(feature = "pyo3")]
mod python;

pub use array::Array;
/// DLPack's C structures.
pub use dlpack_ffi as ffi;
pub use export::Export;
#[cfg(feature = "pyo3")]
pub use python::device_of;

/// Why an array could not cross.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each variant's message shows what its fields are"
)]
pub enum ExchangeError {
    #[error("the tensor is of DLPack {0}, and only version 1 is known")]
    Version(u32),
    #[error("the tensor is on {found}, not on {wanted}")]
    Device { found: String, wanted: String },
    #[error(
        "the tensor is in ordinary host memory, which a kernel cannot reach; move it to the GPU, or pin it"
    )]
    NotPinned,
    #[error("the tensor holds {found}, not {wanted}")]
    Type { found: String, wanted: String },
    #[error("the tensor has {found} axes, not {wanted}")]
    Rank { found: i32, wanted: usize },
    #[error("the tensor's address {address:#x} is null or not a multiple of {alignment}")]
    Alignment { address: usize, alignment: usize },
    #[error(
        "the tensor has the shape {shape:?} and the strides {strides:?}, of which none may be negative or too large; make it contiguous"
    )]
    Layout { shape: Vec<i64>, strides: Vec<i64> },
    #[error("the tensor is read-only")]
    ReadOnly,
    #[error("the tensor overlaps another that is in use here, and one of them is written")]
    Aliased,
    #[error("the array cannot be handed over while a graph uses it")]
    Captured,
    #[error("the view is not of the array that it was to be taken from")]
    OtherView,
}

impl From<ExchangeError> for crate::Error {
    fn from(error: ExchangeError) -> Self {
        Self::Exchange(Box::new(error))
    }
}
