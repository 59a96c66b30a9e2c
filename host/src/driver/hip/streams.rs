use std::ptr::null_mut;

use super::HipDriver;
use crate::driver::error::unless;
use crate::driver::*;
use crate::raw::code;

impl Streams for HipDriver {
    fn create_stream(&self, flags: StreamFlags) -> Result<StreamHandle> {
        let mut stream = StreamHandle::NULL;
        call!(self.hipStreamCreateWithFlags(&mut stream.0, named_bits(flags))).map(|()| stream)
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
        call!(self.hipEventCreateWithFlags(&mut event.0, named_bits(flags))).map(|()| event)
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
