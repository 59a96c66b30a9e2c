//! Every public device function against the CPU's result, on whichever platform opens.

mod arguments;
mod arithmetic;
mod atomics;
mod collectives;
mod contracts;
mod indices;
mod machine_code;
mod math;
mod matrix;
mod miscompiled;
mod panics;
mod partitions;
mod printing;
mod reads;
mod relay;
mod shared;
mod support;

fn main() -> std::process::ExitCode {
    let features = [
        arguments::all,
        arithmetic::all,
        atomics::all,
        collectives::all,
        contracts::all,
        indices::all,
        machine_code::all,
        math::all,
        matrix::all,
        miscompiled::all,
        panics::all,
        partitions::all,
        printing::all,
        reads::all,
        relay::all,
        shared::all,
    ];
    redwave_harness::run(features.iter().flat_map(|all| all()).collect())
}
