//! Failing calls and lost devices give typed errors and leak nothing. The scenarios run at their reduced scale.

use redwave::driver::DriverError;
use redwave::raw::{Code, code};
use redwave::{Device, Error, Grid};
use redwave_harness::{Result, Test, tests};
use redwave_tests::{Machine, SCENARIOS, Scale, WrongCode};

use crate::support::{fail_call, live_handles, lose_device, simulated};

pub(crate) fn tests() -> Vec<Test> {
    let tests = tests![
        a_failure_of_each_call_in_turn_is_reported_and_leaks_nothing,
        a_device_lost_under_a_kernel_is_reported_and_spares_the_other,
    ];
    let mut tests: Vec<_> = tests.into_iter().map(|test| simulated(test, &[])).collect();
    for (runtime, processor) in [("5.7", "gfx942"), ("7.2,no-images", "gfx1201")] {
        let name = format!("pitched_scenarios_pass_without_images({runtime}, {processor})");
        let settings = [
            ("REDWAVE_SIM_RUNTIME", runtime),
            ("REDWAVE_SIM_ARCH", processor),
        ];
        tests.push(simulated(
            Test::new(name, pitched_scenarios_pass),
            &settings,
        ));
    }
    tests
}

fn pitched_scenarios_pass() -> Result {
    let machine = Machine::open(Scale::Reduced, redwave_kernels::load)?;
    for name in [
        "memset_2d_async::after_a_kernel",
        "memset_2d_async::from_many_threads",
    ] {
        let scenario = SCENARIOS
            .iter()
            .find(|scenario| scenario.name == name)
            .unwrap();
        (scenario.run)(&machine)?;
        assert!(machine.take_notes()[0].starts_with("hipMallocPitch needs"));
    }
    Ok(())
}

/// The code that a failed call returned, from whichever layer made the call.
fn code_of(error: &anyhow::Error) -> Option<Code> {
    (error.downcast_ref::<Error>().and_then(Error::code))
        .or(error.downcast_ref().map(DriverError::code))
        .or(error.downcast_ref().map(|wrong: &WrongCode| wrong.found))
}

/// Fails the first call of `work`, then the second, and so on. Returns how many there were.
fn sweep(name: &str, work: impl Fn() -> Result) -> Result<u64> {
    let (devices, before) = ([Device::open(0)?, Device::open(1)?], live_handles());
    let mut nth = 0;
    loop {
        nth += 1;
        fail_call(nth);
        let outcome = work();
        let was_injected = fail_call(0) >= nth;
        // A failure inside a drop comes back from here.
        let [first, second] = devices.each_ref().map(Device::synchronize);
        let outcome = outcome.and(first.and(second).map_err(Into::into));
        assert_eq!(live_handles(), before, "{name}, call {nth}: {outcome:?}");
        if !was_injected {
            return outcome.map(|()| nth - 1);
        }
        let code = outcome.as_ref().err().and_then(code_of);
        assert!(
            matches!(code, Some(code::OUT_OF_MEMORY | code::UNKNOWN)),
            "{name}, call {nth}: {outcome:?}"
        );
    }
}

fn a_failure_of_each_call_in_turn_is_reported_and_leaks_nothing() -> Result {
    let machine = Machine::open(Scale::Reduced, redwave_kernels::load)?;
    let mut calls = sweep("loading", || {
        Ok(redwave_kernels::load(&machine.gpus()[1].device).map(drop)?)
    })?;
    for scenario in SCENARIOS {
        calls += sweep(scenario.name, || (scenario.run)(&machine))?;
    }
    println!("{calls} calls");
    assert!(calls > 1000, "only {calls} calls");
    drop(machine);
    assert_eq!(live_handles(), 0);
    Ok(())
}

fn a_device_lost_under_a_kernel_is_reported_and_spares_the_other() -> Result {
    let machine = Machine::open(Scale::Reduced, redwave_kernels::load)?;
    let [healthy, doomed] = machine.gpus() else {
        unreachable!()
    };
    let (stream, grid) = (doomed.device.stream()?, Grid::covering(64));
    let (mut values, mut pinned) = (stream.zeros::<i32>(64)?, doomed.device.pinned::<i32>(64)?);
    let graph = stream.capture(|stream| doomed.kernels.set(stream, grid, &mut values, 1))?;
    graph.replay()?;
    doomed
        .kernels
        .vector_add(&stream, grid, &values, &values, &mut pinned)?;
    lose_device(1);

    let outcomes = [
        pinned.read().map(drop),
        stream.download(&values).map(drop),
        doomed.kernels.set(&stream, grid, &mut values, 2),
        graph.replay(),
        doomed.device.stream().map(drop),
        doomed.device.synchronize(),
    ];
    for (index, outcome) in outcomes.iter().enumerate() {
        assert!(
            matches!(outcome, Err(Error::DeviceLost(_))),
            "{index}: {outcome:?}"
        );
    }
    drop((graph, values, pinned, stream));

    let mut needed_the_lost_device = 0;
    for scenario in SCENARIOS {
        if let Err(error) = (scenario.run)(&machine) {
            assert_eq!(
                code_of(&error),
                Some(code::LAUNCH_FAILURE),
                "{}: {error:#}",
                scenario.name
            );
            needed_the_lost_device += 1;
        }
    }
    assert_eq!(needed_the_lost_device, 6);
    healthy.device.synchronize()?;
    drop(machine);
    assert_eq!(live_handles(), 0);
    Ok(())
}
