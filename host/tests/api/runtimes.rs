//! The faults of particular HIP runtimes, which the simulator plays.

use redwave::driver::{Address, CaptureMode, Extent, LaunchShape, Rows, StreamHandle};
use redwave::raw::{Code, code};
use redwave::{Device, Error, Grid, LaunchError, Module, Platform, Runtime, StreamFlags};
use redwave_harness::{Result, Test};

use crate::kernels::{Kernels, image_for};
use crate::support::{assert_fails, peer_of, sim_function, simulated};

pub(crate) fn tests() -> Vec<Test> {
    macro_rules! played {
        ($($test:ident: $($runtime:literal on $processor:literal),*;)*) => {
            vec![$($(
                Test::new(concat!(stringify!($test), "(", $runtime, ", ", $processor, ")"), $test)
                    .alone(&[("REDWAVE_SIM_RUNTIME", $runtime), ("REDWAVE_SIM_ARCH", $processor)]),
            )*)*]
        };
    }
    played! {
        temporaries_keep_their_data_where_pools_lose_it: "7.2" on "gfx1100", "7.2" on "gfx1201";
        atomics_across_the_bus_need_pcie_atomics: "no-pcie-atomics" on "gfx1100", "5.7" on "gfx1100";
        atomics_across_the_bus_work_with_pcie_atomics: "6.0" on "gfx1100";
        rows_need_no_image_support: "6.1" on "gfx942", "7.2,no-images" on "gfx942";
        a_2d_fill_can_be_captured: "5.7" on "gfx1100", "6.1" on "gfx942";
        arguments_are_padded_for_a_runtime_that_reads_past_them: "5.7" on "gfx1100", "6.0" on "gfx942";
        a_release_before_5_7_is_refused_by_name: "5.6" on "gfx1100";
        no_error_is_left_for_another_library: "7.0" on "gfx1100";
    }
}

fn temporaries_keep_their_data_where_pools_lose_it() -> Result {
    let gpu = simulated()?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    // SAFETY: this is the function's type, and the buffer has the size of the memory, which is never freed.
    let mut pooled = unsafe {
        let allocate = sim_function::<extern "C" fn(*mut *mut u32, usize, StreamHandle) -> Code>;
        let mut address = std::ptr::null_mut();
        assert_eq!(
            allocate("hipMallocAsync")(&mut address, 4, StreamHandle(stream.as_raw())),
            0
        );
        redwave::DeviceBuffer::from_raw(&gpu, address, 1)?
    };
    stream.fill(&mut pooled, 7)?;
    assert_eq!(stream.download(&pooled)?, [0], "the pool loses data");

    for len in [1, 20_000, 1, 20_000] {
        let mut counts = stream.scratch(len)?;
        kernels.increment(&stream, Grid::covering(len), &mut counts)?;
        assert_eq!(stream.download(&counts)?, vec![1; len]);
    }
    Ok(())
}

/// Increments pinned memory, a peer's and the device's own, and gives the first two outcomes.
fn increment_everywhere() -> Result<[redwave::Result<Vec<u32>>; 2]> {
    let gpu = simulated()?;
    let (peer, kernels, stream) = (peer_of(&gpu)?, Kernels::load(&gpu)?, gpu.stream()?);
    gpu.enable_peer_access(&peer)?;
    let (mut pinned, mut remote) = (gpu.pinned(2)?, peer.stream()?.zeros(2)?);
    let mut own = stream.zeros(2)?;
    kernels.increment_on_system(&stream, &mut own)?;
    assert_eq!(stream.download(&own)?, [1; 2]);
    Ok([
        (kernels.increment_on_system(&stream, &mut pinned)).and_then(|()| stream.download(&pinned)),
        (kernels.increment_on_system(&stream, &mut remote)).and_then(|()| stream.download(&remote)),
    ])
}

fn atomics_across_the_bus_need_pcie_atomics() -> Result {
    for outcome in increment_everywhere()? {
        assert_fails!(outcome, Error::Launch { reason, .. } if matches!(*reason, LaunchError::NoSystemAtomics { index: 0, .. }));
    }
    Ok(())
}

fn atomics_across_the_bus_work_with_pcie_atomics() -> Result {
    for outcome in increment_everywhere()? {
        assert_eq!(outcome?, [1; 2]);
    }
    Ok(())
}

