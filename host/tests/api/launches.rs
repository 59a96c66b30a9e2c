use std::cell::Cell;
use std::ffi::c_void;

use redwave::__private::{Launch, Signature, load};
use redwave::{Error, Grid, LaunchError, Module, Runtime, launch_on_devices};
use redwave_abi::{Leaf, ParameterKind};
use redwave_harness::{Result, Test, tests};

use crate::kernels::{GREET, Kernels, compile, image_for};
use crate::support::{ALLOCATIONS, assert_fails, mock, peer_of, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = tests![
        arguments_lie_where_the_kernel_reads_them,
        two_dimensional_views_carry_their_pitch,
        bad_launches_never_reach_the_driver,
        a_launch_makes_no_allocation_and_no_event,
        kernels_get_only_memory_that_their_device_reaches,
        stale_images_are_refused,
        foreign_launches_are_checked_against_the_metadata,
        a_module_outlives_its_queued_work,
        every_device_is_launched_on_and_waited_for,
    ];
    let named = Test::new("code_is_chosen_by_processor", code_is_chosen_by_processor);
    tests.push(named.alone(&[
        ("REDWAVE_SIM_ARCH", "gfx1100,gfx942"),
        ("REDWAVE_SIM_DEVICES", "2"),
    ]));
    tests
}

macro_rules! assert_refused {
    ($result:expr, $reason:pat) => {
        assert_fails!($result, Error::Launch { reason, .. } if matches!(*reason, $reason))
    };
}

fn arguments_lie_where_the_kernel_reads_them() -> Result {
    let gpu = simulated()?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let mut out = stream.zeros(5)?;
    kernels.mixed(&stream, [17, 3], &mut out)?;
    assert_eq!(stream.download(&out)?, [22, 0, 17, 32, 3]);
    Ok(())
}

fn two_dimensional_views_carry_their_pitch() -> Result {
    let gpu = simulated()?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let pitched = stream.upload_2d(&Vec::from_iter(0..50), 10)?;
    let mut linear = gpu.pinned(27)?;
    kernels.double_2d(
        &stream,
        Grid::covering_2d(9, 3),
        pitched.window(1.., 2..)?,
        linear.view_2d_mut(9)?,
    )?;
    let expected: Vec<u32> = (20..50)
        .filter(|value| value % 10 != 0)
        .map(|value| 2 * value)
        .collect();
    assert_eq!(*linear.read()?, expected);
    Ok(())
}

thread_local! {
    static LAUNCHES: Cell<u32> = const { Cell::new(0) };
    static EVENTS: Cell<u32> = const { Cell::new(0) };
}

/// A simulator that only counts launches and recorded events.
fn counting() -> Result<&'static Runtime> {
    type P = *mut c_void;
    extern "C" fn launch(
        _: P,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: P,
        _: P,
        _: P,
    ) -> u32 {
        LAUNCHES.set(LAUNCHES.get() + 1);
        0
    }
    extern "C" fn record(_: P, _: P) -> u32 {
        EVENTS.set(EVENTS.get() + 1);
        0
    }
    let replace = |name: &str| match name {
        "hipModuleLaunchKernel" => Some(launch as *const c_void),
        "hipEventRecord" => Some(record as *const c_void),
        _ => None,
    };
    LAUNCHES.set(0);
    EVENTS.set(0);
    // SAFETY: both have their originals' types.
    Ok(Runtime::from_hip(unsafe { mock(replace) })?)
}

