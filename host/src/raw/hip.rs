//! HIP's functions, structures and constants, as ROCm 5.7 and later have them.

use std::ffi::{c_char, c_int, c_uint, c_void};

/// An address, or a stream, event, module, function or graph.
type Pointer = *mut c_void;
type ConstPointer = *const c_void;

/// Hands the table's declaration to another macro, so that `linked` names the same functions.
macro_rules! with_functions {
    ($then:ident) => {
        $then! {
            /// The functions of one HIP library.
            Hip
            required {
                hipRuntimeGetVersion(*mut c_int);
                hipGetDeviceCount(*mut c_int);
                hipGetDevice(*mut c_int);
                hipSetDevice(c_int);
                hipGetDeviceProperties(*mut DevicePropertiesR0000, c_int);
                hipDeviceSynchronize();
                hipDeviceCanAccessPeer(*mut c_int, c_int, c_int);
                hipDeviceEnablePeerAccess(c_int, c_uint);
                hipMemGetInfo(*mut usize, *mut usize);
                hipMalloc(*mut Pointer, usize);
                hipMallocPitch(*mut Pointer, *mut usize, usize, usize);
                hipFree(Pointer);
                hipHostMalloc(*mut Pointer, usize, c_uint);
                hipHostGetDevicePointer(*mut Pointer, Pointer, c_uint);
                hipHostFree(Pointer);
                hipMemcpy(Pointer, ConstPointer, usize, c_uint);
                hipMemcpyAsync(Pointer, ConstPointer, usize, c_uint, Pointer);
                hipMemcpyWithStream(Pointer, ConstPointer, usize, c_uint, Pointer);
                hipMemcpyPeer(Pointer, c_int, ConstPointer, c_int, usize);
                hipMemcpyPeerAsync(Pointer, c_int, ConstPointer, c_int, usize, Pointer);
                hipMemcpy2D(Pointer, usize, ConstPointer, usize, usize, usize, c_uint);
                hipMemcpy2DAsync(Pointer, usize, ConstPointer, usize, usize, usize, c_uint, Pointer);
                hipMemset(Pointer, c_int, usize);
                hipMemsetAsync(Pointer, c_int, usize, Pointer);
                hipMemset2DAsync(Pointer, usize, c_int, usize, usize, Pointer);
                hipStreamCreateWithFlags(*mut Pointer, c_uint);
                hipStreamDestroy(Pointer);
                hipStreamSynchronize(Pointer);
                hipStreamQuery(Pointer);
                hipStreamWaitEvent(Pointer, Pointer, c_uint);
                hipEventCreateWithFlags(*mut Pointer, c_uint);
                hipEventDestroy(Pointer);
                hipEventRecord(Pointer, Pointer);
                hipEventSynchronize(Pointer);
                hipEventQuery(Pointer);
                hipEventElapsedTime(*mut f32, Pointer, Pointer);
                hipModuleLoadData(*mut Pointer, ConstPointer);
                hipModuleUnload(Pointer);
                hipModuleGetFunction(*mut Pointer, Pointer, *const c_char);
                hipModuleGetGlobal(*mut Pointer, *mut usize, Pointer, *const c_char);
                hipModuleLaunchKernel(
                    Pointer, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Pointer, *mut Pointer, *mut Pointer
                );
            }
            optional {
                hipGetDevicePropertiesR0600(*mut DevicePropertiesR0600, c_int);
                hipDeviceGetAttribute(*mut c_int, c_uint, c_int);
                hipGetLastError();
                hipFreeHost(Pointer);
                hipMemsetD32Async(Pointer, c_int, usize, Pointer);
                hipStreamBeginCapture(Pointer, c_uint);
                hipStreamEndCapture(Pointer, *mut Pointer);
                hipGraphInstantiate(*mut Pointer, Pointer, *mut Pointer, *mut c_char, usize);
                hipGraphLaunch(Pointer, Pointer);
                hipGraphExecDestroy(Pointer);
                hipGraphDestroy(Pointer);
                hipExtLaunchMultiKernelMultiDevice(*mut LaunchParams, c_int, c_uint);
            }
        }
    };
}

