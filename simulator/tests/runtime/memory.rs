//! Allocations, and what copies and fills accept and do.

use crate::support::*;

cases![
    memory_is_finite[MEMORY = "1m"],
    fresh_memory_is_poisoned_and_not_reused,
    allocation_edges,
    a_device_larger_than_the_host[MEMORY = "64TiB"],
    more_allocations_than_a_process_has_mappings,
    registered_memory_is_pinned,
    stream_ordered_frees_make_room[MEMORY = "1M"],
    linear_copies,
    pitched_copies,
    fills,
    pitched_fills,
    queued_work_finds_its_memory_freed,
];

fn free_bytes() -> usize {
    made(|free| hipMemGetInfo(free, null_mut()))
}

fn memory_is_finite() -> Result {
    let (all, mut out) = (malloc(1 << 20), 1);
    expect!(hipMalloc(&mut out, 1) => 2, out => 0);
    assert_finding(&["REDWAVE_SIM_MEMORY"]);
    expect! {
        (free_bytes(), on_device(1, free_bytes)) => (0, 1 << 20),
        hipHostMalloc(&mut 0, 2 << 20, 0) => 0,
        hipFree(all) => 0,
        free_bytes() => made(|total| hipMemGetInfo(null_mut(), total)),
    }
    Ok(())
}

fn fresh_memory_is_poisoned_and_not_reused() -> Result {
    let mut seen = std::collections::HashSet::new();
    for len in [4, 4096, 3 << 20].repeat(100) {
        let address = malloc(len);
        expect! {
            (seen.insert(address), address % 256) => (true, 0),
            (peek(address), peek(address + len - 4)) => (POISON, POISON),
            hipMemset(address, 0, len) => 0,
            hipFree(address) => 0,
        }
    }
    expect!(peek(pinned(4)) => POISON, f32::from_bits(POISON).is_nan() => true);
    Ok(())
}

fn a_device_larger_than_the_host() -> Result {
    expect!(hipMalloc(&mut 0, 32 << 40) => 2);
    assert_finding(&["the host has no room"]);
    Ok(())
}

fn allocation_edges() -> Result {
    let (host, device, mut out, mut pitch) = (pinned(64), malloc(64), 1, 7);
    expect! {
        (hipMalloc(&mut out, 0), out) => (0, 0),
        hipMalloc(&mut out, usize::MAX) => 2,
        (hipMallocPitch(&mut out, &mut pitch, 0, 4), out, pitch) => (0, 0, 7),
        hipMallocPitch(&mut out, null_mut(), 4, 4) => 1,
        hipMallocPitch(&mut out, &mut pitch, usize::MAX, 2) => 2,
        hipMallocPitch(&mut out, &mut pitch, 1 << 33, 1 << 31) => 2,
        hipHostMalloc(null_mut(), 4, 0) => 1,
        hipHostMalloc(&mut out, 1 << 50, 0) => 2,
        hipHostMalloc(&mut out, 4, 0x100) => 0,
        (hipHostMalloc(&mut out, 4, 0x5000_0000), out) => (1, 0),
        made(|out| hipHostGetDevicePointer(out, host + 8, 0)) => host + 8,
        hipHostGetDevicePointer(&mut out, host, 1) => 1,
        hipHostGetDevicePointer(&mut out, at(&mut pitch), 0) => 1,
        hipFree(0) => 0,
        hipFree(device + 8) => 1,
        (hipFree(host), hipHostFree(device)) => (0, 0),
        hipFree(device) => 1,
    }
    Ok(())
}

fn more_allocations_than_a_process_has_mappings() -> Result {
    let all: Vec<_> = (0..70_000).map(|_| malloc(4)).collect();
    expect!(all.into_iter().map(hipFree).max() => Some(0), redwaveSimLiveHandles() => 0);
    Ok(())
}

fn registered_memory_is_pinned() -> Result {
    let mut words = [0_u32; 4];
    let base = at(&mut words);
    expect! {
        hipHostRegister(base, 16, 0) => 0,
        hipHostRegister(base + 4, 4, 0) => 712,
        hipMemset(base, 1, 17) => 1,
        hipMemset(base, 1, 8) => 0,
        words => [0x0101_0101, 0x0101_0101, 0, 0],
        hipFree(base) => 1,
        (hipHostUnregister(base), hipHostUnregister(base)) => (0, 713),
        hipMemset(base, 1, 8) => 1,
    }
    Ok(())
}

fn stream_ordered_frees_make_room() -> Result {
    let stream = stream();
    for _ in 0..8 {
        let address = made(|out| hipMallocAsync(out, 600_000, stream));
        fill(address, 1, stream);
        expect!(hipFreeAsync(address, stream) => 0, hipFreeAsync(address, stream) => 1);
    }
    expect!(hipStreamSynchronize(stream) => 0, free_bytes() => 1 << 20);
    Ok(())
}

