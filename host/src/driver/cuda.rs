use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance_mut, without_provenance_mut};
use std::sync::OnceLock;

use super::error::unless;
use super::sealed::{Previous, Switch};
use super::*;
use crate::raw::cuda::{Cuda, Memcpy2d, Memcpy2dSide};
use crate::raw::{Code, code};

// CUdevice_attribute.
const MAX_THREADS_PER_BLOCK: c_uint = 1;
const WARP_SIZE: c_uint = 10;
const MULTIPROCESSOR_COUNT: c_uint = 16;
const CAN_MAP_HOST_MEMORY: c_uint = 19;
const COMPUTE_CAPABILITY_MAJOR: c_uint = 75;
const COMPUTE_CAPABILITY_MINOR: c_uint = 76;
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_uint = 97;

// CUfunction_attribute.
const FUNCTION_MAX_THREADS: c_uint = 0;
const FUNCTION_STATIC_SHARED: c_uint = 1;
const FUNCTION_MAX_DYNAMIC_SHARED: c_uint = 8;

// CUjit_option.
const JIT_ERROR_LOG: c_uint = 5;
const JIT_ERROR_LOG_SIZE: c_uint = 6;

// CUmemorytype.
const HOST: c_uint = 1;
const DEVICE: c_uint = 2;
const UNIFIED: c_uint = 4;

const POOL_RELEASE_THRESHOLD: c_uint = 4;
const LAUNCH_BUFFER_POINTER: usize = 1;
const LAUNCH_BUFFER_SIZE: usize = 2;
/// The flags that CUDA shares with HIP.
const PINNED_FLAGS: u32 = 0b111;
const EVENT_FLAGS: u32 = 0b11;

/// [`Driver`] over the CUDA driver. "The current device" is its primary context, which CUDA's libraries use too.
pub(crate) struct CudaDriver {
    pub(crate) table: Cuda,
    /// Retained on first use, for ever.
    contexts: Box<[OnceLock<Address>]>,
}

impl CudaDriver {
    pub(crate) fn new(table: Cuda) -> Self {
        Self {
            table,
            contexts: Box::default(),
        }
    }

    /// Initialises CUDA and counts the devices.
    pub(crate) fn start(&mut self) -> Result<u32> {
        call!(self.cuInit(0))?;
        let count = self.device_count()?;
        self.contexts = (0..count).map(|_| OnceLock::new()).collect();
        Ok(count)
    }

    #[inline]
    fn check(&self, call: &'static str, code: Code) -> Result<()> {
        if code == code::SUCCESS {
            Ok(())
        } else {
            Err(self.failure(call, code, None))
        }
    }