fn bad_launches_never_reach_the_driver() -> Result {
    let gpu = counting()?.device(0)?;
    let (kernels, stream) = (Kernels::load(&gpu)?, gpu.stream()?);
    let (input, mut out) = (stream.zeros(300)?, stream.zeros(300)?);

    let mut gather = |grid| kernels.gather(&stream, grid, &input, &input, &mut out);
    assert_refused!(
        gather(Grid::new(16_777_217, 256)),
        LaunchError::GridTooLarge { .. }
    );
    assert_refused!(
        gather(Grid::new(16_777_216, 256)),
        LaunchError::GridTooLarge { .. }
    );
    assert_refused!(
        gather(Grid::new((1, 65_536), 1)),
        LaunchError::GridTooLarge { .. }
    );
    assert_refused!(
        gather(Grid::covering(usize::MAX)),
        LaunchError::GridTooLarge { .. }
    );
    assert_refused!(
        gather(Grid::blocks((u64::MAX, u64::MAX, 2))),
        LaunchError::GridTooLarge { .. }
    );
    // Each axis is allowed, and the whole is just past 2^53.
    assert_refused!(
        gather(Grid::new(((1 << 15) + 1, 1 << 15, 1 << 15), 256)),
        LaunchError::GridTooLarge { .. }
    );
    assert_refused!(
        gather(Grid::new(1, (32, 33))),
        LaunchError::BlockTooLarge { .. }
    );
    assert_refused!(gather(Grid::blocks(-1)), LaunchError::NegativeSize);
    assert_refused!(
        gather(Grid::covering(256)),
        LaunchError::TooFewThreads {
            threads: 256,
            elements: 300,
            ..
        }
    );

    let mut increment = |grid| kernels.increment(&stream, grid, &mut out);
    assert_refused!(
        increment(Grid::new(1, (4, 4))),
        LaunchError::WrongBlock { .. }
    );
    assert_refused!(
        increment(Grid::blocks((1, 2))),
        LaunchError::UndeclaredAxis { axes: 1, .. }
    );
    increment(Grid::covering(0))?;
    increment(Grid::blocks((3, 0)))?;

    let mut wide = stream.zeros(5)?;
    for shared in [[1 << 20, 0], [0, usize::MAX], [usize::MAX, 1], [1 << 32, 0]] {
        assert_refused!(
            kernels.mixed(&stream, shared, &mut wide),
            LaunchError::TooMuchSharedMemory { .. }
        );
    }
    assert_refused!(
        kernels.greet(&peer_of(&gpu)?.stream()?, 1),
        LaunchError::WrongDevice { .. }
    );
    // SAFETY: the launch is refused.
    let outcome = unsafe { Launch::new(&kernels.0, &GREET, &stream, Grid::blocks(1)).submit() };
    assert_refused!(outcome, LaunchError::ArgumentCount { .. });
    assert_eq!(LAUNCHES.get(), 0);

    kernels.gather(
        &stream,
        Grid::new(16_777_215, 256),
        &input,
        &input,
        &mut out,
    )?;
    assert_eq!(LAUNCHES.get(), 1);
    Ok(())
}

fn a_launch_makes_no_allocation_and_no_event() -> Result {
    let gpu = counting()?.device(0)?;
    let (kernels, stream, other) = (Kernels::load(&gpu)?, gpu.stream()?, gpu.stream()?);
    let (input, mut a, mut b) = (stream.zeros(8)?, stream.zeros(8)?, stream.zeros(8)?);
    for _ in 0..2 {
        let before = ALLOCATIONS.get();
        for _ in 0..50 {
            kernels.gather(&stream, Grid::covering(8), &a, &input, &mut b)?;
            kernels.gather(&stream, Grid::covering(8), &b, &input, &mut a)?;
        }
        assert_eq!((ALLOCATIONS.get() - before, EVENTS.get()), (0, 0));
        stream.synchronize()?;
    }

    // Sharing an input needs no event either, but taking over an output does, once.
    kernels.gather(&stream, Grid::covering(8), &input, &input, &mut a)?;
    kernels.gather(&other, Grid::covering(8), &input, &input, &mut b)?;
    assert_eq!(EVENTS.get(), 0);
    kernels.gather(&other, Grid::covering(8), &a, &a, &mut b)?;
    kernels.gather(&other, Grid::covering(8), &b, &b, &mut a)?;
    assert_eq!((EVENTS.get(), LAUNCHES.get()), (1, 204));
    Ok(())
}

fn kernels_get_only_memory_that_their_device_reaches() -> Result {
    let gpu = simulated()?;
    let (peer, kernels, stream) = (peer_of(&gpu)?, Kernels::load(&gpu)?, gpu.stream()?);
    let (mut remote, pinned) = (peer.stream()?.upload(&[5, 6])?, peer.pinned_from(&[1, 0])?);
    let (grid, mut out) = (Grid::covering(2), stream.zeros(2)?);
    assert_fails!(
        kernels.gather(&stream, grid, &remote, &pinned, &mut out),
        Error::Unreachable {
            device: 0,
            owner: 1,
            ..
        }
    );
    gpu.enable_peer_access(&peer)?;
    gpu.enable_peer_access(&peer)?;
    kernels.gather(&stream, grid, &remote, &pinned, &mut out)?;
    assert_eq!(stream.download(&out)?, [6, 5]);

    assert_refused!(
        kernels.increment(&stream, grid, &mut remote),
        LaunchError::NotLocal { .. }
    );
    kernels.gather(&stream, grid, peer.stream()?.scratch(2)?, &pinned, &mut out)?;
    assert_eq!(stream.download(&out)?, [0, 0]);
    assert_fails!(
        kernels.gather(&stream, grid, simulated()?.pinned(2)?, &pinned, &mut out),
        Error::DifferentRuntimes
    );
    Ok(())
}

