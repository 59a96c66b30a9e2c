//! Holds our constants, layouts and signatures against those that bindgen made from HIP 5.4's headers.

use std::any::type_name;
use std::mem::offset_of;

use hip_runtime_sys as sys;
use redwave::driver::CaptureMode;
use redwave::raw::code;
use redwave::raw::hip::{self, DevicePropertiesR0000, DevicePropertiesR0600, Hip, LaunchParams};
use redwave::{CopyKind, EventFlags, PinnedFlags, StreamFlags};
use redwave_harness::{Result, Test, tests};

pub(crate) fn tests() -> Vec<Test> {
    tests![signatures_match, structures_match, constants_match]
}

/// How a value is passed: its size, and whether it is a pointer or a float.
fn class<T>() -> (usize, bool, bool) {
    (
        size_of::<T>(),
        type_name::<T>().starts_with('*'),
        type_name::<T>().starts_with('f'),
    )
}

trait Function {
    /// Of the result and of each parameter.
    fn classes() -> Vec<(usize, bool, bool)>;
}

impl<F: Function> Function for Option<F> {
    fn classes() -> Vec<(usize, bool, bool)> {
        F::classes()
    }
}

macro_rules! functions {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R, $($first, $($rest),*)?> Function for unsafe extern "C" fn($($first, $($rest),*)?) -> R {
            fn classes() -> Vec<(usize, bool, bool)> {
                vec![class::<R>(), $(class::<$first>(), $(class::<$rest>()),*)?]
            }
        }
        $(functions!($($rest)*);)?
    };
}
functions!(A B C D E F G H I J K);

/// The closure is never called, so nothing needs to be linked.
fn classes_of<F: Function>(_: impl FnOnce(&Hip) -> F) -> Vec<(usize, bool, bool)> {
    F::classes()
}

fn signatures_match() -> Result {
    macro_rules! compare {
        ($($name:ident($($parameter:tt)*))*) => {$(
            let theirs = classes_of(|_| sys::$name as unsafe extern "C" fn($($parameter),*) -> _);
            assert_eq!(classes_of(|hip| hip.$name), theirs, stringify!($name));
        )*};
    }
    compare! {
        hipRuntimeGetVersion(_) hipGetDeviceCount(_) hipGetDevice(_) hipSetDevice(_)
        hipGetDeviceProperties(_ _) hipDeviceSynchronize() hipDeviceCanAccessPeer(_ _ _)
        hipDeviceEnablePeerAccess(_ _) hipMemGetInfo(_ _) hipMalloc(_ _) hipMallocPitch(_ _ _ _) hipFree(_)
        hipHostMalloc(_ _ _) hipHostGetDevicePointer(_ _ _) hipHostFree(_) hipMemcpy(_ _ _ _)
        hipMemcpyAsync(_ _ _ _ _) hipMemcpyWithStream(_ _ _ _ _) hipMemcpyPeer(_ _ _ _ _)
        hipMemcpyPeerAsync(_ _ _ _ _ _) hipMemcpy2D(_ _ _ _ _ _ _) hipMemcpy2DAsync(_ _ _ _ _ _ _ _)
        hipMemset(_ _ _) hipMemsetAsync(_ _ _ _) hipMemset2DAsync(_ _ _ _ _ _) hipStreamCreateWithFlags(_ _)
        hipStreamDestroy(_) hipStreamSynchronize(_) hipStreamQuery(_) hipStreamWaitEvent(_ _ _)
        hipEventCreateWithFlags(_ _) hipEventDestroy(_) hipEventRecord(_ _) hipEventSynchronize(_)
        hipEventQuery(_) hipEventElapsedTime(_ _ _) hipModuleLoadData(_ _) hipModuleUnload(_)
        hipModuleGetFunction(_ _ _) hipModuleGetGlobal(_ _ _ _) hipModuleLaunchKernel(_ _ _ _ _ _ _ _ _ _ _)
        hipDeviceGetAttribute(_ _ _) hipFreeHost(_) hipMemsetD32Async(_ _ _ _) hipGetLastError()
        hipStreamBeginCapture(_ _) hipStreamEndCapture(_ _) hipGraphInstantiate(_ _ _ _ _)
        hipGraphLaunch(_ _) hipGraphExecDestroy(_) hipGraphDestroy(_)
        hipExtLaunchMultiKernelMultiDevice(_ _ _)
    }
    Ok(())
}

