//! Every public device function against the CPU's result, on whichever platform opens.

mod arguments;
mod arithmetic;
mod atomics;
mod collectives;
mod contracts;
mod convergence;
mod indices;
mod layouts;
mod machine_code;
mod math;
mod matrix;
mod miscompiled;
mod names;
mod on_host;
mod panics;
mod partitions;
mod plain;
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
        convergence::all,
        indices::all,
        layouts::all,
        machine_code::all,
        math::all,
        matrix::all,
        names::all,
        on_host::all,
        miscompiled::all,
        panics::all,
        partitions::all,
        plain::all,
        printing::all,
        reads::all,
        relay::all,
        shared::all,
    ];
    redwave_harness::run(features.iter().flat_map(|all| all()).collect())
}
