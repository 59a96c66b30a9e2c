//! The safe layer's promises, with Rust kernels, on the platform that `REDWAVE_PLATFORM` chooses.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{mem, thread};

use redwave::raw::Library;
use redwave::{Device, Error, Grid, Runtime, Stream};

use redwave_harness::{Result, Test, tests};
use redwave_kernels::{Kernels, Sum};

use crate::support::{ALLOCATIONS, simulated};

const LEN: usize = 4099;

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_dropped_buffer_outlives_another_streams_kernel,
        a_forgotten_stream_still_orders_its_kernels,
        a_graph_of_kernels_replays_on_new_inputs,
        a_panic_is_an_error_and_the_next_launch_works,
        a_failed_launchs_output_cannot_be_read_until_it_is_written_again,
        work_on_the_outer_stream_inside_a_capture_is_refused,
    ];
    tests.push(simulated(
        Test::new("a_launch_allocates_nothing", a_launch_allocates_nothing),
        &[],
    ));
    let name = "the_library_is_right_where_pools_lose_data";
    let test = Test::new(name, the_library_is_right_where_pools_lose_data);
    tests.push(simulated(test, &[("REDWAVE_SIM_RUNTIME", "7.2")]));
    tests
}

/// On a runtime of its own, so that no other test's panic reaches it.
fn open() -> Result<(Device, Kernels, Stream)> {
    let gpu = Runtime::open(Runtime::global()?.platform())?.device(0)?;
    let (kernels, stream) = (redwave_kernels::load(&gpu)?, gpu.stream()?);
    Ok((gpu, kernels, stream))
}

fn ramp(step: i32) -> Vec<i32> {
    (0..LEN as i32).map(|index| index * step).collect()
}

fn a_dropped_buffer_outlives_another_streams_kernel() -> Result {
    let (gpu, kernels, owner) = open()?;
    let reader = gpu.stream()?;
    for allocate in [Stream::zeros::<i32>, Stream::scratch::<i32>] {
        let (mut input, mut sums) = (allocate(&owner, LEN)?, reader.zeros(LEN)?);
        owner.copy(ramp(1), &mut input)?;
        // One thread, so that a card is still busy at the drop.
        kernels.vector_add(&reader, Grid::new(1, 1), &input, &input, &mut sums)?;
        drop(input);
        let mut successor = allocate(&owner, LEN)?;
        kernels.set(&owner, Grid::covering(LEN), &mut successor, -1)?;
        assert_eq!(owner.download(&successor)?, [-1; LEN]);
        assert_eq!(reader.download(&sums)?, ramp(2));
    }
    Ok(())
}

fn a_forgotten_stream_still_orders_its_kernels() -> Result {
    let (gpu, kernels, stream) = open()?;
    let (input, mut sums) = (gpu.pinned_from(&ramp(1))?, gpu.pinned(LEN)?);
    kernels.vector_add(&stream, Grid::new(1, 1), &input, &input, &mut sums)?;
    mem::forget(stream);
    drop((kernels, input));
    assert_eq!(*sums.read()?, ramp(2));
    Ok(())
}

fn a_graph_of_kernels_replays_on_new_inputs() -> Result {
    let (gpu, kernels, stream) = open()?;
    let (mut input, mut output) = (gpu.pinned(LEN)?, stream.zeros(LEN)?);
    let graph = stream.capture(|stream| {
        let (grid, mut doubled) = (Grid::covering(LEN / 4), stream.scratch(LEN)?);
        kernels.vector_add(stream, grid, &input, &input, &mut doubled)?;
        kernels.vector_add(stream, grid, &doubled, &input, &mut output)
    })?;
    drop(kernels);
    let other = gpu.stream()?;
    assert_eq!(other.download(&output)?, [0; LEN], "a capture runs nothing");
    for step in 1..5 {
        input.write()?.copy_from_slice(&ramp(step));
        graph.replay()?;
        assert_eq!(other.download(&output)?, ramp(3 * step));
    }
    Ok(())
}

fn a_panic_is_an_error_and_the_next_launch_works() -> Result {
    let (_, kernels, stream) = open()?;
    let (input, mut sums, grid) = (
        stream.upload(&ramp(1))?,
        stream.zeros(LEN)?,
        Grid::covering(LEN),
    );
    kernels.vector_add(&stream, grid, &input, input.slice(1..)?, &mut sums)?;
    let outcome = stream.download(&sums).map(drop);
    assert!(
        matches!(&outcome, Err(Error::Panic(panic)) if panic.kernel.starts_with("vector_add")),
        "{outcome:?}"
    );
    kernels.vector_add(&stream, grid, &input, &input, &mut sums)?;
    assert_eq!(stream.download(&sums)?, ramp(2));
    Ok(())
}

