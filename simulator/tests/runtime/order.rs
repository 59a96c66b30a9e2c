//! When queued work runs.

use std::sync::mpsc;

use crate::support::*;

cases![
    calls_that_return_early,
    calls_that_wait,
    the_null_stream_is_ordered_with_blocking_streams,
    per_thread_streams_are_separate,
    events_order_streams_across_devices,
    a_peer_copy_holds_up_the_destination,
    unwanted_work_runs_in_the_end,
    a_full_queue_drains_unasked,
    a_fault_reaches_only_those_who_waited,
    sixteen_threads,
    sixteen_threads_under_every_check[CHECK = "all"],
];

fn calls_that_return_early() -> Result {
    let (host, remote, mut pageable) = (pinned(4), on_device(1, || malloc(4)), 0x0707_0707_u32);
    let (from, pageable) = (malloc(4), at(&mut pageable));
    ok!(hipMemset(from, 7, 4), hipMemset(host, 7, 4));
    let (to, to_host) = ([(); 6].map(|()| malloc(4)), pinned(4));
    let gate = gate(0);
    ok! {
        hipMemcpy(to[0], from, 4, ON_DEVICE),
        hipMemcpyAsync(to[1], host, 4, TO_DEVICE, 0),
        hipMemcpy2D(to[2], 4, from, 4, 4, 1, ON_DEVICE),
        hipMemcpy2DAsync(to[3], 4, pageable, 4, 4, 1, TO_DEVICE, 0),
        hipMemset(to[4], 7, 4),
        hipMemset2DAsync(to[5], 4, 7, 4, 1, 0),
        hipMemcpyAsync(to_host, from, 4, TO_HOST, 0),
        hipMemcpyPeer(remote, 1, from, 0, 4),
    }
    let results = || (to.map(peek), peek(to_host), peek(remote));
    expect!(results() => ([POISON; 6], POISON, POISON));
    drop(gate);
    expect!(hipStreamSynchronize(0) => 0, results() => ([0x0707_0707; 6], 0x0707_0707, 0x0707_0707));
    Ok(())
}

fn calls_that_wait() -> Result {
    let (device, host, remote, mut pageable) =
        (malloc(8), pinned(4), on_device(1, || malloc(4)), [0_u32; 2]);
    let (pageable, witness) = (at(&mut pageable), malloc(4));
    let calls: [&dyn Fn() -> u32; 11] = [
        &|| hipMemcpy(device, host, 4, TO_DEVICE),
        &|| hipMemcpyWithStream(host, device, 4, TO_HOST, 0),
        &|| hipMemcpy(remote, device, 4, ON_DEVICE),
        &|| hipMemcpyAsync(device, pageable, 4, TO_DEVICE, 0),
        &|| hipMemcpyAsync(pageable, device, 4, TO_HOST, 0),
        &|| hipMemcpyAsync(pageable, pageable + 4, 4, HOST_TO_HOST, 0),
        &|| hipMemcpy2D(device, 4, host, 4, 4, 1, TO_DEVICE),
        &|| hipMemcpy2DAsync(pageable, 4, device, 4, 4, 1, TO_HOST, 0),
        &|| hipMemset(host, 0, 4),
        &|| hipMemset(device + 4, 0, 4),
        &|| hipFree(malloc(4)),
    ];
    for (index, call) in (0..).zip(calls) {
        fill(witness, index, 0);
        expect!((call(), peek(witness)) => (0, index));
    }
    Ok(())
}

fn the_null_stream_is_ordered_with_blocking_streams() -> Result {
    let (blocking, apart, [first, second, third]) =
        (blocking_stream(), stream(), [4; 3].map(malloc));
    let (_apart, _remote) = (gate(apart), on_device(1, || gate(0)));
    fill(first, 1, blocking);
    ok!(
        hipMemcpyAsync(second, first, 4, INFER, 0),
        hipMemcpyAsync(third, second, 4, INFER, PER_THREAD)
    );
    expect!(hipStreamSynchronize(PER_THREAD) => 0, peek(third) => 1);
    fill(first, 2, blocking);
    expect!(hipStreamSynchronize(0) => 0, peek(first) => 2);
    Ok(())
}

