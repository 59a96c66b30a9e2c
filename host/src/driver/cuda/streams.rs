use super::CudaDriver;
use crate::driver::error::unless;
use crate::driver::*;
use crate::raw::code;

/// The flags that CUDA shares with HIP.
const EVENT_FLAGS: u32 = 0b11;

impl Streams for CudaDriver {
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
