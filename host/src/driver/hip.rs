use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use bytemuck::Zeroable;

use super::error::unless;
use super::sealed::{Previous, Switch};
use super::*;
use crate::raw::hip::{self, DevicePropertiesR0000, DevicePropertiesR0600, Hip};
use crate::raw::{Code, code};

type LastFinding = unsafe extern "C" fn() -> *const c_char;

/// [`Driver`] over ROCm or the simulator.
pub(crate) struct HipDriver {
    pub(crate) table: Hip,
    last_finding: Option<LastFinding>,
}

impl HipDriver {
    pub(crate) fn new(table: Hip) -> Self {
        let last_finding = table
            .library()
            .symbol("redwaveSimLastFinding")
            .map(|address| {
                // SAFETY: this is the type that the simulator gives the symbol.
                unsafe { std::mem::transmute::<*const c_void, LastFinding>(address) }
            });
        Self {
            table,
            last_finding,
        }
    }

    pub(crate) fn is_simulator(&self) -> bool {
        self.last_finding.is_some()
    }

    #[inline]
    fn check(&self, call: &'static str, code: Code) -> Result<()> {
        if code == code::SUCCESS {
            Ok(())
        } else {
            Err(self.failure(call, code))
        }
    }

    #[cold]
    fn failure(&self, call: &'static str, code: Code) -> DriverError {
        let finding = self
            .last_finding
            .filter(|_| code != code::NOT_READY)
            .and_then(|last_finding| {
                // SAFETY: the function returns null or a C string that lasts until this thread's next call.
                let text = unsafe { last_finding().as_ref().map(|text| CStr::from_ptr(text)) }?;
                (!text.is_empty()).then(|| text.to_string_lossy().into_owned())
            });
        DriverError::new(call, code, code::name(code).map(str::to_owned), finding)
    }
}

impl Switch for HipDriver {
    fn enter(&self, device: u32) -> Result<Option<Previous>> {
        let current = self.current_device()?;
        if current == device {
            return Ok(None);
        }
        self.set_device(device)
            .map(|()| Some(Previous(current as usize)))
    }

    fn leave(&self, previous: Previous) -> Result<()> {
        self.set_device(previous.0 as u32)
    }
}

macro_rules! properties_from {
    ($raw:ident) => {
        Properties {
            name: c_text(&$raw.name),
            arch: c_text(&$raw.gcn_arch_name),
            total_memory: $raw.total_global_mem,
            multiprocessors: $raw.multi_processor_count as u32,
            wave_size: $raw.warp_size as u32,
            max_threads_per_block: $raw.max_threads_per_block as u32,
            shared_memory_per_block: $raw.shared_mem_per_block,
            can_map_host_memory: $raw.can_map_host_memory != 0,
        }
    };
}

impl Driver for HipDriver {
    fn version(&self) -> Result<Version> {
        let mut version = 0;
        call!(self.hipRuntimeGetVersion(&mut version))?;
        let version = version as u32;
        Ok(Version {
            major: version / 10_000_000,
            minor: version / 100_000 % 100,
            patch: version % 100_000,
        })
    }

    fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        call!(self.hipGetDeviceCount(&mut count)).map(|()| count as u32)
    }

    fn set_device(&self, device: u32) -> Result<()> {
        call!(self.hipSetDevice(device as c_int))
    }

    fn current_device(&self) -> Result<u32> {
        let mut device = 0;
        call!(self.hipGetDevice(&mut device)).map(|()| device as u32)
    }

    fn properties(&self, device: u32) -> Result<Properties> {
        if self.table.hipGetDevicePropertiesR0600.is_some() {
            let mut raw = DevicePropertiesR0600::zeroed();
            call_optional!(self.hipGetDevicePropertiesR0600(&mut raw, device as c_int))?;
            Ok(properties_from!(raw))
        } else {
            let mut raw = DevicePropertiesR0000::zeroed();
            call!(self.hipGetDeviceProperties(&mut raw, device as c_int))?;
            Ok(properties_from!(raw))
        }
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let mut info = MemoryInfo { free: 0, total: 0 };
        call!(self.hipMemGetInfo(&mut info.free, &mut info.total)).map(|()| info)
    }

    fn synchronize_device(&self) -> Result<()> {
        call!(self.hipDeviceSynchronize())
    }

    fn can_access_peer(&self, device: u32, peer: u32) -> Result<bool> {
        let mut can = 0;
        call!(self.hipDeviceCanAccessPeer(&mut can, device as c_int, peer as c_int))
            .map(|()| can != 0)
    }

    fn enable_peer_access(&self, peer: u32) -> Result<()> {
        call!(self.hipDeviceEnablePeerAccess(peer as c_int, 0))
    }

    fn allocate(&self, bytes: usize) -> Result<Address> {
        let mut address = Address::NULL;
        call!(self.hipMalloc(&mut address.0, bytes)).map(|()| address)
    }

    fn allocate_pitched(&self, extent: Extent) -> Result<Rows> {
        let mut rows = Rows {
            address: Address::NULL,
            pitch: extent.width,
        };
        call!(self.hipMallocPitch(
            &mut rows.address.0,
            &mut rows.pitch,
            extent.width,
            extent.height
        ))
        .map(|()| rows)
    }

    unsafe fn free(&self, address: Address) -> Result<()> {
        call!(self.hipFree(address.0))
    }

    fn allocate_pinned(&self, bytes: usize, flags: PinnedFlags) -> Result<Address> {
        let mut host = Address::NULL;
        call!(self.hipHostMalloc(&mut host.0, bytes, flags.bits())).map(|()| host)
    }

    unsafe fn pinned_device_address(&self, host: Address) -> Result<Address> {
        let mut address = Address::NULL;
        call!(self.hipHostGetDevicePointer(&mut address.0, host.0, 0)).map(|()| address)
    }

    unsafe fn free_pinned(&self, host: Address) -> Result<()> {
        call!(self.hipHostFree(host.0))
    }

    unsafe fn allocate_async(&self, bytes: usize, stream: StreamHandle) -> Result<Address> {
        let mut address = Address::NULL;
        call_optional!(self.hipMallocAsync(&mut address.0, bytes, stream.0)).map(|()| address)
    }

    unsafe fn free_async(&self, address: Address, stream: StreamHandle) -> Result<()> {
        call_optional!(self.hipFreeAsync(address.0, stream.0))
    }

    fn set_pool_threshold(&self, device: u32, mut bytes: u64) -> Result<()> {
        let mut pool = null_mut();
        call_optional!(self.hipDeviceGetDefaultMemPool(&mut pool, device as c_int))?;
        call_optional!(self.hipMemPoolSetAttribute(
            pool,
            hip::MEM_POOL_RELEASE_THRESHOLD,
            (&raw mut bytes).cast()
        ))
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize, kind: CopyKind) -> Result<()> {
        call!(self.hipMemcpy(to.0, from.0, bytes, kind as u32))
    }

    unsafe fn copy_async(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyAsync(to.0, from.0, bytes, kind as u32, stream.0))
    }

    unsafe fn copy_with_stream(
        &self,
        to: Address,
        from: Address,
        bytes: usize,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyWithStream(to.0, from.0, bytes, kind as u32, stream.0))
    }

    unsafe fn copy_peer(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
    ) -> Result<()> {
        call!(self.hipMemcpyPeer(to.0.0, to.1 as c_int, from.0.0, from.1 as c_int, bytes))
    }

    unsafe fn copy_peer_async(
        &self,
        to: (Address, u32),
        from: (Address, u32),
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemcpyPeerAsync(
            to.0.0,
            to.1 as c_int,
            from.0.0,
            from.1 as c_int,
            bytes,
            stream.0
        ))
    }

    unsafe fn copy_2d(&self, to: Rows, from: Rows, extent: Extent, kind: CopyKind) -> Result<()> {
        let Extent { width, height } = extent;
        call!(self.hipMemcpy2D(
            to.address.0,
            to.pitch,
            from.address.0,
            from.pitch,
            width,
            height,
            kind as u32
        ))
    }

    unsafe fn copy_2d_async(
        &self,
        to: Rows,
        from: Rows,
        extent: Extent,
        kind: CopyKind,
        stream: StreamHandle,
    ) -> Result<()> {
        let Extent { width, height } = extent;
        call!(self.hipMemcpy2DAsync(
            to.address.0,
            to.pitch,
            from.address.0,
            from.pitch,
            width,
            height,
            kind as u32,
            stream.0
        ))
    }

    unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        call!(self.hipMemset(to.0, byte.into(), bytes))
    }

    unsafe fn fill_async(
        &self,
        to: Address,
        byte: u8,
        bytes: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemsetAsync(to.0, byte.into(), bytes, stream.0))
    }

    unsafe fn fill_words_async(
        &self,
        to: Address,
        word: u32,
        words: usize,
        stream: StreamHandle,
    ) -> Result<()> {
        call_optional!(self.hipMemsetD32Async(to.0, word as c_int, words, stream.0))
    }

    unsafe fn fill_2d_async(
        &self,
        to: Rows,
        byte: u8,
        extent: Extent,
        stream: StreamHandle,
    ) -> Result<()> {
        call!(self.hipMemset2DAsync(
            to.address.0,
            to.pitch,
            byte.into(),
            extent.width,
            extent.height,
            stream.0
        ))
    }

    fn create_stream(&self, flags: StreamFlags) -> Result<StreamHandle> {
        let mut stream = StreamHandle::NULL;
        call!(self.hipStreamCreateWithFlags(&mut stream.0, flags.bits())).map(|()| stream)
    }

    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Result<()> {
        call!(self.hipStreamDestroy(stream.0))
    }

    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Result<()> {
        call!(self.hipStreamSynchronize(stream.0))
    }

    unsafe fn query_stream(&self, stream: StreamHandle) -> Result<bool> {
        unless(code::NOT_READY, call!(self.hipStreamQuery(stream.0)))
    }

    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        call!(self.hipStreamWaitEvent(stream.0, event.0, 0))
    }

    fn create_event(&self, flags: EventFlags) -> Result<EventHandle> {
        let mut event = EventHandle::NULL;
        call!(self.hipEventCreateWithFlags(&mut event.0, flags.bits())).map(|()| event)
    }

    unsafe fn destroy_event(&self, event: EventHandle) -> Result<()> {
        call!(self.hipEventDestroy(event.0))
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Result<()> {
        call!(self.hipEventRecord(event.0, stream.0))
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Result<()> {
        call!(self.hipEventSynchronize(event.0))
    }

    unsafe fn query_event(&self, event: EventHandle) -> Result<bool> {
        unless(code::NOT_READY, call!(self.hipEventQuery(event.0)))
    }

    unsafe fn elapsed_ms(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        let mut elapsed = 0.0;
        call!(self.hipEventElapsedTime(&mut elapsed, start.0, end.0)).map(|()| elapsed)
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<ModuleHandle> {
        let mut module = ModuleHandle::NULL;
        call!(self.hipModuleLoadData(&mut module.0, image.as_ptr().cast())).map(|()| module)
    }

    unsafe fn unload_module(&self, module: ModuleHandle) -> Result<()> {
        call!(self.hipModuleUnload(module.0))
    }

    unsafe fn function(&self, module: ModuleHandle, name: &CStr) -> Result<FunctionHandle> {
        let mut function = FunctionHandle::NULL;
        call!(self.hipModuleGetFunction(&mut function.0, module.0, name.as_ptr()))
            .map(|()| function)
    }

    unsafe fn prepare_function(&self, _: FunctionHandle, _: usize) -> Result<Option<(u32, u32)>> {
        Ok(None)
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Result<(Address, usize)> {
        let (mut address, mut bytes) = (Address::NULL, 0);
        call!(self.hipModuleGetGlobal(&mut address.0, &mut bytes, module.0, name.as_ptr()))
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
            without_provenance_mut(hip::LAUNCH_PARAM_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(hip::LAUNCH_PARAM_BUFFER_SIZE),
            (&raw mut size).cast(),
            without_provenance_mut(hip::LAUNCH_PARAM_END),
        ];
        call!(self.hipModuleLaunchKernel(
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
            extra.as_mut_ptr(),
        ))
    }

    unsafe fn begin_capture(&self, stream: StreamHandle, mode: CaptureMode) -> Result<()> {
        call_optional!(self.hipStreamBeginCapture(stream.0, mode as u32))
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Result<GraphHandle> {
        let mut graph = GraphHandle::NULL;
        call_optional!(self.hipStreamEndCapture(stream.0, &mut graph.0)).map(|()| graph)
    }

    unsafe fn instantiate_graph(&self, graph: GraphHandle) -> Result<GraphExecHandle> {
        let mut exec = GraphExecHandle::NULL;
        call_optional!(self.hipGraphInstantiate(&mut exec.0, graph.0, null_mut(), null_mut(), 0))
            .map(|()| exec)
    }

    unsafe fn launch_graph(&self, graph: GraphExecHandle, stream: StreamHandle) -> Result<()> {
        call_optional!(self.hipGraphLaunch(graph.0, stream.0))
    }

    unsafe fn destroy_graph_exec(&self, graph: GraphExecHandle) -> Result<()> {
        call_optional!(self.hipGraphExecDestroy(graph.0))
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Result<()> {
        call_optional!(self.hipGraphDestroy(graph.0))
    }
}
