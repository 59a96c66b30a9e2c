//! Two streams that use one buffer: planted races, and their clean twins.

use crate::support::*;

cases![
    unordered_use_names_both_sides[CHECK = "all"],
    the_default_check_allows_it,
    each_way_of_ordering_is_clean[CHECK = "ALL"],
    waiting_too_late_is_no_excuse[CHECK = "all"],
    only_shared_bytes_conflict[CHECK = "all"],
    stream_ordered_memory_belongs_to_its_stream[CHECK = "all"],
];

/// Fills a word on one stream and copies it on another, calling `between` in between.
fn write_then_read([writer, reader]: [Ptr; 2], between: impl FnOnce()) -> u32 {
    let (buffer, copy) = (malloc(64), malloc(4));
    fill(buffer + 8, 1, writer);
    between();
    ok!(hipMemcpyAsync(copy, buffer + 8, 4, INFER, reader));
    hipDeviceSynchronize()
}

fn unordered_use_names_both_sides() -> Result {
    let [writer, reader] = [stream(), stream()];
    expect!(write_then_read([writer, reader], || ()) => 719);
    assert_finding(&[
        &format!("a fill on stream {writer:#x} of device 0 writes offset 8 of allocation #1"),
        &format!("a copy on stream {reader:#x} of device 0 reads"),
    ]);
    Ok(())
}

fn the_default_check_allows_it() -> Result {
    ok!(write_then_read([stream(), stream()], || ()));
    Ok(())
}

fn each_way_of_ordering_is_clean() -> Result {
    let (both @ [writer, reader], event) = ([stream(), stream()], event());
    let ways: [&dyn Fn(); 6] = [
        &|| {
            _ = (
                hipEventRecord(event, writer),
                hipStreamWaitEvent(reader, event, 0),
            )
        },
        &|| _ = (hipEventRecord(event, writer), hipEventSynchronize(event)),
        &|| _ = on_another_thread(|| hipStreamSynchronize(writer)),
        &|| _ = hipDeviceSynchronize(),
        &|| while hipStreamQuery(writer) == 600 {},
        &|| {
            let (sender, receiver) = std::sync::mpsc::channel::<()>();
            host_function(writer, || drop(sender));
            receiver.recv().unwrap_err();
        },
    ];
    expect! {
        ways.map(|way| write_then_read(both, way)) => [0; 6],
        write_then_read([blocking_stream(), 0], || ()) => 0,
        write_then_read([0, blocking_stream()], || ()) => 0,
        write_then_read([0, reader], || ()) => 719,
    }
    Ok(())
}

fn waiting_too_late_is_no_excuse() -> Result {
    let (word, first, second) = (malloc(4), stream(), stream());
    let gate = gate(second);
    fill(word, 1, first);
    fill(word, 2, second);
    ok!(
        hipStreamSynchronize(first),
        hipMemcpyAsync(malloc(4), word, 4, INFER, first)
    );
    ok!(hipStreamSynchronize(first), hipStreamDestroy(first));
    drop(gate);
    expect!(hipStreamSynchronize(second) => 719);
    assert_finding(&["writes offset 0", "writes it"]);
    Ok(())
}

fn only_shared_bytes_conflict() -> Result {
    let (plane, first, second) = (malloc(1024), stream(), stream());
    let columns = |left: usize, right: usize| {
        ok!(hipMemset2DAsync(plane, 256, 1, left, 4, first));
        ok!(hipMemset2DAsync(
            plane + 256 - right,
            256,
            2,
            right,
            4,
            second
        ));
        hipDeviceSynchronize()
    };
    expect!(columns(100, 156) => 0, columns(101, 156) => 719);
    ok! {
        hipMemsetAsync(plane, 1, 512, first),
        hipMemsetAsync(plane + 512, 2, 512, second),
        hipDeviceSynchronize(),
        hipMemcpyAsync(malloc(1024), plane, 1024, INFER, first),
        hipMemcpyAsync(malloc(1024), plane, 1024, INFER, second),
        hipDeviceSynchronize(),
    }
    Ok(())
}

fn stream_ordered_memory_belongs_to_its_stream() -> Result {
    let (owner, other) = (stream(), stream());
    fill(made(|out| hipMallocAsync(out, 4, owner)), 1, other);
    expect!(hipDeviceSynchronize() => 719);
    assert_finding(&["`hipMallocAsync`", "a fill"]);
    Ok(())
}