fn a_failed_launchs_output_cannot_be_read_until_it_is_written_again() -> Result {
    let (gpu, kernels, stream) = open()?;
    let (input, grid, other) = (stream.upload(&ramp(1))?, Grid::covering(LEN), gpu.stream()?);
    let (mut before, mut after) = (stream.zeros(LEN)?, stream.zeros(LEN)?);
    let (mut bad, mut derived) = (gpu.pinned(LEN)?, stream.zeros(LEN)?);
    kernels.vector_add(&stream, grid, &input, &input, &mut before)?;
    kernels.vector_add(&stream, grid, &input, input.slice(1..)?, &mut bad)?;
    kernels.vector_add(&other, grid, &input, &bad, &mut derived)?;
    kernels.vector_add(&stream, grid, &input, &before, &mut after)?;
    assert_eq!(stream.download(&before)?, ramp(2));
    assert_eq!(stream.download(&after)?, ramp(3));

    let mut read_every_way = || {
        let outcomes = [
            stream.download(&bad).map(drop),
            other.download(&bad).map(drop),
            other.download(&derived).map(drop),
            bad.read().map(drop),
            gpu.copy(&bad, &mut after),
            kernels.vector_add(&stream, grid, &derived, &input, &mut after),
        ];
        for (way, outcome) in outcomes.iter().enumerate() {
            assert!(
                matches!(outcome, Err(Error::Panic(_))),
                "{way}: {outcome:?}"
            );
        }
    };
    read_every_way();
    thread::scope(|scope| scope.spawn(&mut read_every_way).join().unwrap());
    read_every_way();

    stream.fill(&mut bad, 7)?;
    assert_eq!(*bad.read()?, [7; LEN]);
    kernels.vector_add(&stream, grid, &input, &after, &mut derived)?;
    assert_eq!(other.download(&derived)?, ramp(4));
    Ok(gpu.synchronize()?)
}

fn work_on_the_outer_stream_inside_a_capture_is_refused() -> Result {
    let (_, kernels, stream) = open()?;
    let mut values = stream.zeros(LEN)?;
    let outcome = stream.capture(|_| kernels.set(&stream, Grid::covering(LEN), &mut values, 1));
    assert!(
        matches!(outcome, Err(Error::NotCapturable(_))),
        "{outcome:?}"
    );
    assert_eq!(stream.download(&values)?, [0; LEN]);
    Ok(())
}

fn the_library_is_right_where_pools_lose_data() -> Result {
    const LEN: u32 = 20_000;
    let (_, kernels, stream) = open()?;
    let mut keys = stream.upload(&Vec::from_iter((0..LEN).rev()))?;
    let (mut sums, mut total) = (stream.zeros(keys.len())?, stream.zeros(1)?);
    kernels.sort(&stream, &mut keys)?;
    kernels.inclusive_scan(&stream, &keys, &mut sums)?;
    kernels.reduce(&stream, keys.view().cast::<i32>()?, &mut total, Sum)?;
    let expected = Vec::from_iter((0..LEN).map(|key| key * (key + 1) / 2));
    assert_eq!(stream.download(&sums)?, expected);
    assert_eq!(stream.download(&total)?, [(LEN * (LEN - 1) / 2) as i32]);
    Ok(())
}

fn a_launch_allocates_nothing() -> Result {
    static LAUNCHES: AtomicU64 = AtomicU64::new(0);

    type Pointer = *mut c_void;
    /// In place of the simulator's own, which allocates.
    extern "C" fn launch(
        _: Pointer,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: Pointer,
        _: Pointer,
        _: Pointer,
    ) -> u32 {
        LAUNCHES.fetch_add(1, Ordering::Relaxed);
        0
    }

    let simulator = Runtime::global()?.library();
    // SAFETY: these are HIP's functions, and the replacement has the type of its original.
    let library = unsafe {
        Library::from_lookup("a mock", |name| match name {
            "hipModuleLaunchKernel" => Some(launch as *const c_void),
            _ => simulator.symbol(name),
        })
    };
    let gpu = Runtime::from_hip(library)?.device(1)?;
    let (kernels, stream, grid) = (
        redwave_kernels::load(&gpu)?,
        gpu.stream()?,
        Grid::covering(LEN),
    );
    let (mut a, mut b) = (stream.zeros::<i32>(LEN)?, gpu.pinned::<i32>(LEN)?);
    let (rows, mut squares) = (stream.zeros_2d(9, 9)?, stream.zeros_2d(9, 9)?);

    let before = ALLOCATIONS.get();
    for round in 0..100 {
        kernels.set(&stream, grid, &mut a, round)?;
        kernels.vector_add(&stream, grid, &a, &a, b.slice_mut(1..)?)?;
        kernels.vector_square_pitched(&stream, grid, &rows, &mut squares)?;
    }
    assert_eq!(
        (ALLOCATIONS.get() - before, LAUNCHES.load(Ordering::Relaxed)),
        (0, 300)
    );
    Ok(())
}
