//! Answers recorded from libamdhip64 6.3.3 over two emulated gfx1100 devices.

use crate::support::*;

cases![
    allocation,
    copies_and_fills,
    peer_copies,
    modules,
    host_malloc_in_a_capture
];

fn allocation() -> Result {
    let pitches =
        [1, 250, 256, 257].map(|width| made(|pitch| hipMallocPitch(&mut 0, pitch, width, 4)));
    expect! {
        hipMalloc(null_mut(), 16) => 1,
        pitches => [256, 256, 256, 512],
        hipHostMalloc(&mut 0, 16, 0x4000_0000 | 0x8000_0000) => 1,
        hipHostMalloc(&mut 0, 16, 4 | 2) => 0,
        hipHostGetDevicePointer(null_mut(), pinned(16), 0) => 1,
    }
    Ok(())
}

fn copies_and_fills() -> Result {
    let (mut from, mut to, stream) = (5_u32, 0_u32, blocking_stream());
    let plane = made(|out| hipMallocPitch(out, &mut 0, 256, 4));
    expect! {
        hipMemcpyWithStream(at(&mut to), at(&mut from), 4, HOST_TO_HOST, stream) => 0,
        to => 5,
        hipMemcpyWithStream(0, at(&mut from), 4, TO_DEVICE, stream) => 1,
        hipMemset2DAsync(plane, 256, 1, 256, 5, stream) => 1,
        hipMemset2DAsync(plane, 256, 1, 0, 4, stream) => 0,
    }
    Ok(())
}

fn peer_copies() -> Result {
    let (from, to) = (malloc(40), on_device(1, || malloc(40)));
    expect! {
        hipMemcpyPeer(0, 1, from, 0, 40) => 1,
        hipMemcpyPeer(to, 1, 0, 0, 40) => 1,
        hipMemcpyPeer(to, 1, from, 0, 0) => 0,
        hipMemcpyPeer(to, 1, from, 0, 41) => 1,
        hipMemcpyPeer(to, 99, from, 0, 40) => 101,
        hipMemcpyPeer(to, 1, from, 99, 40) => 101,
    }
    Ok(())
}

fn modules() -> Result {
    let (module, foreign) = (module()?, compile("kernels.hip", "gfx906")?);
    let nothing = function(module, c"nothing");
    let ones = 1 << 32 | 1;
    let entry = [nothing, ones, ones, ones, 0, 0, blocking_stream()];
    expect! {
        hipModuleLoadData(&mut 0, foreign.as_ptr()) => 209,
        hipModuleGetFunction(&mut 0, module, c"absent".as_ptr()) => 500,
        launch(nothing, 2048, 0, &[]) => 1,
        hipExtLaunchMultiKernelMultiDevice(&entry, 1, 0) => 13,
    }
    Ok(())
}

fn host_malloc_in_a_capture() -> Result {
    for (mode, answers) in [
        (GLOBAL, (900, 901)),
        (THREAD_LOCAL, (900, 901)),
        (RELAXED, (0, 0)),
    ] {
        let (stream, mut graph) = (blocking_stream(), 1);
        expect! {
            hipStreamBeginCapture(stream, mode) => 0,
            (hipHostMalloc(&mut 0, 16, 0), hipStreamEndCapture(stream, &mut graph)) => answers,
            graph != 0 => mode == RELAXED,
            hipStreamDestroy(stream) => 0,
        }
    }
    Ok(())
}
