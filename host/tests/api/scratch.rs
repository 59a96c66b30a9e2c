//! The cache of temporaries.

use std::ffi::c_void;
use std::ptr::null;

use redwave::{Device, Error, Platform, Runtime, Stream};
use redwave_harness::{Result, Test, tests};

use crate::support::{assert_fails, fail_call, gpu, live_handles, mock, peer_of, simulated};

const MEMORY: usize = 8 << 20;

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_temporary_is_reused_only_once_it_is_dropped,
        a_busy_block_is_not_lent_to_another_stream,
        a_graph_keeps_its_temporaries_to_itself,
    ];
    let small = tests![
        a_repeated_request_makes_no_driver_call,
        sizes_that_differ_a_little_share_a_block,
        every_allocation_gets_the_caches_memory,
        the_cache_keeps_an_eighth_of_the_device_and_ends_with_its_stream,
        a_reused_block_waits_for_other_streams_and_peers,
    ];
    let settings = [("REDWAVE_SIM_MEMORY", "8M"), ("REDWAVE_SIM_CHECK", "all")];
    tests.extend(small.into_iter().map(|test| test.alone(&settings)));
    tests
}

/// The simulator, taken for a card. Any function of the pools would end the process.
fn card() -> Result<Device> {
    extern "C" fn forbidden() {
        std::process::abort();
    }
    let replace = |name: &str| match name {
        "redwaveSimLastFinding" => Some(null()),
        "hipMallocAsync" | "hipFreeAsync" => Some(forbidden as *const c_void),
        _ => name.contains("Pool").then_some(forbidden as *const c_void),
    };
    // SAFETY: the replacement uses no argument and never returns.
    let gpu = Runtime::from_hip(unsafe { mock(replace) })?.device(0)?;
    assert_eq!(gpu.platform(), Platform::Amd);
    Ok(gpu)
}

fn address_of_a_temporary(stream: &Stream, bytes: usize) -> Result<*const u8> {
    Ok(stream.scratch(bytes)?.as_ptr())
}

fn a_temporary_is_reused_only_once_it_is_dropped() -> Result {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let (mut kept, mut copy) = (stream.scratch::<u32>(100)?, other.zeros(100)?);
    let mut dropped = stream.scratch::<u32>(100)?;
    stream.fill(&mut kept, 1)?;
    stream.fill(&mut dropped, 2)?;
    other.copy(&dropped, &mut copy)?;
    let address = dropped.as_ptr();
    drop(dropped);

    let again = stream.scratch::<u32>(100)?;
    assert_eq!(again.as_ptr(), address);
    for (buffer, value) in [(&again, 0), (&kept, 1), (&copy, 2)] {
        assert_eq!(stream.download(buffer)?, [value; 100]);
    }
    Ok(())
}

fn a_busy_block_is_not_lent_to_another_stream() -> Result {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let first = address_of_a_temporary(&stream, 4096)?;
    let second = other.scratch::<u8>(4096)?;
    assert_ne!(second.as_ptr(), first);
    stream.synchronize()?;
    assert_eq!(address_of_a_temporary(&other, 4096)?, first);
    Ok(())
}

fn a_graph_keeps_its_temporaries_to_itself() -> Result {
    let stream = gpu()?.stream()?;
    let (cached, mut out) = (address_of_a_temporary(&stream, 64)?, stream.zeros(64)?);
    let graph = stream.capture(|stream| {
        let mut temporary = stream.scratch::<u8>(64)?;
        assert_eq!(temporary.as_ptr(), cached);
        stream.fill(&mut temporary, 1)?;
        stream.copy(&temporary, &mut out)
    })?;
    let later = stream.scratch::<u8>(64)?;
    graph.replay()?;
    assert_eq!(stream.download(&out)?, [1; 64]);
    assert_eq!(stream.download(&later)?, [0; 64]);
    drop(graph);
    assert_eq!(address_of_a_temporary(&stream, 64)?, cached);
    Ok(())
}