fn linear_copies() -> Result {
    let (mut input, mut output) = ([1_u8, 2, 3, 4, 5], [0_u8; 5]);
    let (from, to, first, second) = (at(&mut input), at(&mut output), malloc(5), malloc(5));
    expect! {
        hipMemcpy(0, 0, 0, 99) => 0,
        hipMemcpy(0, from, 5, 99) => 1,
        hipMemcpy(first, from, 5, 99) => 21,
        hipMemcpy(first + 1, from, 5, TO_DEVICE) => 1,
        hipMemcpy(to, first, 6, INFER) => 1,
        hipMemcpy(to, from, 5, TO_DEVICE) => 1,
        hipMemcpy(first, from, 5, TO_HOST) => 1,
        hipMemcpy(to, from, usize::MAX, INFER) => 1,
        hipMemcpyHtoD(first, from, 5) => 0,
        hipMemcpyDtoDAsync(second, first, 5, 0) => 0,
        hipMemcpyDtoH(to, second, 5) => 0,
        output => input,
        hipFree(first) => 0,
        hipMemcpy(to, first, 5, INFER) => 1,
    }
    assert_finding(&["use after free", "allocation #1"]);
    expect!(hipMemcpy(to, second + 5, 1, INFER) => 1);
    assert_finding(&["out of bounds", "offset 5 of allocation #2"]);
    Ok(())
}

fn pitched_copies() -> Result {
    let (mut input, mut output) = (*b"abc-def-", *b"..........");
    let (from, to, plane) = (at(&mut input), at(&mut output), malloc(256 + 3));
    expect! {
        hipMemcpy2D(0, 0, 0, 0, 0, 0, 99) => 21,
        hipMemcpy2D(0, 0, 0, 0, 0, 2, INFER) => 0,
        hipMemcpy2D(plane, 256, from, 2, 3, 2, TO_DEVICE) => 12,
        hipMemcpy2D(0, 256, from, 4, 3, 2, TO_DEVICE) => 1,
        hipMemcpy2D(plane, 256, from, 4, 4, 2, TO_DEVICE) => 1,
        hipMemcpy2D(plane, usize::MAX, from, 4, 3, 2, TO_DEVICE) => 1,
        hipMemcpy2D(plane, 256, from, 4, 3, 2, TO_DEVICE) => 0,
        hipMemcpy2DAsync(to, 5, plane, 256, 3, 2, TO_HOST, 0) => 0,
        &output => b"abc..def..",
    }
    Ok(())
}

fn fills() -> Result {
    let (buffer, mut output) = (malloc(11), [0_u8; 11]);
    expect! {
        hipMemset(0, 0, 0) => 0,
        hipMemset(0, 0, 1) => 1,
        hipMemset(at(&mut output), 0, 1) => 1,
        hipMemset(buffer, 0, 12) => 1,
        hipMemsetD32Async(buffer, 0, 3, 0) => 1,
        hipMemsetD32Async(buffer, 0, 1 << 62, 0) => 1,
        hipMemset(buffer, 0x1ff, 11) => 0,
        hipMemsetD32Async(buffer, 0x0403_0201, 1, 0) => 0,
        hipMemsetD16(buffer + 4, 0x0605, 3) => 0,
        hipMemcpy(at(&mut output), buffer, 11, TO_HOST) => 0,
        output => [1, 2, 3, 4, 5, 6, 5, 6, 5, 6, 0xff],
    }
    Ok(())
}

fn pitched_fills() -> Result {
    let plane = made(|out| hipMallocPitch(out, &mut 0, 4, 2));
    expect! {
        hipMemset2DAsync(plane, 256, 0, 4, 3, 0) => 1,
        hipMemset2DAsync(plane, 256, 0, 4, 2, 0) => 0,
        hipDeviceSynchronize() => 0,
        [0, 4, 256, 260].map(|offset| peek(plane + offset)) => [0, POISON, 0, POISON],
        // HIP's own check ignores the pitch.
        hipMemset2DAsync(plane, 512, 0, 4, 2, 0) => 0,
        hipDeviceSynchronize() => 700,
    }
    assert_finding(&["a fill on the null stream", "past the end of allocation #1"]);
    Ok(())
}

fn queued_work_finds_its_memory_freed() -> Result {
    let (buffer, remote) = (malloc(4), on_device(1, stream));
    let gate = gate(remote);
    fill(buffer, 1, remote);
    ok!(hipFree(buffer));
    drop(gate);
    expect!(hipStreamSynchronize(remote) => 700);
    assert_finding(&["use after free", "allocation #1"]);
    Ok(())
}
