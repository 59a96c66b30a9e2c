//! Kernels on streams.

use std::ptr::null;

use crate::support::*;

cases![
    mixed_devices_run_their_own_code[ARCH = "gfx1100,gfx942"],
    arguments_are_copied_during_the_call,
    a_graph_holds_kernels,
    globals_are_memory,
    findings_fail_one_synchronisation[WORK_LIMIT = "100_000"],
    peer_access_is_one_way,
    unloading_does_not_wait,
    a_reordered_stream[FAULT = "reorder-stream"],
    counters,
];

fn mixed_devices_run_their_own_code() -> Result {
    let words = pinned(4 * 64);
    ok!(hipMemset(words, 0, 4 * 64));
    for (ordinal, processor) in [(0, "gfx1100"), (1, "gfx942")] {
        ok!(hipSetDevice(ordinal));
        let add = function(load(&compile("kernels.hip", processor)?), c"add");
        ok!(
            launch(add, 64, 0, &[words, words, 0x103]),
            hipDeviceSynchronize()
        );
    }
    expect!((peek(words), peek(words + 4 * 63)) => (6, 6));
    Ok(())
}

fn arguments_are_copied_during_the_call() -> Result {
    let (set, word) = (function(module()?, c"set"), malloc(4));
    let (mut values, mut size, gate) = ([word, 5], 12_usize, gate(0));
    let extra = [1, at(&mut values), 2, at(&mut size), 3];
    ok!(hipModuleLaunchKernel(
        set,
        1,
        1,
        1,
        1,
        1,
        1,
        0,
        0,
        null(),
        extra.as_ptr()
    ));
    std::hint::black_box(&mut values).fill(0);
    expect!(peek(word) => POISON);
    drop(gate);
    expect!(hipDeviceSynchronize() => 0, peek(word) => 5);
    Ok(())
}

fn a_graph_holds_kernels() -> Result {
    let (add, word, stream) = (function(module()?, c"add"), malloc(4), stream());
    fill(word, 0, stream);
    ok!(
        hipStreamBeginCapture(stream, GLOBAL),
        launch(add, 1, stream, &[word, word, 2])
    );
    let graph = made(|out| hipStreamEndCapture(stream, out));
    let executable = made(|out| hipGraphInstantiate(out, graph, 0, 0, 0));
    expect! {
        [executable; 3].map(|executable| hipGraphLaunch(executable, stream)) => [0; 3],
        (hipStreamSynchronize(stream), peek(word)) => (0, 6),
    }
    Ok(())
}

fn globals_are_memory() -> Result {
    let (module, word, mut len) = (module()?, pinned(4), 0);
    let bias = made(|out| hipModuleGetGlobal(out, &mut len, module, c"bias".as_ptr()));
    let read = || {
        (
            launch(function(module, c"read_bias"), 1, 0, &[word]),
            hipDeviceSynchronize(),
            peek(word),
        )
    };
    expect! {
        (len, read()) => (4, (0, 0, 7)),
        hipMemcpyHtoD(bias, at(&mut 9_u32), 4) => 0,
        read() => (0, 0, 9),
        hipFree(bias) => 1,
    }
    Ok(())
}

fn findings_fail_one_synchronisation() -> Result {
    let (module, stream, freed, words) = (module()?, stream(), malloc(4), malloc(8));
    ok!(
        hipFree(freed),
        hipMemset(words, 1, 8),
        hipDeviceSynchronize()
    );
    for (name, address, code, parts) in [
        (
            c"set",
            words,
            700,
            [
                "out of bounds",
                "offset 8 of allocation #3",
                "thread (2, 0, 0)",
            ],
        ),
        (c"set", 0, 700, ["null", "kernel `set`", "block (0, 0, 0)"]),
        (
            c"set",
            freed,
            700,
            ["use after free", "kernel `set`", "allocation #2"],
        ),
        (
            c"spin",
            words,
            702,
            ["endless", "kernel `spin`", "REDWAVE_SIM_WORK_LIMIT"],
        ),
        (
            c"trap",
            0,
            719,
            ["trap", "kernel `trap`", "block (0, 0, 0)"],
        ),
    ] {
        ok!(launch(function(module, name), 3, stream, &[address, 1]));
        expect!(hipStreamSynchronize(stream) => code);
        assert_finding(&parts);
        ok!(
            launch(function(module, c"set"), 2, stream, &[words, 1]),
            hipStreamSynchronize(stream)
        );
    }
    Ok(())
}

fn peer_access_is_one_way() -> Result {
    let (set, far) = (function(module()?, c"set"), on_device(1, || malloc(4)));
    let reach = || (launch(set, 1, 0, &[far, 1]), hipDeviceSynchronize());
    expect!(on_device(1, || hipDeviceEnablePeerAccess(0, 0)) => 0, reach() => (0, 700));
    assert_finding(&["without peer access"]);
    expect!(hipDeviceEnablePeerAccess(1, 0) => 0, reach() => (0, 0), peek(far) => 1);
    Ok(())
}

fn unloading_does_not_wait() -> Result {
    let (module, gate) = (module()?, gate(0));
    ok!(
        launch(function(module, c"nothing"), 1, 0, &[]),
        hipModuleUnload(module)
    );
    drop(gate);
    expect!(hipDeviceSynchronize() => 700);
    assert_finding(&["`nothing` was unloaded"]);
    Ok(())
}

fn a_reordered_stream() -> Result {
    let (set, word) = (function(module()?, c"set"), malloc(4));
    ok!(launch(set, 1, 0, &[word, 1]));
    fill(word, 2, 0);
    expect!(hipDeviceSynchronize() => 0, peek(word) => 1);
    Ok(())
}

fn counters() -> Result {
    let (set, words) = (function(module()?, c"set"), malloc(4 * 48));
    expect!(redwaveSimCounters() => null());
    ok!(launch(set, 48, 0, &[words, 1]), hipDeviceSynchronize());
    let counters: serde_json::Value = serde_json::from_str(&text(redwaveSimCounters()))?;
    expect!(counters["version"] => 1, counters["kernel"] => "set", counters["block"][0] => 48);
    Ok(())
}
