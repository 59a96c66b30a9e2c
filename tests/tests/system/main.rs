//! The scenarios under test themselves, and the host crate with Rust kernels under faults and load.

mod can_fail;
mod faults;
mod runner;
mod stress;
mod support;
mod workloads;

fn main() -> std::process::ExitCode {
    let modules = [
        can_fail::tests(),
        faults::tests(),
        runner::tests(),
        stress::tests(),
        workloads::tests(),
    ];
    redwave_harness::run(modules.into_iter().flatten().collect())
}