fn stale_images_are_refused() -> Result {
    const WIDER: &[Leaf] = &[Leaf {
        definition: 0,
        kind: ParameterKind::Value,
        size: 8,
        align: 8,
    }];
    static STALE: [(Signature, &str); 4] = [
        (
            Signature {
                name: "absent",
                ..GREET
            },
            "is missing",
        ),
        (
            Signature {
                name: "shift",
                ..GREET
            },
            "no signature data",
        ),
        (
            Signature {
                fingerprint: 2,
                ..GREET
            },
            "other source",
        ),
        (
            Signature {
                parameters: WIDER,
                ..GREET
            },
            "other parameters",
        ),
    ];
    let gpu = simulated()?;
    let image = image_for(&gpu)?;
    for (signature, why) in &STALE {
        // SAFETY: the image is kernels.hip.
        assert_fails!(unsafe { load(&gpu, &image, &[signature]) }, Error::StaleImage { reason, .. } if reason.contains(why));
    }
    assert_fails!(
        Kernels::from_image(&gpu, &image[..image.len() / 2]),
        Error::Image(_)
    );
    assert_fails!(Kernels::from_image(&gpu, &[]), Error::Image(_));
    Ok(())
}

fn code_is_chosen_by_processor() -> Result {
    let gpu = simulated()?;
    let message = Kernels::from_image(&gpu, &compile("gfx90a")?)
        .map(drop)
        .unwrap_err()
        .to_string();
    assert!(
        ["gfx1100", "gfx90a", "--arch gfx1100"]
            .iter()
            .all(|part| message.contains(part)),
        "{message}"
    );
    let peer = peer_of(&gpu)?;
    assert_eq!(peer.properties().arch, "gfx942:sramecc+:xnack-");
    Kernels::from_image(&peer, &compile("gfx942")?)?;
    Ok(())
}

fn foreign_launches_are_checked_against_the_metadata() -> Result {
    let gpu = simulated()?;
    let stream = gpu.stream()?;
    let (from, mut to) = (stream.upload(&[1_u32, 2])?, stream.zeros::<u32>(2)?);
    // SAFETY: `shift` checks its index, and `offsets` is mutable and used on one stream.
    unsafe {
        let module = Module::load(&gpu, &image_for(&gpu)?)?;
        let shift = || module.launch("shift", &stream, Grid::covering(2));
        assert_refused!(
            shift().value(3_u32).read(&from).submit(),
            LaunchError::ArgumentCount {
                expected: 4,
                given: 2,
                ..
            }
        );
        assert_refused!(
            shift()
                .value(3_u64)
                .read(&from)
                .write(&mut to)
                .value(2_u64)
                .submit(),
            LaunchError::ArgumentMismatch { index: 0, .. }
        );
        assert_refused!(
            shift()
                .value(3_u32)
                .value(0_u64)
                .write(&mut to)
                .value(2_u64)
                .submit(),
            LaunchError::ArgumentMismatch { index: 1, .. }
        );
        assert_refused!(
            shift()
                .value(3_u32)
                .read(&[1, 2])
                .write(&mut to)
                .value(2_u64)
                .submit(),
            LaunchError::ArgumentMismatch { index: 1, .. }
        );
        assert_fails!(
            module.launch("absent", &stream, Grid::blocks(1)).submit(),
            Error::NotInModule { .. }
        );

        assert_fails!(module.global::<u32>("absent"), Error::NotInModule { .. });
        assert_fails!(module.global::<[u32; 3]>("offsets"), Error::Misfit(_));
        let mut offsets = module.global::<u32>("offsets")?;
        assert_eq!(stream.download(&offsets)?, [10, 20]);
        stream.copy([0, 100], &mut offsets)?;
        shift()
            .value(3_u32)
            .read(&from)
            .write(&mut to)
            .value(2_u64)
            .submit()?;
    }
    assert_eq!(stream.download(&to)?, [103, 106]);
    Ok(())
}

fn a_module_outlives_its_queued_work() -> Result {
    let gpu = simulated()?;
    let stream = gpu.stream()?;
    let mut counts = stream.zeros(1000)?;
    for _ in 0..3 {
        Kernels::load(&gpu)?.increment(&stream, Grid::covering(1000), &mut counts)?;
    }
    assert_eq!(stream.download(&counts)?, [3; 1000]);
    Ok(())
}

fn every_device_is_launched_on_and_waited_for() -> Result {
    let gpu = simulated()?;
    let peer = peer_of(&gpu)?;
    let (kernels, streams) = (
        [Kernels::load(&gpu)?, Kernels::load(&peer)?],
        [gpu.stream()?, peer.stream()?],
    );
    let mut counts = [streams[0].upload(&[1])?, streams[1].upload(&[2])?];
    launch_on_devices(&streams, |index, stream| {
        kernels[index].increment(stream, Grid::blocks(1), &mut counts[index])
    })?;
    assert!(streams[0].is_idle()? && streams[1].is_idle()?);
    assert_eq!(
        [
            streams[0].download(&counts[0])?,
            streams[1].download(&counts[1])?
        ],
        [[2], [3]]
    );
    assert_fails!(
        launch_on_devices(&[&streams[1], &peer.stream()?], |_, _| Ok(())),
        Error::RepeatedDevice(1)
    );
    assert_eq!(gpu.runtime().driver().current_device()?, 0);
    Ok(())
}