with_functions!(function_table);

/// The HIP library that the program was linked with.
#[cfg(feature = "linked")]
pub(crate) fn linked() -> super::Library {
    macro_rules! linked_address {
        ($(#[$attribute:meta])* $table:ident required { $($name:ident $parameters:tt;)* } optional $optional:tt) => {
            // Only addresses are taken: `hip-runtime-sys` declares results as an enum that lacks ROCm 7's new codes.
            fn linked_address(symbol: &str) -> Option<ConstPointer> {
                match symbol {
                    $(stringify!($name) => Some(hip_runtime_sys::$name as ConstPointer),)*
                    _ => None,
                }
            }
        };
    }
    with_functions!(linked_address);

    let program =
        super::Library::loaded(String::new(), libloading::os::unix::Library::this().into());
    // SAFETY: both sources give the functions of the linked HIP library.
    unsafe {
        super::Library::from_lookup("libamdhip64 (linked)", move |symbol| {
            linked_address(symbol).or_else(|| program.symbol(symbol))
        })
    }
}

/// Declares one layout of `hipDeviceProp_t`, with the fields that Redwave reads and gaps for the others.
macro_rules! device_properties {
    ($(#[$attribute:meta])* $name:ident,
     gaps [$identity:literal, $mem_pitch:literal, $limits:literal, $caches:literal, $textures:literal, $tail:literal]) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            /// `name`.
            pub name: [u8; 256],
            identity: [u8; $identity],
            /// `totalGlobalMem`.
            pub total_global_mem: usize,
            /// `sharedMemPerBlock`.
            pub shared_mem_per_block: usize,
            registers_per_block: c_int,
            /// `warpSize`.
            pub warp_size: c_int,
            mem_pitch: [u8; $mem_pitch],
            /// `maxThreadsPerBlock`.
            pub max_threads_per_block: c_int,
            limits: [u8; $limits],
            /// `multiProcessorCount`.
            pub multi_processor_count: c_int,
            caches: [u8; $caches],
            /// `canMapHostMemory`.
            pub can_map_host_memory: c_int,
            textures: [u8; $textures],
            /// `gcnArchName`.
            pub gcn_arch_name: [u8; 256],
            tail: [u8; $tail],
        }
    };
}

device_properties! {
    /// `hipDeviceProp_t` as the symbol `hipGetDeviceProperties` fills it, on ROCm 6 and 7 too.
    DevicePropertiesR0000, gaps [0, 0, 52, 48, 4, 140]
}
device_properties! {
    /// `hipDeviceProp_t` as `hipGetDevicePropertiesR0600` fills it.
    DevicePropertiesR0600, gaps [32, 8, 64, 8, 756, 56]
}

/// `hipLaunchParams`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LaunchParams {
    /// A host stub registered by the compiler. HIP refuses a module's function here.
    pub func: *mut c_void,
    /// Blocks on each axis.
    pub grid_dim: [u32; 3],
    /// Threads of a block on each axis.
    pub block_dim: [u32; 3],
    /// One pointer for each argument.
    pub args: *mut *mut c_void,
    /// Bytes of dynamic shared memory.
    pub shared_mem: usize,
    /// The stream.
    pub stream: *mut c_void,
}

/// `HIP_LAUNCH_PARAM_BUFFER_POINTER`.
pub const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
/// `HIP_LAUNCH_PARAM_BUFFER_SIZE`.
pub const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;
/// `HIP_LAUNCH_PARAM_END`.
pub const LAUNCH_PARAM_END: usize = 3;
/// `hipDeviceAttributeHostNativeAtomicSupported`.
pub const ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED: c_uint = 15;
/// `hipDeviceAttributeImageSupport`.
pub const ATTRIBUTE_IMAGE_SUPPORT: c_uint = 10_014;
