//! What the host functions return.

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
    /// An argument has too few elements for the others.
    #[error("`{argument}` has {given} elements, but must have at least {least}")]
    #[non_exhaustive]
    TooShort {
        argument: &'static str,
        given: usize,
        least: usize,
    },
    /// The lengths of an array's axes do not fit the other arguments.
    #[error("`{argument}` has the shape {given:?}, but must have {expected:?}")]
    #[non_exhaustive]
    Axes {
        argument: &'static str,
        given: std::vec::Vec<usize>,
        expected: std::vec::Vec<usize>,
    },
    /// An argument is not of the kind that the algorithm takes.
    #[error("`{argument}` must {requirement}")]
    #[non_exhaustive]
    Unfit {
        argument: &'static str,
        requirement: &'static str,
    },
    /// A histogram's range cannot be cut into bins.
    #[error(
        "`range` must have a value in it, and for floats two finite ends whose distance is finite too"
    )]
    Range,
}

/// For `?` in the closure of [`Stream::capture`](redwave::Stream::capture).
impl From<Error> for redwave::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Gpu(error) => error,
            refusal => Self::Library(std::sync::Arc::new(refusal)),
        }
    }
}

/// Refuses any other length than `expected`.
pub fn check_length(argument: &'static str, given: usize, expected: usize) -> Result {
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
pub fn check_shape(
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

/// Refuses a length above `limit`.
pub fn check_at_most(argument: &'static str, given: usize, limit: usize) -> Result {
    if given > limit {
        return Err(Error::TooLong {
            argument,
            given,
            limit,
        });
    }
    Ok(())
}

pub(crate) fn check_at_least(argument: &'static str, given: usize, least: usize) -> Result {
    if given < least {
        return Err(Error::TooShort {
            argument,
            given,
            least,
        });
    }
    Ok(())
}

/// Refuses a length whose indices do not fit in 32 bits, with those of the padding in its last tile.
pub(crate) fn check_countable(argument: &'static str, given: usize) -> Result {
    check_at_most(argument, given, (1 << 32) - (1 << 16))
}

pub(crate) fn check_axes<const N: usize>(
    argument: &'static str,
    given: [usize; N],
    expected: [usize; N],
) -> Result {
    if given != expected {
        return Err(Error::Axes {
            argument,
            given: given.into(),
            expected: expected.into(),
        });
    }
    Ok(())
}

pub(crate) fn require(argument: &'static str, is_met: bool, requirement: &'static str) -> Result {
    is_met.then_some(()).ok_or(Error::Unfit {
        argument,
        requirement,
    })
}

/// Refuses a view whose last two axes a kernel could not take as a `View2d`.
pub(crate) fn check_rows<T: bytemuck::Pod, const N: usize>(
    argument: &'static str,
    view: redwave::ViewNd<'_, T, N>,
) -> Result {
    let (shape, strides) = (view.shape(), view.strides());
    let (height, width) = (shape[N - 2], shape[N - 1]);
    require(
        argument,
        width <= 1 || strides[N - 1] == 1,
        "have contiguous rows",
    )?;
    let reach = width.max(if height > 1 { strides[N - 2] } else { 0 });
    require(
        argument,
        height.max(reach * size_of::<T>()) < 1 << 31,
        "have fewer than 2^31 rows, less than 2^31 bytes apart",
    )
}