fn rows_need_no_image_support() -> Result {
    let gpu = simulated()?;
    let driver = gpu.runtime().driver();
    let refused = driver.allocate_pitched(Extent {
        width: 8,
        height: 2,
    });
    let is_old = driver.version()?.major == 6;
    assert_fails!(refused, error if error.code() == if is_old { 1 } else { 2 });

    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let (from, mut to) = (
        stream.upload_2d(&[1, 2, 3, 4, 5, 6], 3)?,
        stream.zeros_2d(3, 2)?,
    );
    kernels.double_2d(&stream, Grid::covering_2d(3, 2), &from, &mut to)?;
    assert_eq!(
        (to.pitch(), stream.download(&to)?),
        (256, vec![2, 4, 6, 8, 10, 12])
    );
    Ok(())
}

fn a_2d_fill_can_be_captured() -> Result {
    let gpu = simulated()?;
    let (driver, stream) = (gpu.runtime().driver(), gpu.stream()?);
    let (mut padded, mut packed) = (stream.zeros_2d::<u8>(3, 3)?, stream.zeros::<u8>(6)?);
    let raw = driver.create_stream(StreamFlags::NON_BLOCKING)?;
    let rows = Rows {
        address: Address::from(packed.as_mut_ptr()),
        pitch: 3,
    };
    // SAFETY: the stream is new, and the graph is never launched.
    unsafe {
        driver.begin_capture(raw, CaptureMode::Relaxed)?;
        let refused = driver.fill_2d_async(
            rows,
            0,
            Extent {
                width: 2,
                height: 2,
            },
            raw,
        );
        assert_fails!(refused, error if error.code() == code::INVALID_VALUE);
        driver.end_capture(raw)?;
    }

    let graph = stream.capture(|stream| {
        stream.zeros_2d::<u8>(3, 3)?;
        stream.fill_bytes_2d(padded.window_mut(1.., ..2)?, 7)?;
        stream.fill_bytes_2d(packed.view_2d_mut(2)?.window_mut(.., 1..)?, 8)
    })?;
    assert_eq!(stream.download(&padded)?, [0; 9]);
    graph.replay()?;
    assert_eq!(stream.download(&padded)?, [0, 7, 7, 0, 7, 7, 0, 0, 0]);
    assert_eq!(stream.download(&packed)?, [0, 0, 8, 8, 8, 8]);
    Ok(())
}

fn arguments_are_padded_for_a_runtime_that_reads_past_them() -> Result {
    let gpu = simulated()?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let mut numbers = stream.upload(&[1, 2, 3])?;
    kernels.reverse(&stream, &mut numbers)?;
    assert_eq!(stream.download(&numbers)?, [3, 2, 1]);
    let (driver, image) = (gpu.runtime().driver(), image_for(&gpu)?);
    // SAFETY: `reverse` has a thread and a word of shared memory for each element, and the raw launch is refused.
    unsafe {
        let module = Module::load(&gpu, &image)?;
        let launch = module
            .launch("reverse", &stream, Grid::new(1, 3))
            .shared_bytes(12);
        launch
            .value(0_u32)
            .value(3_u32)
            .write(&mut numbers)
            .value(3_u64)
            .submit()?;

        let function = driver.function(driver.load_module(&image)?, c"reverse")?;
        let shape = LaunchShape {
            blocks: [1; 3],
            threads: [1; 3],
            shared_bytes: 4,
        };
        let unpadded = driver.launch(function, &shape, &[0; 32], StreamHandle::NULL);
        assert_fails!(unpadded, error if error.to_string().contains("reads 156 bytes"));
    }
    assert_eq!(stream.download(&numbers)?, [1, 2, 3]);
    Ok(())
}

fn a_release_before_5_7_is_refused_by_name() -> Result {
    let expected = "the built-in simulator is HIP 5.6.0, but Redwave needs 5.7 or later";
    assert_fails!(Runtime::open(Platform::Sim), error @ Error::OldHip { .. } if error.to_string().starts_with(expected));
    Ok(())
}

fn no_error_is_left_for_another_library() -> Result {
    // SAFETY: these are the functions' types.
    let (enable, last_error) = unsafe {
        (
            sim_function::<extern "C" fn(i32, u32) -> Code>("hipDeviceEnablePeerAccess"),
            sim_function::<extern "C" fn() -> Code>("hipGetLastError"),
        )
    };
    let gpu: Device = simulated()?;
    assert_eq!([enable(1, 0), enable(1, 0)], [0, 704]);
    gpu.synchronize()?;
    assert_eq!(last_error(), 704, "a failure outlasts later calls");

    gpu.enable_peer_access(&peer_of(&gpu)?)?;
    assert_eq!(last_error(), 0);
    assert_fails!(gpu.stream()?.zeros::<u8>(1 << 50), Error::OutOfMemory(_));
    assert_eq!(last_error(), 0);
    Ok(())
}
