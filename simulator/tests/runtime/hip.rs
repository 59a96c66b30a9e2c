//! HIP's functions as its headers declare them, found the way the host crate finds them.
//!
//! They are not marked `unsafe`, to keep the tests readable: each test passes memory that it owns.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_void};

/// A device address or a handle.
pub(crate) type Ptr = usize;

macro_rules! declare {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {
        $(declare!(@ $name($($argument: $type),*) $($output,)? u32,);)*
    };
    (@ $name:ident($($argument:ident: $type:ty),*) $output:ty, $($_default:ty,)?) => {
        pub(crate) fn $name($($argument: $type),*) -> $output {
            type Function = unsafe extern "C" fn($($type),*) -> $output;
            let address = redwave_sim_core::symbol(stringify!($name)).expect(stringify!($name));
            // SAFETY: this is HIP's signature, and the tests pass valid memory.
            unsafe { std::mem::transmute::<*const c_void, Function>(address)($($argument),*) }
        }
    };
}

declare! {
    hipInit(flags: u32);
    hipRuntimeGetVersion(out: *mut i32);
    hipGetLastError();
    hipPeekAtLastError();
    hipGetErrorName(code: u32) -> *const c_char;
    hipGetErrorString(code: u32) -> *const c_char;
    hipGetDeviceCount(out: *mut i32);
    hipGetDevice(out: *mut i32);
    hipSetDevice(ordinal: i32);
    hipDeviceSynchronize();
    hipDeviceReset();
    hipGetDeviceProperties(out: *mut u8, ordinal: i32);
    hipGetDevicePropertiesR0600(out: *mut u8, ordinal: i32);
    hipDeviceGetAttribute(out: *mut i32, attribute: u32, ordinal: i32);
    hipDeviceCanAccessPeer(out: *mut i32, ordinal: i32, peer: i32);
    hipDeviceEnablePeerAccess(peer: i32, flags: u32);
    hipDeviceDisablePeerAccess(peer: i32);

    hipMemGetInfo(free: *mut usize, total: *mut usize);
    hipMalloc(out: *mut Ptr, len: usize);
    hipMallocPitch(out: *mut Ptr, pitch: *mut usize, width: usize, rows: usize);
    hipMallocAsync(out: *mut Ptr, len: usize, stream: Ptr);
    hipHostMalloc(out: *mut Ptr, len: usize, flags: u32);
    hipHostGetDevicePointer(out: *mut Ptr, host: Ptr, flags: u32);
    hipHostRegister(base: Ptr, len: usize, flags: u32);
    hipHostUnregister(base: Ptr);
    hipFree(base: Ptr);
    hipFreeAsync(base: Ptr, stream: Ptr);
    hipHostFree(base: Ptr);

    hipMemcpy(to: Ptr, from: Ptr, len: usize, kind: u32);
    hipMemcpyAsync(to: Ptr, from: Ptr, len: usize, kind: u32, stream: Ptr);
    hipMemcpyWithStream(to: Ptr, from: Ptr, len: usize, kind: u32, stream: Ptr);
    hipMemcpyHtoD(to: Ptr, from: Ptr, len: usize);
    hipMemcpyDtoDAsync(to: Ptr, from: Ptr, len: usize, stream: Ptr);
    hipMemcpyDtoH(to: Ptr, from: Ptr, len: usize);
    hipMemcpyPeer(to: Ptr, to_device: i32, from: Ptr, from_device: i32, len: usize);
    hipMemcpy2D(to: Ptr, to_pitch: usize, from: Ptr, from_pitch: usize, width: usize, rows: usize, kind: u32);
    hipMemcpy2DAsync(to: Ptr, to_pitch: usize, from: Ptr, from_pitch: usize, width: usize, rows: usize,
        kind: u32, stream: Ptr);
    hipMemset(to: Ptr, value: i32, len: usize);
    hipMemsetAsync(to: Ptr, value: i32, len: usize, stream: Ptr);
    hipMemsetD16(to: Ptr, value: u16, count: usize);
    hipMemsetD32Async(to: Ptr, value: u32, count: usize, stream: Ptr);
    hipMemset2DAsync(to: Ptr, pitch: usize, value: i32, width: usize, rows: usize, stream: Ptr);

    hipStreamCreateWithFlags(out: *mut Ptr, flags: u32);
    hipStreamCreateWithPriority(out: *mut Ptr, flags: u32, priority: i32);
    hipStreamGetFlags(stream: Ptr, out: *mut u32);
    hipStreamGetPriority(stream: Ptr, out: *mut i32);
    hipStreamDestroy(stream: Ptr);
    hipStreamSynchronize(stream: Ptr);
    hipStreamQuery(stream: Ptr);
    hipStreamWaitEvent(stream: Ptr, event: Ptr, flags: u32);
    hipLaunchHostFunc(stream: Ptr, function: Option<extern "C" fn(Ptr)>, data: Ptr);
    hipStreamAddCallback(stream: Ptr, callback: extern "C" fn(Ptr, u32, Ptr), data: Ptr, flags: u32);
    hipEventCreateWithFlags(out: *mut Ptr, flags: u32);
    hipEventDestroy(event: Ptr);
    hipEventRecord(event: Ptr, stream: Ptr);
    hipEventSynchronize(event: Ptr);
    hipEventQuery(event: Ptr);
    hipEventElapsedTime(out: *mut f32, start: Ptr, stop: Ptr);

    hipStreamBeginCapture(stream: Ptr, mode: u32);
    hipStreamEndCapture(stream: Ptr, out: *mut Ptr);
    hipStreamIsCapturing(stream: Ptr, out: *mut u32);
    hipThreadExchangeStreamCaptureMode(mode: *mut u32);
    hipGraphInstantiate(out: *mut Ptr, graph: Ptr, error_node: Ptr, log: Ptr, log_len: usize);
    hipGraphLaunch(executable: Ptr, stream: Ptr);
    hipGraphExecDestroy(executable: Ptr);
    hipGraphDestroy(graph: Ptr);

    hipModuleLoad(out: *mut Ptr, path: *const c_char);
    hipModuleLoadData(out: *mut Ptr, image: *const u8);
    hipModuleUnload(module: Ptr);
    hipModuleGetFunction(out: *mut Ptr, module: Ptr, name: *const c_char);
    hipModuleGetGlobal(address: *mut Ptr, len: *mut usize, module: Ptr, name: *const c_char);
    hipFuncGetAttribute(out: *mut i32, attribute: u32, function: Ptr);
    hipModuleLaunchKernel(function: Ptr, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Ptr, parameters: *const Ptr, extra: *const Ptr);
    hipExtLaunchMultiKernelMultiDevice(list: *const [usize; 7], count: i32, flags: u32);

    redwaveSimLastFinding() -> *const c_char;
    redwaveSimLiveHandles() -> u64;
    redwaveSimFailCall(nth: u64) -> u64;
    redwaveSimLoseDevice(ordinal: i32);
    redwaveSimCounters() -> *const c_char;
}

pub(crate) const HOST_TO_HOST: u32 = 0;
pub(crate) const TO_DEVICE: u32 = 1;
pub(crate) const TO_HOST: u32 = 2;
pub(crate) const ON_DEVICE: u32 = 3;
pub(crate) const INFER: u32 = 4;

pub(crate) const GLOBAL: u32 = 0;
pub(crate) const THREAD_LOCAL: u32 = 1;
pub(crate) const RELAXED: u32 = 2;

pub(crate) const PER_THREAD: Ptr = 2;
