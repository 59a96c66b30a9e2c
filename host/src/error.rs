use std::path::PathBuf;

use crate::driver::{DriverError, Version};
use crate::raw::{Code, code};
use crate::{CopyKind, KernelPanic, LaunchError, Platform};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong on the host, and a kernel's panic.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each variant's message shows what its fields are"
)]
pub enum Error {
    /// A kernel panicked, or the data to be read comes from one that did. The stream can be used again.
    #[error(transparent)]
    Panic(Box<KernelPanic>),
    /// A launch was refused before it reached the driver.
    #[error("cannot launch `{kernel}`: {reason}")]
    #[non_exhaustive]
    Launch {
        kernel: Box<str>,
        reason: Box<LaunchError>,
    },
    /// A library over this crate refused its arguments. It lets such a call use `?` inside [`Stream::capture`](crate::Stream::capture).
    #[error(transparent)]
    Library(std::sync::Arc<dyn std::error::Error + Send + Sync>),
    /// An allocation did not fit.
    #[error("out of memory: {0}")]
    OutOfMemory(DriverError),
    /// The host has no room for a download of this many bytes.
    #[error("out of host memory for {0} bytes")]
    OutOfHostMemory(usize),
    /// The device faulted or went away. Everything on it is gone.
    #[error("the device is lost: {0}")]
    DeviceLost(DriverError),
    /// The simulator stopped work that would have gone wrong on a card. Its device goes on working.
    #[error("the simulator found a fault: {0}")]
    Finding(DriverError),
    /// Any other failure of HIP or CUDA.
    #[error(transparent)]
    Driver(DriverError),
    /// An earlier clean-up failed where no error could be returned, as in `Drop`.
    #[error("an earlier clean-up failed: {0}")]
    Deferred(Box<Error>),

