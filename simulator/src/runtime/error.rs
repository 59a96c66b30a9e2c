//! HIP's error codes, and the explanations that the simulator adds to them.

use std::ffi::CStr;
use std::fmt::Display;

/// A `hipError_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Code(pub(crate) u32);

macro_rules! codes {
    ($($value:literal $name:ident $text:literal,)*) => {
        #[allow(non_upper_case_globals, reason = "these are HIP's names")]
        impl Code {
            $(pub(crate) const $name: Self = Self($value);)*

            /// What `hipGetErrorName` and `hipGetErrorString` give.
            pub(crate) fn describe(self) -> (&'static CStr, &'static CStr) {
                match self {
                    Self(0) => (c"hipSuccess", c"no error"),
                    $(Self::$name => {
                        (const { c_str(concat!("hipError", stringify!($name), "\0")) }, $text)
                    })*
                    _ => Self::Unknown.describe(),
                }
            }
        }
    };
}

const fn c_str(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("an error name must end with its only NUL"),
    }
}

codes! {
    1 InvalidValue c"invalid argument",
    2 OutOfMemory c"out of memory",
    3 NotInitialized c"initialization error",
    9 InvalidConfiguration c"invalid configuration argument",
    12 InvalidPitchValue c"invalid pitch argument",
    13 InvalidSymbol c"invalid device symbol",
    17 InvalidDevicePointer c"invalid device pointer",
    21 InvalidMemcpyDirection c"invalid copy direction for memcpy",
    98 InvalidDeviceFunction c"invalid device function",
    100 NoDevice c"no ROCm-capable device is detected",
    101 InvalidDevice c"invalid device ordinal",
    200 InvalidImage c"device kernel image is invalid",
    201 InvalidContext c"invalid device context",
    209 NoBinaryForGpu c"no kernel image is available for execution on the device",
    214 ECCNotCorrectable c"uncorrectable ECC error encountered",
    215 UnsupportedLimit c"limit is not supported on this architecture",
    217 PeerAccessUnsupported c"peer access is not supported between these two devices",
    218 InvalidKernelFile c"invalid kernel file",
    301 FileNotFound c"file not found",
    303 SharedObjectInitFailed c"shared object initialization failed",
    400 InvalidHandle c"invalid resource handle",
    401 IllegalState c"the operation cannot be performed in the present state",
    500 NotFound c"named symbol not found",
    600 NotReady c"device not ready",
    700 IllegalAddress c"an illegal memory access was encountered",
    701 LaunchOutOfResources c"too many resources requested for launch",
    702 LaunchTimeOut c"the launch timed out and was terminated",
    704 PeerAccessAlreadyEnabled c"peer access is already enabled",
    705 PeerAccessNotEnabled c"peer access has not been enabled",
    709 ContextIsDestroyed c"context is destroyed",
    710 Assert c"device-side assert triggered",
    712 HostMemoryAlreadyRegistered c"part or all of the requested memory range is already mapped",
    713 HostMemoryNotRegistered c"pointer does not correspond to a registered memory region",
    719 LaunchFailure c"unspecified launch failure",
    720 CooperativeLaunchTooLarge c"too many blocks in cooperative launch",
    801 NotSupported c"operation not supported",
    900 StreamCaptureUnsupported c"operation not permitted when stream is capturing",
    901 StreamCaptureInvalidated c"operation failed due to a previous error during capture",
    902 StreamCaptureMerge c"operation would result in a merge of separate capture sequences",
    903 StreamCaptureUnmatched c"capture was not ended in the same stream as it began",
    904 StreamCaptureUnjoined c"capturing stream has unjoined work",
    905 StreamCaptureIsolation c"dependency created on uncaptured work in another stream",
    906 StreamCaptureImplicit
        c"operation would make the legacy stream depend on a capturing blocking stream",
    907 CapturedEvent c"operation not permitted on an event last recorded in a capturing stream",
    908 StreamCaptureWrongThread
        c"attempt to terminate a thread-local capture sequence from another thread",
    999 Unknown c"unknown error",
}

impl Code {
    pub(crate) fn because(self, finding: impl ToString) -> Error {
        Error {
            code: self,
            finding: Some(finding.to_string()),
        }
    }

    /// Fails with this code if `wrong`.
    pub(crate) fn when(self, wrong: bool) -> Result {
        if wrong { Err(self.into()) } else { Ok(()) }
    }
}

/// A failed call.
#[derive(Clone, Debug)]
pub(crate) struct Error {
    pub(crate) code: Code,
    /// What the simulator knows beyond the code.
    pub(crate) finding: Option<String>,
}

impl Error {
    pub(crate) fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// Says what the finding is about.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self {
            finding: self.finding.map(|finding| format!("{subject}: {finding}")),
            ..self
        }
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self {
            code,
            finding: None,
        }
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;
