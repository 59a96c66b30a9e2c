//! Return codes. HIP took its numbers from CUDA, so one list serves both.

use super::Code;

macro_rules! codes {
    ($($constant:ident = $value:literal $name:ident,)*) => {
        $(
            #[doc = concat!("`", stringify!($name), "`.")]
            pub const $constant: Code = $value;
        )*

        /// HIP's name for `code`, if it is one of the constants here.
        pub fn name(code: Code) -> Option<&'static str> {
            match code {
                $($constant => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

codes! {
    SUCCESS = 0 hipSuccess,
    INVALID_VALUE = 1 hipErrorInvalidValue,
    OUT_OF_MEMORY = 2 hipErrorOutOfMemory,
    NOT_INITIALIZED = 3 hipErrorNotInitialized,
    DEINITIALIZED = 4 hipErrorDeinitialized,
    INVALID_CONFIGURATION = 9 hipErrorInvalidConfiguration,
    INVALID_PITCH_VALUE = 12 hipErrorInvalidPitchValue,
    INVALID_SYMBOL = 13 hipErrorInvalidSymbol,
    INVALID_MEMCPY_DIRECTION = 21 hipErrorInvalidMemcpyDirection,
    INSUFFICIENT_DRIVER = 35 hipErrorInsufficientDriver,
    NO_DEVICE = 100 hipErrorNoDevice,
    INVALID_DEVICE = 101 hipErrorInvalidDevice,
    INVALID_IMAGE = 200 hipErrorInvalidImage,
    INVALID_CONTEXT = 201 hipErrorInvalidContext,
    NO_BINARY_FOR_GPU = 209 hipErrorNoBinaryForGpu,
    ECC_NOT_CORRECTABLE = 214 hipErrorECCNotCorrectable,
    INVALID_KERNEL_FILE = 218 hipErrorInvalidKernelFile,
    FILE_NOT_FOUND = 301 hipErrorFileNotFound,
    SHARED_OBJECT_INIT_FAILED = 303 hipErrorSharedObjectInitFailed,
    INVALID_HANDLE = 400 hipErrorInvalidHandle,
    ILLEGAL_STATE = 401 hipErrorIllegalState,
    NOT_FOUND = 500 hipErrorNotFound,
    NOT_READY = 600 hipErrorNotReady,
    ILLEGAL_ADDRESS = 700 hipErrorIllegalAddress,
    LAUNCH_OUT_OF_RESOURCES = 701 hipErrorLaunchOutOfResources,
    LAUNCH_TIME_OUT = 702 hipErrorLaunchTimeOut,
    PEER_ACCESS_ALREADY_ENABLED = 704 hipErrorPeerAccessAlreadyEnabled,
    CONTEXT_IS_DESTROYED = 709 hipErrorContextIsDestroyed,
    ASSERT = 710 hipErrorAssert,
    LAUNCH_FAILURE = 719 hipErrorLaunchFailure,
    NOT_SUPPORTED = 801 hipErrorNotSupported,
    STREAM_CAPTURE_UNSUPPORTED = 900 hipErrorStreamCaptureUnsupported,
    STREAM_CAPTURE_INVALIDATED = 901 hipErrorStreamCaptureInvalidated,
    STREAM_CAPTURE_UNMATCHED = 903 hipErrorStreamCaptureUnmatched,
    STREAM_CAPTURE_UNJOINED = 904 hipErrorStreamCaptureUnjoined,
    STREAM_CAPTURE_ISOLATION = 905 hipErrorStreamCaptureIsolation,
    STREAM_CAPTURE_IMPLICIT = 906 hipErrorStreamCaptureImplicit,
    CAPTURED_EVENT = 907 hipErrorCapturedEvent,
    STREAM_CAPTURE_WRONG_THREAD = 908 hipErrorStreamCaptureWrongThread,
    UNKNOWN = 999 hipErrorUnknown,
}
