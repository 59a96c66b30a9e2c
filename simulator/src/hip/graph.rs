//! Stream capture and graphs.

use super::{Handle, Out};
use crate::runtime::{CaptureMode, CaptureState, Code, Locked, Result, thread};

fn capture_mode(mode: u32) -> Result<CaptureMode> {
    let modes = [
        CaptureMode::Global,
        CaptureMode::ThreadLocal,
        CaptureMode::Relaxed,
    ];
    Ok(modes
        .into_iter()
        .find(|known| *known as u32 == mode)
        .ok_or(Code::InvalidValue)?)
}

pub(super) fn begin_capture(runtime: &mut Locked, stream: Handle, mode: u32) -> Result {
    Code::StreamCaptureUnsupported.when(stream.is_null_stream())?;
    let stream = runtime.find_stream(stream)?;
    runtime.begin_capture(stream, capture_mode(mode)?)
}

pub(super) fn end_capture(runtime: &mut Locked, stream: Handle, out: Out<Handle>) -> Result {
    out.set(Handle::NULL)?;
    let stream = runtime.stream_for(stream)?;
    let (graph, handle) = (runtime.end_capture(stream)?, runtime.new_handle());
    runtime.graphs.insert(handle, graph);
    out.set(handle)
}

pub(super) fn is_capturing(runtime: &mut Locked, stream: Handle, out: Out<u32>) -> Result {
    out.require()?;
    let stream = runtime.find_stream(stream)?;
    Code::StreamCaptureImplicit.when(runtime.capture_blocking(stream).is_some())?;
    out.set(match runtime.capture_state(stream) {
        CaptureState::None => 0,
        CaptureState::Active { .. } => 1,
        CaptureState::Invalidated => 2,
    })
}

pub(super) fn exchange_mode(_: &mut Locked, mode: Out<u32>) -> Result {
    let new = capture_mode(mode.as_input().get()?)?;
    mode.set(thread::CAPTURE_MODE.replace(new) as u32)
}

pub(super) fn instantiate(
    runtime: &mut Locked,
    out: Out<Handle>,
    graph: Handle,
    _error_node: Out<Handle>,
    _log: Out<u8>,
    _log_len: usize,
) -> Result {
    instantiate_with_flags(runtime, out, graph, 0)
}

pub(super) fn instantiate_with_flags(
    runtime: &mut Locked,
    out: Out<Handle>,
    graph: Handle,
    flags: u64,
) -> Result {
    // AutoFreeOnLaunch and UseNodePriority, neither of which changes anything here.
    Code::InvalidValue.when(out.is_null() || !matches!(flags, 0 | 1 | 8))?;
    let graph = runtime
        .graphs
        .get(&graph)
        .cloned()
        .ok_or(Code::InvalidValue)?;
    let handle = runtime.new_handle();
    runtime.executables.insert(handle, graph);
    out.set(handle)
}

pub(super) fn launch(runtime: &mut Locked, executable: Handle, stream: Handle) -> Result {
    let graph = runtime
        .executables
        .get(&executable)
        .cloned()
        .ok_or(Code::InvalidValue)?;
    let stream = runtime.find_stream(stream)?;
    runtime.launch_graph(&graph, stream)
}

pub(super) fn destroy_executable(runtime: &mut Locked, executable: Handle) -> Result {
    Code::InvalidValue.when(runtime.executables.remove(&executable).is_none())
}

pub(super) fn destroy(runtime: &mut Locked, graph: Handle) -> Result {
    Code::InvalidValue.when(graph == Handle::NULL)?;
    Code::IllegalState.when(runtime.graphs.remove(&graph).is_none())
}