fn per_thread_streams_are_separate() -> Result {
    let (word, _gate) = (malloc(4), gate(PER_THREAD));
    on_another_thread(|| {
        fill(word, 1, PER_THREAD);
        ok!(hipStreamSynchronize(PER_THREAD));
    });
    expect!(peek(word) => 1, hipStreamQuery(PER_THREAD) => 600, redwaveSimLiveHandles() => 1);
    Ok(())
}

fn events_order_streams_across_devices() -> Result {
    let (producer, consumer, event, from, to) = (
        stream(),
        on_device(1, stream),
        event(),
        malloc(4),
        pinned(4),
    );
    fill(from, 1, producer);
    ok!(
        hipEventRecord(event, producer),
        hipStreamWaitEvent(consumer, event, 0)
    );
    // The wait is for the recording that was current when it was made.
    let _later = gate(producer);
    ok!(
        hipEventRecord(event, producer),
        hipMemcpyAsync(to, from, 4, TO_HOST, consumer)
    );
    expect!(hipStreamSynchronize(consumer) => 0, peek(to) => 1);
    Ok(())
}

fn a_peer_copy_holds_up_the_destination() -> Result {
    let (from, to, mut result) = (malloc(4), on_device(1, || malloc(4)), 0_u32);
    fill(from, 9, 0);
    ok!(
        hipMemcpyPeer(to, 1, from, 0, 4),
        on_device(1, || hipMemcpy(at(&mut result), to, 4, TO_HOST))
    );
    expect!(result => 9);
    Ok(())
}

fn unwanted_work_runs_in_the_end() -> Result {
    let flag = pinned(4);
    fill(flag, 1, stream());
    while peek(flag) != 1 {
        std::thread::yield_now();
    }
    let (sender, receiver) = mpsc::channel();
    host_function(stream(), move || sender.send(()).unwrap());
    Ok(receiver.recv()?)
}

fn a_full_queue_drains_unasked() -> Result {
    let (word, stream) = (malloc(4), stream());
    (0..50_000).for_each(|value| fill(word, value, stream));
    assert!((30_000..50_000).contains(&peek(word)));
    Ok(())
}

fn a_fault_reaches_only_those_who_waited() -> Result {
    let ([faulty, follower, bystander], before, after) =
        ([(); 3].map(|()| stream()), event(), event());
    ok! {
        hipEventRecord(before, faulty),
        hipMemset2DAsync(malloc(8), 256, 0, 4, 2, faulty),
        hipEventRecord(after, faulty),
        hipStreamWaitEvent(follower, after, 0),
        hipFree(malloc(4)),
        hipEventSynchronize(before),
        hipStreamSynchronize(bystander),
        on_device(1, hipDeviceSynchronize),
    }
    expect!(hipStreamSynchronize(follower) => 700, hipDeviceSynchronize() => 0);
    Ok(())
}

fn resident_pages() -> Result<usize> {
    Ok(std::fs::read_to_string("/proc/self/statm")?
        .split(' ')
        .nth(1)
        .unwrap_or_default()
        .parse()?)
}

/// Makes ten calls a round, on two streams of its own.
fn mixed_operations(thread: u32, rounds: u32) {
    ok!(hipSetDevice(thread as i32 % 2));
    let (first, event, host) = (stream(), event(), pinned(4));
    for value in thread << 16..(thread << 16) + rounds {
        let (second, word) = (stream(), made(|out| hipMallocAsync(out, 4, first)));
        fill(word, value, first);
        ok! {
            hipEventRecord(event, first),
            hipStreamWaitEvent(second, event, 0),
            hipMemcpyAsync(host, word, 4, TO_HOST, second),
            hipFreeAsync(word, second),
            hipStreamSynchronize(second),
            hipEventQuery(event),
            hipStreamDestroy(second),
        }
        expect!(peek(host) => value);
    }
    ok!(
        hipStreamDestroy(first),
        hipEventDestroy(event),
        hipHostFree(host)
    );
}

fn sixteen_threads() -> Result {
    let run = || {
        std::thread::scope(|scope| {
            (0..16).for_each(|thread| _ = scope.spawn(move || mixed_operations(thread, 625)))
        })
    };
    run();
    let before = resident_pages()?;
    run();
    expect!(resident_pages()?.saturating_sub(before) < 1000 => true, redwaveSimLiveHandles() => 0);
    Ok(())
}

fn sixteen_threads_under_every_check() -> Result {
    sixteen_threads()
}
