//! The scenarios under test themselves, and the host crate with Rust kernels under faults and load.

mod can_fail;
mod exits;
mod faults;
mod runner;
mod stored;
mod stress;
mod support;
mod workloads;

// For `stored`, whose launchers come with no bundle of their own.
redwave_device::kernels!(@unbuilt);

fn main() -> std::process::ExitCode {
    if let Some(exit) = exits::run_program() {
        return exit;
    }
    let modules = [
        can_fail::tests(),
        exits::tests(),
        faults::tests(),
        runner::tests(),
        stored::tests(),
        stress::tests(),
        workloads::tests(),
    ];
    redwave_harness::run(modules.into_iter().flatten().collect())
}
