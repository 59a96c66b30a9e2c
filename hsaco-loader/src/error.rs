//! The crate's one error type.

use crate::TargetId;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an image, a target id or signature data was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The image ends before something that its headers describe.
    #[error("the image is truncated: {what} ends at byte {end}, past the end of the image")]
    #[non_exhaustive]
    Truncated {
        /// The part that is cut off.
        what: &'static str,
        /// The length that the image would need to hold that part.
        end: u64,
    },
    /// The bytes are some other kind of file, which the text describes.
    #[error(
        "the image is foreign: expected an AMD GPU code object or an offload bundle, found {0}"
    )]
    Foreign(String),
    /// The image contradicts itself or its format.
    #[error("the image is malformed: {0}")]
    Malformed(String),
    /// The image exceeds one of the [`limits`](crate::limits).
    #[error("the image exceeds the limit of {limit} {what}")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: u64,
    },
    /// The image is a compressed (`CCOB`) bundle.
    #[error("the bundle is compressed; rebuild it with clang's `--no-offload-compress`")]
    CompressedBundle,
    /// The code object's version is not 4, 5 or 6.
    #[error(
        "code object v{0} is not supported, only v4 to v6; rebuild it with `-mcode-object-version=5`"
    )]
    UnsupportedVersion(u32),
    /// The code object's ELF flags hold a machine number that this release does not know.
    #[error("the code object is for an unknown processor (ELF machine flags {0:#04x})")]
    UnknownMachine(u8),
    /// The image has no code that the device can run.
    #[error(
        "wrong processor: the device is {device}, but the image has code for {}; rebuild it with \
         `--arch {processor}` or `REDWAVE_ARCH={processor}`",
        list(offered),
        processor = device.processor()
    )]
    #[non_exhaustive]
    WrongProcessor {
        /// The device's target.
        device: TargetId,
        /// The targets that the image has code for.
        offered: Vec<String>,
    },
    /// The text is not a target id.
    #[error("`{text}` is not an AMD GPU target: {reason}")]
    #[non_exhaustive]
    InvalidTarget {
        /// The text as given.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The signature data is not valid.
    #[error("invalid kernel signature data: {0}")]
    InvalidSignatures(String),
    /// The signature data has a later version than this release reads.
    #[error(
        "the kernels were built by a newer Redwave (signature version {0}, and this one reads up to {max}); \
         upgrade, or rebuild them",
        max = crate::signature::VERSION
    )]
    NewerSignatures(u64),
    /// A kernel's metadata disagrees with its signature.
    #[error("kernel `{kernel}` does not match its signature: {reason}")]
    #[non_exhaustive]
    SignatureMismatch {
        /// The kernel's name.
        kernel: String,
        /// The first difference.
        reason: String,
    },
}

fn list(targets: &[String]) -> String {
    if targets.is_empty() {
        "no GPU".to_owned()
    } else {
        targets.join(", ")
    }
}

/// Returns [`Error::Malformed`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Malformed(format!($($message)+)));
        }
    };
}
pub(crate) use require;
