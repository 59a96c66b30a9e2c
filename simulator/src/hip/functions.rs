//! The one list of the simulator's C functions.

/// Passes every C function to the macro `$with`, in two lists.
///
/// Those in `hip` return a `hipError_t` and run with the runtime locked. Each ends with its
/// implementation and, where that matters to `redwaveSimFailCall`, its effect.
#[doc(hidden)]
#[macro_export]
macro_rules! c_functions {
    ($with:ident) => {
        $with! {
            hip {
                hipInit(flags: u32) = device::init;
                hipSetDevice(ordinal: i32) = device::set;
                hipGetDevice(out: Out<i32>) = device::get;
                hipDeviceGet(out: Out<i32>, ordinal: i32) = device::from_ordinal;
                hipDeviceSynchronize() = device::synchronize;
                hipDeviceReset() = device::reset;
                hipDeviceCanAccessPeer(out: Out<i32>, ordinal: i32, peer: i32) = device::can_access_peer;
                hipDeviceEnablePeerAccess(peer: i32, flags: u32) = device::enable_peer_access;
                hipDeviceDisablePeerAccess(peer: i32) = device::disable_peer_access;
                hipDeviceGetLimit(out: Out<usize>, limit: u32) = device::get_limit;
                hipDeviceSetLimit(limit: u32, value: usize) = device::set_limit;
                hipGetDeviceProperties(out: Out<[u8; 792]>, ordinal: i32) = properties::r0000;
                hipGetDevicePropertiesR0000(out: Out<[u8; 792]>, ordinal: i32) = properties::r0000;
                hipGetDevicePropertiesR0600(out: Out<[u8; 1472]>, ordinal: i32) = properties::r0600;
                hipDeviceGetAttribute(out: Out<i32>, attribute: u32, ordinal: i32) = properties::attribute;
                hipDeviceGetName(out: Pointer, len: i32, ordinal: i32) = properties::name;
                hipDeviceTotalMem(out: Out<u64>, ordinal: i32) = memory::total;

                hipMemGetInfo(free: Out<u64>, total: Out<u64>) = memory::info;
                hipMalloc(out: Out<u64>, len: u64) = memory::malloc, Allocates;
                hipMallocPitch(out: Out<u64>, pitch: Out<u64>, width: u64, rows: u64) = memory::malloc_pitch, Allocates;
                hipMallocAsync(out: Out<u64>, len: u64, stream: Handle) = memory::malloc_async, Allocates;
                hipHostMalloc(out: Out<u64>, len: u64, flags: u32) = memory::host_malloc, Allocates;
                hipHostAlloc(out: Out<u64>, len: u64, flags: u32) = memory::host_malloc, Allocates;
                hipMallocHost(out: Out<u64>, len: u64) = memory::malloc_host, Allocates;
                hipFree(base: Pointer) = memory::free, Releases;
                hipHostFree(base: Pointer) = memory::free, Releases;
                hipFreeHost(base: Pointer) = memory::free, Releases;
                hipFreeAsync(base: Pointer, stream: Handle) = memory::free_async, Releases;
                hipHostRegister(base: Pointer, len: u64, flags: u32) = memory::register, Allocates;
                hipHostUnregister(base: Pointer) = memory::unregister, Releases;
                hipHostGetDevicePointer(out: Out<u64>, host: Pointer, flags: u32) = memory::device_pointer;
                hipMemGetAddressRange(base: Out<u64>, len: Out<u64>, address: Pointer) = memory::address_range;
                hipDeviceGetDefaultMemPool(out: Out<Handle>, ordinal: i32) = memory::default_pool;
                hipMemPoolSetAttribute(pool: Handle, attribute: u32, value: Pointer) = memory::set_pool_attribute;

                hipMemcpy(to: Pointer, from: Pointer, len: u64, kind: u32) = copy::linear;
                hipMemcpyAsync(to: Pointer, from: Pointer, len: u64, kind: u32, stream: Handle) = copy::linear_async;
                hipMemcpyWithStream(to: Pointer, from: Pointer, len: u64, kind: u32, stream: Handle) = copy::with_stream;
                hipMemcpyHtoD(to: Pointer, from: Pointer, len: u64) = copy::directed::<1>;
                hipMemcpyDtoH(to: Pointer, from: Pointer, len: u64) = copy::directed::<2>;
                hipMemcpyDtoD(to: Pointer, from: Pointer, len: u64) = copy::directed::<3>;
                hipMemcpyHtoDAsync(to: Pointer, from: Pointer, len: u64, stream: Handle) = copy::directed_async::<1>;
                hipMemcpyDtoHAsync(to: Pointer, from: Pointer, len: u64, stream: Handle) = copy::directed_async::<2>;
                hipMemcpyDtoDAsync(to: Pointer, from: Pointer, len: u64, stream: Handle) = copy::directed_async::<3>;
                hipMemcpyPeer(to: Pointer, to_device: i32, from: Pointer, from_device: i32, len: u64) = copy::peer;
                hipMemcpyPeerAsync(to: Pointer, to_device: i32, from: Pointer, from_device: i32, len: u64,
                    stream: Handle) = copy::peer_async;
                hipMemcpy2D(to: Pointer, to_pitch: u64, from: Pointer, from_pitch: u64, width: u64, rows: u64,
                    kind: u32) = copy::pitched;
                hipMemcpy2DAsync(to: Pointer, to_pitch: u64, from: Pointer, from_pitch: u64, width: u64, rows: u64,
                    kind: u32, stream: Handle) = copy::pitched_async;

                hipMemset(to: Pointer, value: i32, len: u64) = fill::bytes;
                hipMemsetAsync(to: Pointer, value: i32, len: u64, stream: Handle) = fill::bytes_async;
                hipMemsetD8(to: Pointer, value: u8, count: u64) = fill::elements;
                hipMemsetD16(to: Pointer, value: u16, count: u64) = fill::elements;
                hipMemsetD32(to: Pointer, value: i32, count: u64) = fill::elements;
                hipMemsetD8Async(to: Pointer, value: u8, count: u64, stream: Handle) = fill::elements_async;
                hipMemsetD16Async(to: Pointer, value: u16, count: u64, stream: Handle) = fill::elements_async;
                hipMemsetD32Async(to: Pointer, value: i32, count: u64, stream: Handle) = fill::elements_async;
                hipMemset2D(to: Pointer, pitch: u64, value: i32, width: u64, rows: u64) = fill::pitched;
                hipMemset2DAsync(to: Pointer, pitch: u64, value: i32, width: u64, rows: u64, stream: Handle)
                    = fill::pitched_async;

                hipStreamCreate(out: Out<Handle>) = stream::create, Allocates;
                hipStreamCreateWithFlags(out: Out<Handle>, flags: u32) = stream::create_with_flags, Allocates;
                hipStreamCreateWithPriority(out: Out<Handle>, flags: u32, priority: i32)
                    = stream::create_with_priority, Allocates;
                hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) = stream::priority_range;
                hipStreamGetFlags(stream: Handle, out: Out<u32>) = stream::flags;
                hipStreamGetPriority(stream: Handle, out: Out<i32>) = stream::priority;
                hipStreamGetDevice(stream: Handle, out: Out<i32>) = stream::device;
                hipStreamDestroy(stream: Handle) = stream::destroy, Releases;
                hipStreamSynchronize(stream: Handle) = stream::synchronize;
                hipStreamQuery(stream: Handle) = stream::query;
                hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32) = stream::wait_event;
                hipLaunchHostFunc(stream: Handle, function: HostFn, data: Pointer) = stream::launch_host_function;
                hipStreamAddCallback(stream: Handle, callback: Callback, data: Pointer, flags: u32) = stream::add_callback;

                hipEventCreate(out: Out<Handle>) = event::create, Allocates;
                hipEventCreateWithFlags(out: Out<Handle>, flags: u32) = event::create_with_flags, Allocates;
                hipEventDestroy(event: Handle) = event::destroy, Releases;
                hipEventRecord(event: Handle, stream: Handle) = event::record;
                hipEventSynchronize(event: Handle) = event::synchronize;
                hipEventQuery(event: Handle) = event::query;
                hipEventElapsedTime(out: Out<f32>, start: Handle, stop: Handle) = event::elapsed_time;

                hipStreamBeginCapture(stream: Handle, mode: u32) = graph::begin_capture;
                hipStreamEndCapture(stream: Handle, out: Out<Handle>) = graph::end_capture;
                hipStreamIsCapturing(stream: Handle, out: Out<u32>) = graph::is_capturing;
                hipThreadExchangeStreamCaptureMode(mode: Out<u32>) = graph::exchange_mode;
                hipGraphInstantiate(out: Out<Handle>, graph: Handle, error_node: Out<Handle>, log: Out<u8>,
                    log_len: usize) = graph::instantiate, Allocates;
                hipGraphInstantiateWithFlags(out: Out<Handle>, graph: Handle, flags: u64)
                    = graph::instantiate_with_flags, Allocates;
                hipGraphLaunch(executable: Handle, stream: Handle) = graph::launch;
                hipGraphExecDestroy(executable: Handle) = graph::destroy_executable, Releases;
                hipGraphDestroy(graph: Handle) = graph::destroy, Releases;

                hipModuleLoad(out: Out<Handle>, path: Text) = module::load, Allocates;
                hipModuleLoadData(out: Out<Handle>, image: Pointer) = module::load_data, Allocates;
                hipModuleLoadDataEx(out: Out<Handle>, image: Pointer, count: u32, options: Pointer, values: Pointer)
                    = module::load_data_with_options, Allocates;
                hipModuleUnload(module: Handle) = module::unload, Releases;
                hipModuleGetFunction(out: Out<Handle>, module: Handle, name: Text) = module::function;
                hipModuleGetGlobal(address: Out<u64>, len: Out<u64>, module: Handle, name: Text) = module::global;
                hipFuncGetAttribute(out: Out<i32>, attribute: u32, function: Handle) = module::function_attribute;
                hipModuleLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32,
                    block_y: u32, block_z: u32, shared_bytes: u32, stream: Handle, parameters: In<In<u8>>,
                    extra: In<usize>) = launch::kernel;
                hipExtLaunchMultiKernelMultiDevice(list: In<LaunchParams>, count: i32, flags: u32) = launch::multi_device;
            }
            plain {
                hipGetDeviceCount(out: Out<i32>) -> u32 = status::device_count;
                hipRuntimeGetVersion(out: Out<i32>) -> u32 = status::version;
                hipDriverGetVersion(out: Out<i32>) -> u32 = status::version;
                hipGetLastError() -> u32 = status::take_last_error;
                hipPeekAtLastError() -> u32 = status::last_error;
                hipGetErrorName(code: u32) -> *const c_char = status::error_name;
                hipGetErrorString(code: u32) -> *const c_char = status::error_string;
                redwaveSimLastFinding() -> *const c_char = control::last_finding;
                redwaveSimLiveHandles() -> u64 = control::live_handles;
                redwaveSimFailCall(nth: u64) -> u64 = control::fail_call;
                redwaveSimLoseDevice(ordinal: i32) -> u32 = control::lose_device;
                redwaveSimCounters() -> *const c_char = control::counters;
            }
        }
    };
}
