//! What the stream and event calls accept.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use crate::support::*;

cases![
    creating_and_destroying_streams,
    creating_and_destroying_events,
    queries_and_elapsed_time,
    events_tell_when_a_card_would_have_reached_them,
    an_event_whose_stream_is_gone,
    callbacks_get_the_status,
    host_functions_may_not_call_hip,
];

fn creating_and_destroying_streams() -> Result {
    let stream = made(|out| hipStreamCreateWithPriority(out, 1, -100));
    expect! {
        made(|out| hipStreamGetFlags(stream, out)) => 1,
        made(|out| hipStreamGetPriority(stream, out)) => -1,
        hipStreamCreateWithFlags(&mut 0, 2) => 1,
        hipStreamCreateWithFlags(null_mut(), 0) => 1,
        [0, 1, PER_THREAD].map(hipStreamSynchronize) => [0; 3],
        [0, 1, PER_THREAD].map(hipStreamDestroy) => [400; 3],
        hipLaunchHostFunc(stream, None, 0) => 1,
        hipStreamDestroy(stream) => 0,
        [hipStreamDestroy, hipStreamSynchronize, hipStreamQuery].map(|call| call(stream)) => [709; 3],
        hipMemsetAsync(malloc(4), 0, 4, stream) => 709,
        hipStreamWaitEvent(stream, event(), 0) => 400,
        hipStreamSynchronize(event()) => 709,
    }
    Ok(())
}

fn creating_and_destroying_events() -> Result {
    let (event, remote) = (event(), on_device(1, stream));
    let create = |flags| hipEventCreateWithFlags(&mut 0, flags);
    expect! {
        [1, 2, 6, 0x2000_0000, 0x8000_0003].map(create) => [0; 5],
        [8, 4, 0xc000_0000].map(create) => [1; 3],
        (hipEventSynchronize(event), hipEventQuery(event)) => (0, 0),
        hipEventRecord(0, 0) => 400,
        hipEventRecord(event, remote) => 400,
        hipEventSynchronize(0) => 400,
        hipStreamWaitEvent(0, 0, 0) => 400,
        hipStreamWaitEvent(0, event, 1) => 1,
        hipEventDestroy(0) => 400,
        (hipEventDestroy(event), hipEventDestroy(event)) => (0, 709),
        hipEventRecord(event, 0) => 400,
    }
    Ok(())
}

fn queries_and_elapsed_time() -> Result {
    let (stream, start, stop) = (stream(), event(), event());
    let (untimed, remote) = (
        made(|out| hipEventCreateWithFlags(out, 2)),
        on_device(1, event),
    );
    expect!(hipEventRecord(start, stream) => 0, hipEventElapsedTime(&mut 0.0, start, stop) => 400);
    let gate = gate(stream);
    host_function(stream, || std::thread::sleep(Duration::from_millis(5)));
    ok!(
        hipEventRecord(stop, stream),
        hipEventRecord(untimed, stream),
        on_device(1, || hipEventRecord(remote, 0))
    );
    expect! {
        (hipStreamQuery(stream), hipEventQuery(stop)) => (600, 600),
        hipEventElapsedTime(&mut 0.0, start, stop) => 600,
    }
    drop(gate);
    while hipStreamQuery(stream) == 600 {
        std::thread::yield_now();
    }
    let elapsed = made(|out| hipEventElapsedTime(out, start, stop));
    expect! {
        elapsed >= 5.0 => true,
        made(|out| hipEventElapsedTime(out, stop, start)) => -elapsed,
        hipEventElapsedTime(null_mut(), start, stop) => 1,
        [0, untimed, remote].map(|stop| hipEventElapsedTime(&mut 0.0, start, stop)) => [400; 3],
    }
    Ok(())
}

fn events_tell_when_a_card_would_have_reached_them() -> Result {
    let (start, stop) = (event(), event());
    ok!(hipEventRecord(start, 0));
    std::thread::sleep(Duration::from_millis(10));
    ok!(hipEventRecord(stop, 0), hipEventSynchronize(stop));
    assert!(made(|out| hipEventElapsedTime(out, start, stop)) >= 10.0);
    Ok(())
}

fn an_event_whose_stream_is_gone() -> Result {
    let (gone, other, event, word) = (stream(), stream(), event(), malloc(4));
    let gate = gate(gone);
    fill(word, 1, gone);
    ok!(hipEventRecord(event, gone), hipStreamDestroy(gone));
    expect! {
        hipEventSynchronize(event) => 709,
        (hipStreamWaitEvent(other, event, 0), hipStreamSynchronize(other)) => (0, 0),
        peek(word) => POISON,
    }
    drop(gate);
    expect!(hipDeviceSynchronize() => 0, peek(word) => 1);
    Ok(())
}

fn callbacks_get_the_status() -> Result {
    static STATUS: [AtomicU32; 2] = [const { AtomicU32::new(1) }; 2];
    extern "C" fn note(_stream: Ptr, status: u32, index: Ptr) {
        STATUS[index].store(status, Ordering::Relaxed);
    }
    let stream = stream();
    expect! {
        hipStreamAddCallback(stream, note, 0, 1) => 1,
        hipStreamAddCallback(stream, note, 0, 0) => 0,
        hipMemset2DAsync(malloc(8), 256, 0, 4, 2, stream) => 0,
        hipStreamAddCallback(stream, note, 1, 0) => 0,
        hipStreamSynchronize(stream) => 700,
        STATUS.each_ref().map(|status| status.load(Ordering::Relaxed)) => [0, 700],
    }
    Ok(())
}

fn host_functions_may_not_call_hip() -> Result {
    let (sender, receiver) = mpsc::channel();
    host_function(0, move || sender.send(hipDeviceSynchronize()).unwrap());
    expect!(receiver.recv()? => 801);
    Ok(())
}
