//! What the host functions return.

use redwave::{Pod, arg::Read2d};

/// A result with this crate's [`Error`].
pub type Result<T = (), E = Error> = core::result::Result<T, E>;

/// Why a host function failed. One that refuses its arguments has queued nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each variant's message shows what its fields are"
)]
pub enum Error {
    /// An allocation or a launch failed.
    #[error(transparent)]
    Gpu(#[from] redwave::Error),
    /// An argument's length does not fit the others.
    #[error("`{argument}` has {given} elements, but must have {expected}")]
    #[non_exhaustive]
    Length {
        argument: &'static str,
        given: usize,
        expected: usize,
    },
    /// A matrix's width and height do not fit the other arguments.
    #[error("`{argument}` is {} wide and {} high, but must be {} wide and {} high", given.0, given.1, expected.0, expected.1)]
    #[non_exhaustive]
    Shape {
        argument: &'static str,
        given: (usize, usize),
        expected: (usize, usize),
    },
    /// An argument has more elements than the algorithm can count.
    #[error("`{argument}` has {given} elements, but may have at most {limit}")]
    #[non_exhaustive]
    TooLong {
        argument: &'static str,
        given: usize,
        limit: usize,
    },
}

pub(crate) fn check_length(argument: &'static str, given: usize, expected: usize) -> Result {
    if given != expected {
        return Err(Error::Length {
            argument,
            given,
            expected,
        });
    }
    Ok(())
}

/// Shapes are a width and a height.
pub(crate) fn check_shape(
    argument: &'static str,
    given: (usize, usize),
    expected: (usize, usize),
) -> Result {
    if given != expected {
        return Err(Error::Shape {
            argument,
            given,
            expected,
        });
    }
    Ok(())
}

/// Whether `c` can be the matrix product `a · b`.
pub(crate) fn check_product<T: Pod, U: Pod>(
    a: &impl Read2d<T>,
    b: &impl Read2d<T>,
    c: &impl Read2d<U>,
) -> Result {
    check_shape("b", (b.width(), b.height()), (b.width(), a.width()))?;
    check_shape("c", (c.width(), c.height()), (b.width(), a.height()))
}
