use std::fmt;

use crate::raw::{Code, code};

/// A call into HIP or CUDA that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriverError(Box<Failed>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Failed {
    call: &'static str,
    code: Code,
    name: Option<String>,
    detail: Option<String>,
}

impl DriverError {
    #[cold]
    pub(super) fn new(
        call: &'static str,
        code: Code,
        name: Option<String>,
        detail: Option<String>,
    ) -> Self {
        Self(Box::new(Failed {
            call,
            code,
            name,
            detail,
        }))
    }

    /// The failure of an optional function that the library lacks.
    pub(super) fn absent(call: &'static str) -> Self {
        Self::new(
            call,
            code::NOT_SUPPORTED,
            None,
            Some("the library does not have this function".to_owned()),
        )
    }

    /// Whether the simulator has said what went wrong.
    pub(crate) fn has_finding(&self) -> bool {
        self.0.detail.is_some()
    }

    /// The C function's name.
    pub fn call(&self) -> &'static str {
        self.0.call
    }

    /// What it returned: one of [`raw::code`](crate::raw::code), or a number that a later release added.
    pub fn code(&self) -> Code {
        self.0.code
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failed {
            call,
            code,
            name,
            detail,
        } = &*self.0;
        match name {
            Some(name) => write!(f, "{call} failed with {name} ({code})")?,
            None => write!(f, "{call} failed with code {code}")?,
        }
        detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl std::error::Error for DriverError {}

/// Turns the failure `code` into `Ok(false)`, for calls that answer a question with one.
pub(super) fn unless(code: Code, result: super::Result<()>) -> super::Result<bool> {
    match result {
        Err(error) if error.code() == code => Ok(false),
        other => other.map(|()| true),
    }
}