    #[cold]
    fn failure(&self, call: &'static str, code: Code, detail: Option<String>) -> DriverError {
        let mut name = null();
        // SAFETY: the call leaves null or a static C string in `name`.
        let name = unsafe {
            (self.table.cuGetErrorName)(code, &mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        DriverError::new(call, code, name, detail)
    }

    fn device(&self, ordinal: u32) -> Result<c_int> {
        let mut device = 0;
        call!(self.cuDeviceGet(&mut device, ordinal as c_int)).map(|()| device)
    }

    fn context(&self, ordinal: u32) -> Result<*mut c_void> {
        let slot = self.contexts.get(ordinal as usize);
        if let Some(context) = slot.and_then(OnceLock::get) {
            return Ok(context.0);
        }
        let (device, mut context) = (self.device(ordinal)?, Address::NULL);
        call!(self.cuDevicePrimaryCtxRetain(&mut context.0, device))?;
        Ok(slot.map_or(context, |slot| *slot.get_or_init(|| context)).0)
    }

    fn current_context(&self) -> Result<*mut c_void> {
        let mut context = null_mut();
        call!(self.cuCtxGetCurrent(&mut context)).map(|()| context)
    }

    /// This driver, once the thread has a context. As in HIP, a new thread starts on device 0.
    fn ready(&self) -> Result<&Self> {
        if self.current_context()?.is_null() {
            self.set_device(0)?;
        }
        Ok(self)
    }
}

fn copy_2d(to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Memcpy2d {
    let (from_type, to_type) = match kind {
        CopyKind::HostToHost => (HOST, HOST),
        CopyKind::HostToDevice => (HOST, DEVICE),
        CopyKind::DeviceToHost => (DEVICE, HOST),
        CopyKind::DeviceToDevice => (DEVICE, DEVICE),
        CopyKind::Default => (UNIFIED, UNIFIED),
    };
    let side = |Rows { address, pitch }, memory_type| {
        let (host, device) = if memory_type == HOST {
            (address.0, null_mut())
        } else {
            (null_mut(), address.0)
        };
        Memcpy2dSide {
            x: 0,
            y: 0,
            memory_type,
            host,
            device,
            array: null_mut(),
            pitch,
        }
    };
    Memcpy2d {
        from: side(from, from_type),
        to: side(to, to_type),
        width: extent.width,
        height: extent.height,
    }
}

impl Switch for CudaDriver {
    fn enter(&self, device: u32) -> Result<Option<Previous>> {
        let (current, wanted) = (self.current_context()?, self.context(device)?);
        if current == wanted {
            return Ok(None);
        }
        call!(self.cuCtxSetCurrent(wanted))?;
        // A thread that had no context keeps this one, and so switches no more.
        Ok((!current.is_null()).then(|| Previous(current.expose_provenance())))
    }

    fn leave(&self, previous: Previous) -> Result<()> {
        call!(self.cuCtxSetCurrent(with_exposed_provenance_mut(previous.0)))
    }
}

impl Driver for CudaDriver {
    fn version(&self) -> Result<Version> {
        let mut version = 0;
        call!(self.cuDriverGetVersion(&mut version))?;
        let version = version as u32;
        Ok(Version {
            major: version / 1000,
            minor: version % 1000 / 10,
            patch: 0,
        })
    }

    fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        call!(self.cuDeviceGetCount(&mut count)).map(|()| count as u32)
    }

    fn set_device(&self, device: u32) -> Result<()> {
        let context = self.context(device)?;
        call!(self.cuCtxSetCurrent(context))
    }

    fn current_device(&self) -> Result<u32> {
        let cuda = self.ready()?;
        let mut device = 0;
        call!(cuda.cuCtxGetDevice(&mut device)).map(|()| device as u32)
    }

    fn properties(&self, device: u32) -> Result<Properties> {
        let device = self.device(device)?;
        let attribute = |attribute| {
            let mut value = 0;
            call!(self.cuDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
        };
        let (mut name, mut total_memory) = ([0_u8; 256], 0);
        call!(self.cuDeviceGetName(name.as_mut_ptr().cast(), 256, device))?;
        call!(self.cuDeviceTotalMem_v2(&mut total_memory, device))?;
        Ok(Properties {
            name: c_text(&name),
            arch: format!(
                "sm_{}{}",
                attribute(COMPUTE_CAPABILITY_MAJOR)?,
                attribute(COMPUTE_CAPABILITY_MINOR)?
            ),
            total_memory,
            multiprocessors: attribute(MULTIPROCESSOR_COUNT)?,
            wave_size: attribute(WARP_SIZE)?,
            max_threads_per_block: attribute(MAX_THREADS_PER_BLOCK)?,
            shared_memory_per_block: attribute(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
            can_map_host_memory: attribute(CAN_MAP_HOST_MEMORY)? != 0,
        })
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let cuda = self.ready()?;
        let mut info = MemoryInfo { free: 0, total: 0 };
        call!(cuda.cuMemGetInfo_v2(&mut info.free, &mut info.total)).map(|()| info)
    }

    fn synchronize_device(&self) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuCtxSynchronize())
    }

    fn can_access_peer(&self, device: u32, peer: u32) -> Result<bool> {
        let (device, peer, mut can) = (self.device(device)?, self.device(peer)?, 0);
        if device != peer {
            call!(self.cuDeviceCanAccessPeer(&mut can, device, peer))?;
        }
        Ok(can != 0)
    }

    fn enable_peer_access(&self, peer: u32) -> Result<()> {
        let (cuda, peer) = (self.ready()?, self.context(peer)?);
        call!(cuda.cuCtxEnablePeerAccess(peer, 0))
    }

    fn allocate(&self, bytes: usize) -> Result<Address> {
        let cuda = self.ready()?;
        let mut address = Address::NULL;
        call!(cuda.cuMemAlloc_v2(&mut address.0, bytes)).map(|()| address)
    }

    fn allocate_pitched(&self, extent: Extent) -> Result<Rows> {
        let cuda = self.ready()?;
        let mut rows = Rows {
            address: Address::NULL,
            pitch: extent.width,
        };
        call!(cuda.cuMemAllocPitch_v2(
            &mut rows.address.0,
            &mut rows.pitch,
            extent.width,
            extent.height,
            16
        ))
        .map(|()| rows)
    }

    unsafe fn free(&self, address: Address) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemFree_v2(address.0))
    }

    fn allocate_pinned(&self, bytes: usize, flags: PinnedFlags) -> Result<Address> {
        if flags.contains(PinnedFlags::COHERENT | PinnedFlags::NON_COHERENT) {
            let detail = "memory cannot be both coherent and non-coherent".to_owned();
            return Err(self.failure("cuMemHostAlloc", code::INVALID_VALUE, Some(detail)));
        }
        // HIP's pinned memory is always both.
        let flags = (flags | PinnedFlags::PORTABLE | PinnedFlags::MAPPED).bits() & PINNED_FLAGS;
        let cuda = self.ready()?;
        let mut host = Address::NULL;
        call!(cuda.cuMemHostAlloc(&mut host.0, bytes, flags)).map(|()| host)
    }

