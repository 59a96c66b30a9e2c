//! Every public device function against the CPU's result, on whichever platform opens.

mod any_rank;
mod arguments;
mod arithmetic;
mod atomics;
mod calls;
mod cells;
mod collectives;
mod compound;
mod contracts;
mod convergence;
mod indices;
mod layouts;
mod machine_code;
mod math;
mod matrix;
mod messages;
mod miscompiled;
mod names;
mod narrow;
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
        any_rank::all,
        arguments::all,
        arithmetic::all,
        atomics::all,
        calls::all,
        cells::all,
        collectives::all,
        compound::all,
        contracts::all,
        convergence::all,
        indices::all,
        layouts::all,
        machine_code::all,
        math::all,
        matrix::all,
        messages::all,
        miscompiled::all,
        names::all,
        narrow::all,
        on_host::all,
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