fn structures_match() -> Result {
    macro_rules! compare {
        ($ours:ty, $theirs:ty: $($field:ident $their_field:ident),*) => {
            assert_eq!((size_of::<$ours>(), align_of::<$ours>()), (size_of::<$theirs>(), align_of::<$theirs>()));
            $(assert_eq!(offset_of!($ours, $field), offset_of!($theirs, $their_field), stringify!($field));)*
        };
    }
    compare!(DevicePropertiesR0000, sys::hipDeviceProp_t: name name, total_global_mem totalGlobalMem,
        shared_mem_per_block sharedMemPerBlock, warp_size warpSize, max_threads_per_block maxThreadsPerBlock,
        multi_processor_count multiProcessorCount, can_map_host_memory canMapHostMemory, gcn_arch_name gcnArchName);
    compare!(LaunchParams, sys::hipLaunchParams: func func, grid_dim gridDim, block_dim blockDim, args args,
        shared_mem sharedMem, stream stream);

    // Those bindings predate this layout. The offsets are ROCm 6.3's.
    macro_rules! offsets {
        ($($field:ident $offset:literal),*) => { $(assert_eq!(offset_of!(DevicePropertiesR0600, $field), $offset);)* };
    }
    offsets!(total_global_mem 288, shared_mem_per_block 296, warp_size 308, max_threads_per_block 320,
        multi_processor_count 388, can_map_host_memory 400, gcn_arch_name 1160);
    assert_eq!(size_of::<DevicePropertiesR0600>(), 1472);
    Ok(())
}

fn constants_match() -> Result {
    macro_rules! codes {
        ($($name:ident)*) => { $(assert_eq!(code::name(sys::hipError_t::$name as u32), Some(stringify!($name)));)* };
    }
    codes! {
        hipSuccess hipErrorInvalidValue hipErrorOutOfMemory hipErrorNotInitialized hipErrorDeinitialized
        hipErrorInvalidConfiguration hipErrorInvalidPitchValue hipErrorInvalidSymbol
        hipErrorInvalidMemcpyDirection hipErrorInsufficientDriver hipErrorNoDevice hipErrorInvalidDevice
        hipErrorInvalidImage hipErrorInvalidContext hipErrorNoBinaryForGpu hipErrorECCNotCorrectable
        hipErrorInvalidKernelFile hipErrorFileNotFound hipErrorSharedObjectInitFailed hipErrorInvalidHandle
        hipErrorIllegalState hipErrorNotFound hipErrorNotReady hipErrorIllegalAddress
        hipErrorLaunchOutOfResources hipErrorLaunchTimeOut hipErrorPeerAccessAlreadyEnabled
        hipErrorContextIsDestroyed hipErrorAssert hipErrorLaunchFailure hipErrorNotSupported
        hipErrorStreamCaptureUnsupported hipErrorStreamCaptureInvalidated hipErrorStreamCaptureUnmatched
        hipErrorStreamCaptureUnjoined hipErrorStreamCaptureIsolation hipErrorStreamCaptureImplicit
        hipErrorCapturedEvent hipErrorStreamCaptureWrongThread hipErrorUnknown
    }
    use sys::{hipMemcpyKind as Kind, hipStreamCaptureMode as Mode};
    let pairs = [
        (
            CopyKind::HostToHost as u32,
            Kind::hipMemcpyHostToHost as u32,
        ),
        (
            CopyKind::HostToDevice as u32,
            Kind::hipMemcpyHostToDevice as u32,
        ),
        (
            CopyKind::DeviceToHost as u32,
            Kind::hipMemcpyDeviceToHost as u32,
        ),
        (
            CopyKind::DeviceToDevice as u32,
            Kind::hipMemcpyDeviceToDevice as u32,
        ),
        (CopyKind::Default as u32, Kind::hipMemcpyDefault as u32),
        (
            CaptureMode::Global as u32,
            Mode::hipStreamCaptureModeGlobal as u32,
        ),
        (
            CaptureMode::ThreadLocal as u32,
            Mode::hipStreamCaptureModeThreadLocal as u32,
        ),
        (
            CaptureMode::Relaxed as u32,
            Mode::hipStreamCaptureModeRelaxed as u32,
        ),
        (PinnedFlags::PORTABLE.bits(), sys::hipHostMallocPortable),
        (PinnedFlags::MAPPED.bits(), sys::hipHostMallocMapped),
        (
            PinnedFlags::WRITE_COMBINED.bits(),
            sys::hipHostMallocWriteCombined,
        ),
        (PinnedFlags::NUMA_USER.bits(), sys::hipHostMallocNumaUser),
        (PinnedFlags::COHERENT.bits(), sys::hipHostMallocCoherent),
        (
            PinnedFlags::NON_COHERENT.bits(),
            sys::hipHostMallocNonCoherent,
        ),
        (EventFlags::BLOCKING_SYNC.bits(), sys::hipEventBlockingSync),
        (
            EventFlags::DISABLE_TIMING.bits(),
            sys::hipEventDisableTiming,
        ),
        (
            EventFlags::RELEASE_TO_DEVICE.bits(),
            sys::hipEventReleaseToDevice,
        ),
        (
            EventFlags::RELEASE_TO_SYSTEM.bits(),
            sys::hipEventReleaseToSystem,
        ),
        (StreamFlags::NON_BLOCKING.bits(), sys::hipStreamNonBlocking),
        (
            hip::ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
            sys::hipDeviceAttribute_t::hipDeviceAttributeHostNativeAtomicSupported as u32,
        ),
        (
            hip::ATTRIBUTE_IMAGE_SUPPORT,
            sys::hipDeviceAttribute_t::hipDeviceAttributeImageSupport as u32,
        ),
    ];
    for (index, (ours, theirs)) in pairs.into_iter().enumerate() {
        assert_eq!(ours, theirs, "pair {index}");
    }
    Ok(())
}
