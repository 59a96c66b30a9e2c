//! Capture and graphs.

use crate::support::*;

cases![
    beginning_and_ending,
    a_graph_replays_forks_and_joins[CHECK = "all"],
    a_fork_must_be_joined,
    a_missing_edge_is_a_race[CHECK = "all"],
    allocation_depends_on_the_modes,
    blocking_calls_ruin_any_capture,
    an_invalidated_stream_stays_so,
    events_across_the_boundary,
    graph_handles,
];

fn capturing(mode: u32) -> Ptr {
    let stream = blocking_stream();
    ok!(hipStreamBeginCapture(stream, mode));
    stream
}

fn status(stream: Ptr) -> u32 {
    made(|out| hipStreamIsCapturing(stream, out))
}

fn order(earlier: Ptr, later: Ptr) {
    let event = event();
    ok!(
        hipEventRecord(event, earlier),
        hipStreamWaitEvent(later, event, 0),
        hipEventDestroy(event)
    );
}

fn finish(stream: Ptr) -> Ptr {
    let graph = made(|out| hipStreamEndCapture(stream, out));
    let executable = made(|out| hipGraphInstantiate(out, graph, 0, 0, 0));
    ok!(hipGraphDestroy(graph));
    executable
}

fn beginning_and_ending() -> Result {
    let (strict, relaxed, idle) = (capturing(GLOBAL), capturing(RELAXED), stream());
    expect! {
        hipStreamBeginCapture(0, GLOBAL) => 900,
        hipStreamBeginCapture(idle, 3) => 1,
        hipStreamBeginCapture(strict, GLOBAL) => 401,
        (status(strict), status(idle)) => (1, 0),
        hipStreamEndCapture(strict, null_mut()) => 1,
        hipStreamEndCapture(idle, &mut 0) => 401,
        on_another_thread(|| [strict, relaxed].map(|stream| hipStreamEndCapture(stream, &mut 0))) => [908, 0],
        (hipStreamEndCapture(strict, &mut 0), status(strict)) => (0, 0),
    }
    Ok(())
}

fn a_graph_replays_forks_and_joins() -> Result {
    let ([input, left, right], output) = ([4; 3].map(malloc), pinned(8));
    let (origin, side, player) = (capturing(GLOBAL), stream(), stream());
    ok!(hipMemcpyAsync(left, input, 4, INFER, origin));
    order(origin, side);
    ok!(
        hipMemcpyAsync(right, left, 4, INFER, side),
        hipMemcpyAsync(output, left, 4, INFER, origin)
    );
    expect!(status(side) => 1, hipStreamEndCapture(side, &mut 0) => 903);
    order(side, origin);
    ok!(hipMemcpyAsync(output + 4, right, 4, INFER, origin));
    let executable = finish(origin);
    expect!(status(side) => 0, hipDeviceSynchronize() => 0, peek(output) => POISON);
    for value in 1..4 {
        fill(input, value, player);
        ok!(
            hipGraphLaunch(executable, player),
            hipGraphLaunch(executable, player),
            hipStreamSynchronize(player)
        );
        expect!((peek(output), peek(output + 4)) => (value, value));
    }
    Ok(())
}

fn a_fork_must_be_joined() -> Result {
    let (word, origin, side) = (malloc(4), capturing(GLOBAL), stream());
    order(origin, side);
    order(side, origin);
    fill(word, 1, side);
    expect!(hipStreamEndCapture(origin, &mut 0) => 904);
    Ok(())
}

fn a_missing_edge_is_a_race() -> Result {
    let (word, origin, side) = (malloc(4), capturing(GLOBAL), stream());
    order(origin, side);
    fill(word, 1, origin);
    fill(word, 2, side);
    order(side, origin);
    expect!(hipGraphLaunch(finish(origin), origin) => 0, hipStreamSynchronize(origin) => 719);
    assert_finding(&["unordered", "a branch of a graph"]);
    Ok(())
}

