use redwave::{Device, Error, Grid};
use redwave_harness::{Result, Test, tests};

use crate::kernels::{Kernels, image_for};
use crate::support::{assert_fails, fail_call, live_handles, peer_of, sim_function, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let tests = tests![
        a_failure_of_any_one_call_is_reported_and_leaks_nothing,
        a_failed_drop_is_reported_later,
        a_lost_device_is_a_typed_error
    ];
    tests.into_iter().map(|test| test.alone(&[])).collect()
}

/// A little of everything.
fn workload(gpu: &Device, peer: &Device, image: &[u8]) -> redwave::Result<()> {
    let (kernels, stream, remote) = (
        Kernels::from_image(gpu, image)?,
        gpu.stream()?,
        peer.stream()?,
    );
    let (mut counts, mut pinned, mut copy) = (
        stream.upload(&[1, 2])?,
        gpu.pinned(2)?,
        remote.zeros_2d(2, 1)?,
    );
    stream.collect_output();
    kernels.greet(&stream, 1)?;
    let graph = stream.capture(|stream| kernels.increment(stream, Grid::blocks(1), &mut counts))?;
    graph.replay()?;
    let mut temporary = remote.scratch(2)?;
    remote.copy(&counts, &mut temporary)?;
    remote.copy(&temporary, &mut copy)?;
    stream.copy(&temporary, &mut pinned)?;
    drop(temporary);
    remote.wait(&stream.record()?)?;
    assert_eq!(*pinned.read()?, [2, 3]);
    assert_eq!(remote.download(&copy)?, [2, 3]);
    assert_eq!(stream.take_output(), "hello from 0\n");
    gpu.copy([0, 0], &mut counts)
}

fn a_failure_of_any_one_call_is_reported_and_leaks_nothing() -> Result {
    let gpu = simulated()?;
    let (peer, image) = (peer_of(&gpu)?, image_for(&gpu)?);
    workload(&gpu, &peer, &image)?;
    for nth in 1.. {
        fail_call(nth);
        let outcome = workload(&gpu, &peer, &image);
        let was_injected = fail_call(0) >= nth;
        let outcome = outcome.and(gpu.synchronize()).and(peer.synchronize());
        assert_eq!(live_handles(), 0, "after call {nth} failed: {outcome:?}");
        assert_eq!(
            gpu.runtime().driver().current_device()?,
            0,
            "after call {nth} failed"
        );
        if !was_injected {
            assert!(nth > 100, "only {nth} calls");
            return Ok(outcome?);
        }
        assert!(
            outcome.as_ref().is_err_and(|error| error.code().is_some()),
            "call {nth} failed: {outcome:?}"
        );
    }
    Ok(())
}

fn a_failed_drop_is_reported_later() -> Result {
    let stream = simulated()?.stream()?;
    let buffer = stream.upload(&[0])?;
    // The first asks for the current device.
    fail_call(2);
    drop(buffer);
    assert_fails!(stream.synchronize(), Error::Deferred(error) if error.to_string().starts_with("hipFree failed with "));
    Ok(stream.synchronize()?)
}

fn a_lost_device_is_a_typed_error() -> Result {
    let gpu = simulated()?;
    let (stream, healthy) = (gpu.stream()?, peer_of(&gpu)?.stream()?);
    let buffer = stream.zeros::<u8>(8)?;
    // SAFETY: this is the function's type.
    let outcome = unsafe { sim_function::<extern "C" fn(i32) -> u32>("redwaveSimLoseDevice")(0) };
    assert_eq!(outcome, 0);
    assert_fails!(stream.download(&buffer), Error::DeviceLost(_));
    assert_fails!(gpu.synchronize(), Error::DeviceLost(_));
    drop((buffer, stream));
    assert_eq!(healthy.download(healthy.upload(&[1])?)?, [1]);
    drop(healthy);
    assert_eq!(live_handles(), 0);
    Ok(())
}