fn a_repeated_request_makes_no_driver_call() -> Result {
    let stream = card()?.stream()?;
    for round in 0..4 {
        fail_call(0);
        // SAFETY: they are never read.
        let buffers = [100, 100, 300_000].map(|len| unsafe { stream.scratch_uninit::<u8>(len) });
        let made = fail_call(0);
        for buffer in buffers {
            let mut buffer = buffer?;
            stream.fill(&mut buffer, 1)?;
            fail_call(0);
            drop(buffer);
            assert_eq!(fail_call(0), 0);
        }
        assert_eq!(made == 0, round > 0, "{made} calls in round {round}");
        if round == 2 {
            stream.synchronize()?;
        }
    }
    Ok(())
}

fn sizes_that_differ_a_little_share_a_block() -> Result {
    let gpu = card()?;
    let stream = gpu.stream()?;
    let first = address_of_a_temporary(&stream, 100_000)?;
    assert_eq!(address_of_a_temporary(&stream, 106_000)?, first);
    assert_ne!(address_of_a_temporary(&stream, 107_000)?, first);
    assert_ne!(address_of_a_temporary(&stream, 1000)?, first);
    gpu.release_scratch();
    // Rounding up must not make a request fail.
    address_of_a_temporary(&stream, gpu.memory_info()?.free).map(drop)
}

fn every_allocation_gets_the_caches_memory() -> Result {
    let gpu = simulated()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let all = gpu.memory_info()?.free;
    for way in 0..6 {
        // Under the cache's limit, with the rest of the device in use.
        let _rest = stream.zeros::<u8>(all - MEMORY / 16)?;
        address_of_a_temporary(&other, MEMORY / 16)?;
        assert_eq!(gpu.memory_info()?.free, 0);
        match way {
            0 => drop(stream.zeros::<u8>(MEMORY / 16)?),
            1 => drop(stream.upload(&[1])?),
            2 => drop(stream.zeros_2d::<u8>(100, 100)?),
            3 => drop(stream.scratch::<u8>(100)?),
            4 => drop(gpu.stream()?),
            _ => drop(stream.capture(|stream| stream.zeros::<u8>(100).map(drop))?),
        }
        assert_fails!(stream.zeros::<u8>(MEMORY / 16 + 1), Error::OutOfMemory(_));
    }
    Ok(gpu.synchronize()?)
}

fn the_cache_keeps_an_eighth_of_the_device_and_ends_with_its_stream() -> Result {
    let gpu = card()?;
    let stream = gpu.stream()?;
    let all = gpu.memory_info()?.free;
    let held = || gpu.memory_info().map(|info| all - info.free);
    address_of_a_temporary(&stream, MEMORY / 2)?;
    assert_eq!(held()?, MEMORY / 2, "a drop does not wait");
    stream.synchronize()?;
    assert_eq!(held()?, 0);
    for step in 1..=16 {
        address_of_a_temporary(&stream, step * MEMORY / 256)?;
        assert!(held()? <= MEMORY / 8 + MEMORY / 16);
    }
    stream.synchronize()?;
    assert!((1..=MEMORY / 8).contains(&held()?));

    let outliving = stream.scratch::<u8>(1)?;
    drop(stream);
    drop(outliving);
    assert_eq!(live_handles(), 0);
    Ok(())
}

/// With every check on, the simulator refuses two streams that use the same bytes in no defined order.
fn a_reused_block_waits_for_other_streams_and_peers() -> Result {
    let gpu = card()?;
    let peer = peer_of(&gpu)?;
    peer.enable_peer_access(&gpu)?;
    let streams = [gpu.stream()?, gpu.stream()?, peer.stream()?];
    let mut random = fastrand::Rng::with_seed(1);
    let mut copies = streams[0].zeros::<u32>(300 * 8)?;
    for round in 0..300 {
        // SAFETY: it is filled before it is read.
        let mut temporary = unsafe { streams[random.usize(..2)].scratch_uninit(8) }?;
        streams[random.usize(..3)].fill(&mut temporary, round as u32)?;
        streams[random.usize(..3)].copy(&temporary, copies.slice_mut(8 * round..8 * round + 8)?)?;
        if random.u8(..10) == 0 {
            streams[random.usize(..3)].synchronize()?;
        }
    }
    assert_eq!(
        streams[0].download(&copies)?,
        Vec::from_iter((0..300 * 8).map(|i| i / 8))
    );
    gpu.synchronize()?;
    Ok(peer.synchronize()?)
}
