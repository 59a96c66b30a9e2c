//! The parts of [`Driver`], by job.

#![allow(
    clippy::missing_safety_doc,
    reason = "`Driver` states the one contract"
)]

use std::ffi::CStr;

use super::*;

/// The calls of a [`Driver`] for devices.
pub trait Devices: sealed::Switch {
    /// `hipRuntimeGetVersion`.
    fn version(&self) -> Result<Version>;
    /// `hipGetDeviceCount`.
    fn device_count(&self) -> Result<u32>;
    /// `hipSetDevice`.
    fn set_device(&self, device: u32) -> Result<()>;
    /// `hipGetDevice`.
    fn current_device(&self) -> Result<u32>;
    /// `hipGetDeviceProperties`, in the newest layout that the library has.
    fn properties(&self, device: u32) -> Result<Properties>;
    /// `hipMemGetInfo`.
    fn memory_info(&self) -> Result<MemoryInfo>;
    /// `hipDeviceSynchronize`.
    fn synchronize_device(&self) -> Result<()>;
    /// `hipDeviceCanAccessPeer`.
    fn can_access_peer(&self, device: u32, peer: u32) -> Result<bool>;
    /// `hipDeviceEnablePeerAccess`.
    fn enable_peer_access(&self, peer: u32) -> Result<()>;
}

/// The calls of a [`Driver`] for allocation, copies and fills.
pub trait Memory: sealed::Switch {
    /// `hipMalloc`.
    fn allocate(&self, bytes: usize) -> Result<Address>;
    /// `hipMallocPitch`.
    fn allocate_pitched(&self, extent: Extent) -> Result<Rows>;
    /// `hipFree`.
    unsafe fn free(&self, address: Address) -> Result<()>;
    /// `hipHostMalloc`.
    fn allocate_pinned(&self, bytes: usize, flags: PinnedFlags) -> Result<Address>;
    /// `hipHostGetDevicePointer`.
    unsafe fn pinned_device_address(&self, host: Address) -> Result<Address>;
    /// `hipHostFree`.
    unsafe fn free_pinned(&self, host: Address) -> Result<()>;
    /// `hipMemcpy`.
    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, kind: CopyKind) -> Result<()>;
    /// `hipMemcpyAsync`.
    unsafe fn copy_async(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemcpyWithStream`.
    unsafe fn copy_with_stream(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemcpyPeer`. Each side is an address and its device.
    unsafe fn copy_peer(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
    ) -> Result<()>;
    /// `hipMemcpyPeerAsync`.
    unsafe fn copy_peer_async(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemcpy2D`.
    unsafe fn copy_2d(&self, to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Result<()>;
    /// `hipMemcpy2DAsync`.
    unsafe fn copy_2d_async(
        &self,
        to: Rows,
        from: Rows,
        extent: Extent,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemset`.
    unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()>;
    /// `hipMemsetAsync`.
    unsafe fn fill_async(
        &self,
        to: Address,
        byte: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemsetD32Async`.
    unsafe fn fill_words_async(
        &self,
        to: Address,
        word: u32,
        words: usize,
        stream: StreamHandle,
    ) -> Result<()>;
    /// `hipMemset2DAsync`.
    unsafe fn fill_2d_async(
        &self,
        to: Rows,
        byte: u8,
        extent: Extent,
        stream: StreamHandle,
    ) -> Result<()>;
}

/// The calls of a [`Driver`] for streams, events and graphs.
pub trait Streams: sealed::Switch {
    /// `hipStreamCreateWithFlags`.
    fn create_stream(&self, flags: StreamFlags) -> Result<StreamHandle>;
    /// `hipStreamDestroy`.
    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Result<()>;
    /// `hipStreamSynchronize`.
    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Result<()>;
    /// `hipStreamQuery`: whether all its work has finished.
    unsafe fn query_stream(&self, stream: StreamHandle) -> Result<bool>;
    /// `hipStreamWaitEvent`.
    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()>;
    /// `hipEventCreateWithFlags`.
    fn create_event(&self, flags: EventFlags) -> Result<EventHandle>;
    /// `hipEventDestroy`.
    unsafe fn destroy_event(&self, event: EventHandle) -> Result<()>;
    /// `hipEventRecord`.
    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Result<()>;
    /// `hipEventSynchronize`.
    unsafe fn synchronize_event(&self, event: EventHandle) -> Result<()>;
    /// `hipEventQuery`: whether it has happened.
    unsafe fn query_event(&self, event: EventHandle) -> Result<bool>;
    /// `hipEventElapsedTime`, in milliseconds.
    unsafe fn elapsed_ms(&self, start: EventHandle, end: EventHandle) -> Result<f32>;
    /// `hipStreamBeginCapture`.
    unsafe fn begin_capture(&self, stream: StreamHandle, mode: CaptureMode) -> Result<()>;
    /// `hipStreamEndCapture`.
    unsafe fn end_capture(&self, stream: StreamHandle) -> Result<GraphHandle>;
    /// `hipGraphInstantiate`.
    unsafe fn instantiate_graph(&self, graph: GraphHandle) -> Result<GraphExecHandle>;
    /// `hipGraphLaunch`.
    unsafe fn launch_graph(&self, graph: GraphExecHandle, stream: StreamHandle) -> Result<()>;
    /// `hipGraphExecDestroy`.
    unsafe fn destroy_graph_exec(&self, graph: GraphExecHandle) -> Result<()>;
    /// `hipGraphDestroy`.
    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Result<()>;
}

/// The calls of a [`Driver`] for modules and launches.
pub trait Modules: sealed::Switch {
    /// `hipModuleLoadData`. The image must be valid and outlive the module. PTX must end with a zero byte.
    unsafe fn load_module(&self, image: &[u8]) -> Result<ModuleHandle>;
    /// `hipModuleUnload`.
    unsafe fn unload_module(&self, module: ModuleHandle) -> Result<()>;
    /// `hipModuleGetFunction`.
    unsafe fn function(&self, module: ModuleHandle, name: &CStr) -> Result<FunctionHandle>;
    /// Lets `function` use all the shared memory that its static part leaves, and gives its limits where the code
    /// object cannot: the most threads in a block, and the bytes of static shared memory. HIP has nothing to do.
    #[doc(hidden)]
    unsafe fn prepare_function(
        &self,
        function: FunctionHandle,
        shared_limit: usize,
    ) -> Result<Option<(u32, u32)>>;
    /// `hipModuleGetGlobal`: the address and the size in bytes.
    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Result<(Address, usize)>;
    /// `hipModuleLaunchKernel`, with the arguments laid out as the kernel reads them.
    unsafe fn launch(
        &self,
        function: FunctionHandle,
        shape: &LaunchShape,
        arguments: &[u8],
        stream: StreamHandle,
    ) -> Result<()>;
}
