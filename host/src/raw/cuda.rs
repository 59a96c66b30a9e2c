//! The CUDA driver's functions and structures, as CUDA 11.8 and later have them on 64-bit hosts.

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::Code;

/// A `CUdeviceptr` or host address, or a context, stream, event, module, function or graph.
type Pointer = *mut c_void;

function_table! {
    /// The functions of the CUDA driver.
    Cuda
    required {
        cuInit(c_uint);
        cuDriverGetVersion(*mut c_int);
        cuGetErrorName(Code, *mut *const c_char);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDeviceGetName(*mut c_char, c_int, c_int);
        cuDeviceTotalMem_v2(*mut usize, c_int);
        cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
        cuDeviceCanAccessPeer(*mut c_int, c_int, c_int);
        cuDevicePrimaryCtxRetain(*mut Pointer, c_int);
        cuCtxGetCurrent(*mut Pointer);
        cuCtxSetCurrent(Pointer);
        cuCtxGetDevice(*mut c_int);
        cuCtxSynchronize();
        cuCtxEnablePeerAccess(Pointer, c_uint);
        cuMemGetInfo_v2(*mut usize, *mut usize);
        cuMemAlloc_v2(*mut Pointer, usize);
        cuMemAllocPitch_v2(*mut Pointer, *mut usize, usize, usize, c_uint);
        cuMemFree_v2(Pointer);
        cuMemHostAlloc(*mut Pointer, usize, c_uint);
        cuMemHostGetDevicePointer_v2(*mut Pointer, Pointer, c_uint);
        cuMemFreeHost(Pointer);
        cuMemcpy(Pointer, Pointer, usize);
        cuMemcpyAsync(Pointer, Pointer, usize, Pointer);
        cuMemcpyPeer(Pointer, Pointer, Pointer, Pointer, usize);
        cuMemcpyPeerAsync(Pointer, Pointer, Pointer, Pointer, usize, Pointer);
        cuMemcpy2DUnaligned_v2(*const Memcpy2d);
        cuMemcpy2DAsync_v2(*const Memcpy2d, Pointer);
        cuMemsetD8_v2(Pointer, u8, usize);
        cuMemsetD8Async(Pointer, u8, usize, Pointer);
        cuMemsetD32Async(Pointer, c_uint, usize, Pointer);
        cuMemsetD2D8Async(Pointer, usize, u8, usize, usize, Pointer);
        cuStreamCreate(*mut Pointer, c_uint);
        cuStreamDestroy_v2(Pointer);
        cuStreamSynchronize(Pointer);
        cuStreamQuery(Pointer);
        cuStreamWaitEvent(Pointer, Pointer, c_uint);
        cuEventCreate(*mut Pointer, c_uint);
        cuEventDestroy_v2(Pointer);
        cuEventRecord(Pointer, Pointer);
        cuEventSynchronize(Pointer);
        cuEventQuery(Pointer);
        cuEventElapsedTime(*mut f32, Pointer, Pointer);
        cuModuleLoadDataEx(*mut Pointer, *const c_void, c_uint, *mut c_uint, *mut Pointer);
        cuModuleUnload(Pointer);
        cuModuleGetFunction(*mut Pointer, Pointer, *const c_char);
        cuModuleGetGlobal_v2(*mut Pointer, *mut usize, Pointer, *const c_char);
        cuFuncGetAttribute(*mut c_int, c_uint, Pointer);
        cuFuncSetAttribute(Pointer, c_uint, c_int);
        cuLaunchKernel(
            Pointer, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Pointer, *mut Pointer, *mut Pointer
        );
    }
    optional {
        cuStreamBeginCapture_v2(Pointer, c_uint);
        cuStreamEndCapture(Pointer, *mut Pointer);
        cuGraphInstantiateWithFlags(*mut Pointer, Pointer, u64);
        cuGraphLaunch(Pointer, Pointer);
        cuGraphExecDestroy(Pointer);
        cuGraphDestroy(Pointer);
    }
}

/// One side of a [`Memcpy2d`]: the `src…` or the `dst…` fields of `CUDA_MEMCPY2D`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Memcpy2dSide {
    /// The first column, in bytes.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// `CUmemorytype`: 1 for `host`, 2 for `device`, 3 for `array`, or 4 for any address in `device`.
    pub memory_type: c_uint,
    /// A host address.
    pub host: *mut c_void,
    /// A device or unified address.
    pub device: *mut c_void,
    /// A `CUarray`.
    pub array: *mut c_void,
    /// Bytes from one row to the next.
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Memcpy2d {
    /// The source.
    pub from: Memcpy2dSide,
    /// The destination.
    pub to: Memcpy2dSide,
    /// Bytes in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
}
