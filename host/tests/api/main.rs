//! The host crate, from outside. Tests of the safe layer use the platform that `REDWAVE_PLATFORM` chooses; those that
//! need kernels or inject faults use the simulator, and kernels that clang compiles.

mod collective;
mod dlpack;
mod faults;
mod graphs;
mod kernels;
mod launches;
mod layout;
mod libraries;
mod memory;
mod panics;
mod poison;
mod processes;
mod runtimes;
mod scratch;
mod streams;
mod support;

fn main() -> std::process::ExitCode {
    let modules = [
        collective::tests(),
        dlpack::tests(),
        faults::tests(),
        graphs::tests(),
        launches::tests(),
        layout::tests(),
        libraries::tests(),
        memory::tests(),
        panics::tests(),
        poison::tests(),
        processes::tests(),
        runtimes::tests(),
        scratch::tests(),
        streams::tests(),
    ];
    redwave_harness::run(modules.into_iter().flatten().collect())
}
