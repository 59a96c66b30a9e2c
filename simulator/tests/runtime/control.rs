//! The simulator's own functions.

use crate::support::*;

cases![
    live_handles_count_what_the_program_holds,
    one_call_fails_on_request,
    a_lost_device
];

fn live_handles_count_what_the_program_holds() -> Result {
    let (module, stream) = (module()?, stream());
    ok!(hipStreamBeginCapture(stream, GLOBAL));
    let graph = made(|out| hipStreamEndCapture(stream, out));
    type Release = fn(Ptr) -> u32;
    let held: [(Release, Ptr); 7] = [
        (
            hipGraphExecDestroy,
            made(|out| hipGraphInstantiate(out, graph, 0, 0, 0)),
        ),
        (hipGraphDestroy, graph),
        (hipStreamDestroy, stream),
        (hipModuleUnload, module),
        (hipEventDestroy, event()),
        (hipFree, malloc(4)),
        (hipHostFree, pinned(4)),
    ];
    for (left, (release, handle)) in (0..7).rev().zip(held) {
        // Even a release that is made to fail lets go.
        redwaveSimFailCall(1);
        expect!(release(handle) => 999, redwaveSimLiveHandles() => left);
    }
    Ok(())
}

fn one_call_fails_on_request() -> Result {
    let word = pinned(4);
    expect! {
        redwaveSimFailCall(2) => 1,
        [(); 3].map(|()| hipMalloc(&mut 0, 4)) => [0, 2, 0],
        redwaveSimLiveHandles() => 3,
        redwaveSimFailCall(1) => 3,
        (hipMemset(word, 0, 4), peek(word)) => (999, POISON),
        (redwaveSimFailCall(1), redwaveSimFailCall(0)) => (1, 0),
        hipMemset(word, 0, 4) => 0,
    }
    assert_finding(&["redwaveSimFailCall"]);
    Ok(())
}

fn a_lost_device() -> Result {
    let (word, stream, event) = (malloc(4), stream(), event());
    let gate = gate(stream);
    fill(word, 1, stream);
    expect!(redwaveSimLoseDevice(2) => 101, redwaveSimLoseDevice(0) => 0);
    drop(gate);
    expect! {
        (hipStreamSynchronize(stream), peek(word)) => (719, POISON),
        [hipMalloc(&mut 0, 4), hipMemset(word, 0, 4), hipEventRecord(event, 0), hipDeviceSynchronize()] => [719; 4],
        on_device(1, || (hipFree(malloc(4)), hipMemset(word, 0, 4))) => (0, 719),
        [hipFree(word), hipStreamDestroy(stream), hipEventDestroy(event)] => [719; 3],
        redwaveSimLiveHandles() => 0,
    }
    // A finding would tell the host crate that the device goes on working.
    assert_eq!(finding(), "");
    Ok(())
}
