//! The `REDWAVE_SIM_*` variables.

use std::env::current_exe;
use std::process::Command;

use redwave_harness::output_of;

use crate::support::*;

cases![
    a_list_sets_the_device_count[ARCH = "gfx90a:xnack+; gfx1201\r\ngfx1100,"],
    no_device[DEVICES = "0"],
    a_seed_repeats_an_order,
    a_dropped_peer_copy[FAULT = "Drop-Peer-Copy"],
];

pub(crate) fn bad_values() -> Vec<Test> {
    let bad = [
        ("ARCH", "gfx803"),
        ("ARCH", "gfx1100:xnack+"),
        ("ARCH", "gfx1100,sm_90"),
        ("DEVICES", "65"),
        ("MEMORY", "lots"),
        ("MEMORY", "0"),
        ("CHECK", "races"),
        ("SEED", "-1"),
        ("WORK_LIMIT", "0"),
        ("COUNTERS", "maybe"),
        ("FAULT", "all"),
        ("RUNTIME", "7"),
        ("RUNTIME", "6.1,no-atomics"),
    ];
    let test = |(name, value)| {
        alone(
            &format!("settings::refuses {name}={value}"),
            &[(name, value)],
            move || {
                expect!(hipInit(0) => 3, hipMalloc(&mut 0, 4) => 3);
                assert_finding(&[&format!("REDWAVE_SIM_{name} is `{value}`, but it must be")]);
                Ok(())
            },
        )
    };
    bad.map(test).into()
}

fn a_list_sets_the_device_count() -> Result {
    let mut properties = [0; 792];
    expect! {
        made(hipGetDeviceCount) => 3,
        hipGetDeviceProperties(properties.as_mut_ptr(), 0) => 0,
        text(properties[396..].as_ptr().cast()) => "gfx90a:sramecc+:xnack+",
    }
    Ok(())
}

fn no_device() -> Result {
    let mut count = 1;
    expect! {
        (hipGetDeviceCount(&mut count), count) => (100, 0),
        [hipInit(0), hipSetDevice(0), hipMalloc(&mut 0, 4)] => [100; 3],
        hipRuntimeGetVersion(&mut 0) => 0,
    }
    Ok(())
}

/// Makes the test program print [`winners`] and do nothing else.
pub(crate) const PRINT_WINNERS: &str = "--print-winners";

/// Which of four streams writes last, in each of twelve races.
pub(crate) fn winners() -> [u32; 12] {
    let (word, streams) = (malloc(4), [(); 4].map(|()| stream()));
    std::array::from_fn(|_| {
        (0..)
            .zip(streams)
            .for_each(|(value, stream)| fill(word, value, stream));
        ok!(hipDeviceSynchronize());
        peek(word)
    })
}

fn a_seed_repeats_an_order() -> Result {
    let run = |seed| {
        output_of(
            Command::new(current_exe()?)
                .arg(PRINT_WINNERS)
                .env("REDWAVE_SIM_SEED", seed),
        )
    };
    let first = run("16")?;
    expect!(run("0x10")? => first, run("17")? == first => false);
    Ok(())
}

fn a_dropped_peer_copy() -> Result {
    let (from, near, far) = (malloc(4), malloc(4), on_device(1, || malloc(4)));
    fill(from, 1, 0);
    ok!(
        hipMemcpy(near, from, 4, INFER),
        hipMemcpyPeer(far, 1, from, 0, 4),
        hipDeviceSynchronize()
    );
    expect!((peek(near), peek(far)) => (1, POISON));
    Ok(())
}