fn allocation_depends_on_the_modes() -> Result {
    // The capture's mode, the calling thread's, whether it began the capture, and the answer.
    for (mode, thread_mode, same_thread, answer) in [
        (GLOBAL, GLOBAL, false, 900),
        (GLOBAL, THREAD_LOCAL, false, 0),
        (GLOBAL, THREAD_LOCAL, true, 900),
        (GLOBAL, RELAXED, true, 0),
        (THREAD_LOCAL, GLOBAL, false, 0),
        (THREAD_LOCAL, GLOBAL, true, 900),
        (RELAXED, GLOBAL, true, 0),
    ] {
        let (word, idle, stream) = (malloc(4), stream(), capturing(mode));
        let calls = || {
            let mut mode = thread_mode;
            ok!(hipThreadExchangeStreamCaptureMode(&mut mode));
            let answers = [
                hipFree(word),
                hipMalloc(&mut 0, 4),
                hipStreamSynchronize(idle),
            ];
            expect!((hipThreadExchangeStreamCaptureMode(&mut mode), mode) => (0, thread_mode));
            answers
        };
        expect! {
            if same_thread { calls() } else { on_another_thread(calls) } => [answer; 3],
            hipStreamEndCapture(stream, &mut 0) => if answer == 0 { 0 } else { 901 },
        }
    }
    Ok(())
}

fn blocking_calls_ruin_any_capture() -> Result {
    let word = malloc(4);
    let calls: [(&dyn Fn(Ptr) -> u32, u32); 9] = [
        (
            &|_| on_another_thread(|| hipMemcpy(word, word, 4, INFER)),
            906,
        ),
        (&|_| hipMemcpy2D(word, 4, word, 4, 4, 1, INFER), 906),
        (&|_| on_device(1, || hipMemset(word, 0, 4)), 906),
        (&|_| hipMemcpyPeer(word, 0, word, 0, 4), 906),
        (&|_| hipMemsetAsync(word, 0, 4, 0), 906),
        (&|_| hipDeviceSynchronize(), 900),
        (
            &|stream| hipMemcpyWithStream(word, word, 4, INFER, stream),
            900,
        ),
        (&hipStreamSynchronize, 900),
        (&hipStreamQuery, 900),
    ];
    for (call, answer) in calls {
        let stream = capturing(RELAXED);
        expect!((call(stream), status(stream), hipStreamEndCapture(stream, &mut 0)) => (answer, 2, 901));
    }
    Ok(())
}

fn an_invalidated_stream_stays_so() -> Result {
    let (word, stream) = (malloc(4), capturing(GLOBAL));
    expect! {
        hipFree(word) => 900,
        hipMemsetAsync(word, 0, 4, stream) => 901,
        hipStreamEndCapture(stream, &mut 0) => 901,
        (status(stream), hipMemsetAsync(word, 0, 4, stream)) => (2, 901),
        hipStreamDestroy(capturing(GLOBAL)) => 0,
        hipFree(word) => 0,
    }
    Ok(())
}

fn events_across_the_boundary() -> Result {
    let (origin, other, before, inside) = (stream(), stream(), event(), event());
    ok!(
        hipEventRecord(before, origin),
        hipStreamBeginCapture(origin, RELAXED),
        hipEventRecord(inside, origin)
    );
    expect! {
        hipStreamWaitEvent(other, before, 0) => 905,
        hipEventSynchronize(inside) => 907,
        hipStreamWaitEvent(capturing(RELAXED), inside, 0) => 902,
        hipStreamEndCapture(origin, &mut 0) => 901,
    }
    Ok(())
}

fn graph_handles() -> Result {
    let (word, stream) = (malloc(4), capturing(GLOBAL));
    fill(word, 1, stream);
    let graph = made(|out| hipStreamEndCapture(stream, out));
    let executable = made(|out| hipGraphInstantiate(out, graph, 0, 0, 0));
    expect! {
        hipGraphInstantiate(null_mut(), graph, 0, 0, 0) => 1,
        hipGraphInstantiate(&mut 0, 0, 0, 0, 0) => 1,
        (hipGraphLaunch(0, stream), hipGraphExecDestroy(0), hipGraphDestroy(0)) => (1, 1, 1),
        (hipGraphDestroy(graph), hipGraphDestroy(graph)) => (0, 401),
        (hipFree(word), hipGraphLaunch(executable, stream), hipStreamSynchronize(stream)) => (0, 0, 700),
        (hipGraphExecDestroy(executable), hipGraphLaunch(executable, stream)) => (0, 1),
    }
    Ok(())
}