    /// `REDWAVE_PLATFORM` or other text does not name a platform.
    #[error("`{0}` is not a platform; use `amd`, `nvidia` or `sim`")]
    UnknownPlatform(String),
    /// The platform's Cargo feature is off.
    #[error("the platform `{0}` is not compiled in; enable redwave's `{0}` feature")]
    PlatformDisabled(Platform),
    /// No candidate for the runtime's library could be opened.
    #[error("cannot open the GPU runtime; tried:{}", attempts(tried))]
    #[non_exhaustive]
    LibraryNotFound { tried: Vec<(PathBuf, String)> },
    /// The library lacks a function that Redwave cannot do without.
    #[error("{library} has no function `{symbol}`")]
    #[non_exhaustive]
    MissingSymbol {
        library: String,
        symbol: &'static str,
    },
    /// The HIP library is from before ROCm 5.7.
    #[error(
        "{library} is HIP {version}, but Redwave needs 5.7 or later; install a newer ROCm, or set ROCM_PATH to one"
    )]
    #[non_exhaustive]
    OldHip { library: String, version: Version },
    /// The runtime works, but has no device.
    #[error("no device on the platform `{platform}`{}", cause.iter().map(|cause| format!(": {cause}")).collect::<String>())]
    #[non_exhaustive]
    NoDevice {
        platform: Platform,
        cause: Option<DriverError>,
    },
    /// The machine has a GPU that cannot be used.
    #[error(
        "this machine has a GPU (`{platform}`) that cannot be used: {cause}\n{advice}, or set REDWAVE_PLATFORM=sim"
    )]
    #[non_exhaustive]
    UnusableGpu {
        platform: Platform,
        cause: Box<Error>,
        advice: &'static str,
    },
    /// A device's ordinal is too high.
    #[error("there is no device {ordinal}; the count is {count}")]
    #[non_exhaustive]
    NoSuchDevice { ordinal: usize, count: usize },
    /// Two devices have no link.
    #[error("device {device} cannot access device {peer}")]
    #[non_exhaustive]
    NoPeerAccess { device: usize, peer: usize },
    /// Memory is on a device that the working device cannot reach.
    #[error(
        "device {device} cannot reach this memory of device {owner}; copy it, or call `enable_peer_access`"
    )]
    #[non_exhaustive]
    Unreachable { device: usize, owner: usize },
    /// Objects of two [`Runtime`](crate::Runtime)s were mixed.
    #[error("the objects belong to different runtimes")]
    DifferentRuntimes,
    /// A multi-device launch has two streams of one device.
    #[error("two of the streams are on device {0}")]
    RepeatedDevice(usize),

    /// A size in bytes does not fit in the address space.
    #[error("the size of {elements} elements of {element_size} bytes overflows")]
    #[non_exhaustive]
    SizeOverflow { elements: u128, element_size: usize },
    /// A buffer's elements must have a size, and an alignment of at most 256.
    #[error("`{0}` cannot be an element: it is zero-sized or aligned to more than 256 bytes")]
    UnsupportedElement(&'static str),
    /// Memory does not have the alignment or the size to hold this type.
    #[error("the memory is not aligned for `{0}`, or not a whole number of them")]
    Misfit(&'static str),
    /// A range does not lie in its buffer.
    #[error("the range {start}..{end} does not lie within 0..{len}")]
    #[non_exhaustive]
    OutOfRange {
        start: usize,
        end: usize,
        len: usize,
    },
    /// A length is not a whole number of rows.
    #[error("{len} elements do not make whole rows of {width}")]
    #[non_exhaustive]
    RaggedRows { len: usize, width: usize },
    /// A view of any rank cannot be made as was asked.
    #[error("an array of shape {shape:?} cannot be {operation}")]
    #[non_exhaustive]
    BadView {
        shape: Box<[usize]>,
        operation: String,
    },
    /// The two sides of a copy have different lengths.
    #[error("cannot copy {from} elements to {to}")]
    #[non_exhaustive]
    LengthMismatch { from: usize, to: usize },
    /// The two sides of a 2-D copy have different widths and heights.
    #[error("cannot copy {} x {} elements to {} x {}", from.0, from.1, to.0, to.1)]
    #[non_exhaustive]
    ShapeMismatch {
        from: (usize, usize),
        to: (usize, usize),
    },
    /// A copy's stated direction is not its real one.
    #[error("the copy is {actual:?}, not {stated:?}")]
    #[non_exhaustive]
    WrongCopyKind { stated: CopyKind, actual: CopyKind },
    /// The operation needs the host, so a graph cannot hold it.
    #[error("a capture cannot record {0}")]
    NotCapturable(&'static str),
    /// A graph would touch pinned memory that the host has borrowed.
    #[error("the graph uses pinned memory that is borrowed by `read` or `write`")]
    BorrowedByHost,
    /// The thread that waits for a [`Finished`](crate::Finished) could not start.
    #[error("cannot start a thread: {0}")]
    Thread(std::io::ErrorKind),

    /// An array could not cross to or from another framework.
    #[cfg(feature = "dlpack")]
    #[error(transparent)]
    Exchange(Box<crate::dlpack::ExchangeError>),
    /// RCCL or NCCL is missing or failed, or a call to it was refused.
    #[error(transparent)]
    Collective(Box<crate::collective::CollectiveError>),

    /// An image is invalid, or has no code for the device.
    #[error(transparent)]
    Image(Box<hsaco_loader::Error>),
    /// An image has no valid PTX for an NVIDIA device.
    #[error("the image has no PTX for an NVIDIA GPU; build the kernels with the `nvidia` feature")]
    NoPtx,
    /// An image was not built from the source of its launchers.
    #[error("the image is stale or foreign: kernel `{kernel}` {reason}; rebuild it")]
    #[non_exhaustive]
    StaleImage {
        kernel: String,
        reason: &'static str,
    },
    /// A module has no kernel or global of this name.
    #[error("the module has no {kind} `{name}`")]
    #[non_exhaustive]
    NotInModule { kind: &'static str, name: String },
}

pub(crate) fn attempts(tried: &[(PathBuf, String)]) -> String {
    tried
        .iter()
        .map(|(path, reason)| format!("\n  {}: {reason}", path.display()))
        .collect()
}

impl Error {
    /// The failed HIP or CUDA call behind this error, if there is one.
    pub fn driver_error(&self) -> Option<&DriverError> {
        match self {
            Self::OutOfMemory(error)
            | Self::DeviceLost(error)
            | Self::Finding(error)
            | Self::Driver(error) => Some(error),
            Self::NoDevice { cause, .. } => cause.as_ref(),
            Self::Deferred(cause) | Self::UnusableGpu { cause, .. } => cause.driver_error(),
            _ => None,
        }
    }

    /// The code that the failed call returned.
    pub fn code(&self) -> Option<Code> {
        self.driver_error().map(DriverError::code)
    }

    #[cold]
    pub(crate) fn launch(kernel: &str, reason: LaunchError) -> Self {
        Self::Launch {
            kernel: kernel.into(),
            reason: Box::new(reason),
        }
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        match error.code() {
            code::OUT_OF_MEMORY => Self::OutOfMemory(error),
            // 714 to 718 are CUDA's names for kinds of kernel fault.
            code::ECC_NOT_CORRECTABLE
            | code::ILLEGAL_ADDRESS
            | code::LAUNCH_TIME_OUT
            | code::CONTEXT_IS_DESTROYED
            | code::ASSERT
            | 714..=code::LAUNCH_FAILURE => match error.has_finding() {
                true => Self::Finding(error),
                false => Self::DeviceLost(error),
            },
            _ => Self::Driver(error),
        }
    }
}

impl From<hsaco_loader::Error> for Error {
    fn from(error: hsaco_loader::Error) -> Self {
        Self::Image(Box::new(error))
    }
}