    unsafe fn pinned_device_address(&self, host: Address) -> Result<Address> {
        let cuda = self.ready()?;
        let mut address = Address::NULL;
        call!(cuda.cuMemHostGetDevicePointer_v2(&mut address.0, host.0, 0)).map(|()| address)
    }

    unsafe fn free_pinned(&self, host: Address) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemFreeHost(host.0))
    }

    unsafe fn allocate_async(&self, bytes: usize, stream: StreamHandle) -> Result<Address> {
        let cuda = self.ready()?;
        let mut address = Address::NULL;
        call_optional!(cuda.cuMemAllocAsync(&mut address.0, bytes, stream.0)).map(|()| address)
    }

    unsafe fn free_async(&self, address: Address, stream: StreamHandle) -> Result<()> {
        let cuda = self.ready()?;
        call_optional!(cuda.cuMemFreeAsync(address.0, stream.0))
    }

    fn set_pool_threshold(&self, device: u32, mut bytes: u64) -> Result<()> {
        let (device, mut pool) = (self.device(device)?, null_mut());
        call_optional!(self.cuDeviceGetDefaultMemPool(&mut pool, device))?;
        call_optional!(self.cuMemPoolSetAttribute(
            pool,
            POOL_RELEASE_THRESHOLD,
            (&raw mut bytes).cast()
        ))
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, _: CopyKind) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy(to.0, from.0, bytes))
    }

    unsafe fn copy_async(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        _: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpyAsync(to.0, from.0, bytes, stream.0))
    }

    unsafe fn copy_with_stream(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        _: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpyAsync(to.0, from.0, bytes, stream.0))?;
        call!(cuda.cuStreamSynchronize(stream.0))
    }

    unsafe fn copy_peer(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
    ) -> Result<()> {
        let (cuda, target, source) = (self.ready()?, self.context(to.1)?, self.context(from.1)?);
        call!(cuda.cuMemcpyPeer(to.0.0, target, from.0.0, source, bytes))
    }

    unsafe fn copy_peer_async(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let (cuda, target, source) = (self.ready()?, self.context(to.1)?, self.context(from.1)?);
        call!(cuda.cuMemcpyPeerAsync(to.0.0, target, from.0.0, source, bytes, stream.0))
    }

    unsafe fn copy_2d(&self, to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy2DUnaligned_v2(&copy_2d(to, from, extent, kind)))
    }

    unsafe fn copy_2d_async(
        &self,
        to: Rows,
        from: Rows,
        extent: Extent,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemcpy2DAsync_v2(&copy_2d(to, from, extent, kind), stream.0))
    }

    unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD8_v2(to.0, byte, bytes))
    }

    unsafe fn fill_async(
        &self,
        to: Address,
        byte: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD8Async(to.0, byte, bytes, stream.0))
    }

    unsafe fn fill_words_async(
        &self,
        to: Address,
        word: u32,
        words: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD32Async(to.0, word, words, stream.0))
    }

    unsafe fn fill_2d_async(
        &self,
        to: Rows,
        byte: u8,
        extent: Extent,
        stream: StreamHandle,
    ) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuMemsetD2D8Async(
            to.address.0,
            to.pitch,
            byte,
            extent.width,
            extent.height,
            stream.0
        ))
    }

    fn create_stream(&self, flags: StreamFlags) -> Result<StreamHandle> {
        let cuda = self.ready()?;
        let mut stream = StreamHandle::NULL;
        call!(cuda.cuStreamCreate(&mut stream.0, flags.bits())).map(|()| stream)
    }

    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Result<()> {
        call!(self.cuStreamDestroy_v2(stream.0))
    }

    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuStreamSynchronize(stream.0))
    }

    unsafe fn query_stream(&self, stream: StreamHandle) -> Result<bool> {
        let cuda = self.ready()?;
        unless(code::NOT_READY, call!(cuda.cuStreamQuery(stream.0)))
    }

    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuStreamWaitEvent(stream.0, event.0, 0))
    }

    fn create_event(&self, flags: EventFlags) -> Result<EventHandle> {
        let cuda = self.ready()?;
        let mut event = EventHandle::NULL;
        call!(cuda.cuEventCreate(&mut event.0, flags.bits() & EVENT_FLAGS)).map(|()| event)
    }

    unsafe fn destroy_event(&self, event: EventHandle) -> Result<()> {
        call!(self.cuEventDestroy_v2(event.0))
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuEventRecord(event.0, stream.0))
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Result<()> {
        call!(self.cuEventSynchronize(event.0))
    }

    unsafe fn query_event(&self, event: EventHandle) -> Result<bool> {
        unless(code::NOT_READY, call!(self.cuEventQuery(event.0)))
    }

    unsafe fn elapsed_ms(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        let mut elapsed = 0.0;
        call!(self.cuEventElapsedTime(&mut elapsed, start.0, end.0)).map(|()| elapsed)
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<ModuleHandle> {
        let cuda = self.ready()?;
        let (mut module, mut log) = (ModuleHandle::NULL, [0_u8; 4096]);
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len())];
        let (image, options, values) = (
            image.as_ptr().cast(),
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        );
        match call!(cuda.cuModuleLoadDataEx(&mut module.0, image, 2, options, values)) {
            Ok(()) => Ok(module),
            Err(error) => Err(self.failure(
                error.call(),
                error.code(),
                Some(c_text(&log)).filter(|log| !log.is_empty()),
            )),
        }
    }

    unsafe fn unload_module(&self, module: ModuleHandle) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuModuleUnload(module.0))
    }

    unsafe fn function(&self, module: ModuleHandle, name: &CStr) -> Result<FunctionHandle> {
        let cuda = self.ready()?;
        let mut function = FunctionHandle::NULL;
        call!(cuda.cuModuleGetFunction(&mut function.0, module.0, name.as_ptr())).map(|()| function)
    }

    unsafe fn prepare_function(
        &self,
        function: FunctionHandle,
        shared_limit: usize,
    ) -> Result<Option<(u32, u32)>> {
        let (mut threads, mut shared) = (0, 0);
        call!(self.cuFuncGetAttribute(&mut threads, FUNCTION_MAX_THREADS, function.0))?;
        call!(self.cuFuncGetAttribute(&mut shared, FUNCTION_STATIC_SHARED, function.0))?;
        let dynamic = shared_limit.saturating_sub(shared as usize) as c_int;
        call!(self.cuFuncSetAttribute(function.0, FUNCTION_MAX_DYNAMIC_SHARED, dynamic))?;
        Ok(Some((threads as u32, shared as u32)))
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Result<(Address, usize)> {
        let cuda = self.ready()?;
        let (mut address, mut bytes) = (Address::NULL, 0);
        call!(cuda.cuModuleGetGlobal_v2(&mut address.0, &mut bytes, module.0, name.as_ptr()))
            .map(|()| (address, bytes))
    }

    unsafe fn launch(
        &self,
        function: FunctionHandle,
        shape: &LaunchShape,
        arguments: &[u8],
        stream: StreamHandle,
    ) -> Result<()> {
        let LaunchShape {
            blocks: [x, y, z],
            threads: [width, height, depth],
            shared_bytes,
        } = *shape;
        let mut size = arguments.len();
        let mut extra = [
            without_provenance_mut(LAUNCH_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(LAUNCH_BUFFER_SIZE),
            (&raw mut size).cast(),
            null_mut(),
        ];
        let extra = if arguments.is_empty() {
            null_mut()
        } else {
            extra.as_mut_ptr()
        };
        call!(self.cuLaunchKernel(
            function.0,
            x,
            y,
            z,
            width,
            height,
            depth,
            shared_bytes,
            stream.0,
            null_mut(),
            extra
        ))
    }

    unsafe fn begin_capture(&self, stream: StreamHandle, mode: CaptureMode) -> Result<()> {
        let cuda = self.ready()?;
        call_optional!(cuda.cuStreamBeginCapture_v2(stream.0, mode as u32))
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Result<GraphHandle> {
        let cuda = self.ready()?;
        let mut graph = GraphHandle::NULL;
        call_optional!(cuda.cuStreamEndCapture(stream.0, &mut graph.0)).map(|()| graph)
    }

    unsafe fn instantiate_graph(&self, graph: GraphHandle) -> Result<GraphExecHandle> {
        let cuda = self.ready()?;
        let mut exec = GraphExecHandle::NULL;
        call_optional!(cuda.cuGraphInstantiateWithFlags(&mut exec.0, graph.0, 0)).map(|()| exec)
    }

    unsafe fn launch_graph(&self, graph: GraphExecHandle, stream: StreamHandle) -> Result<()> {
        let cuda = self.ready()?;
        call_optional!(cuda.cuGraphLaunch(graph.0, stream.0))
    }

    unsafe fn destroy_graph_exec(&self, graph: GraphExecHandle) -> Result<()> {
        call_optional!(self.cuGraphExecDestroy(graph.0))
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Result<()> {
        call_optional!(self.cuGraphDestroy(graph.0))
    }
}
