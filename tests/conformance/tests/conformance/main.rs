//! Every public device function against the CPU's result, on whichever platform opens.

mod collectives;
mod panics;
mod shared;
mod support;

fn main() -> std::process::ExitCode {
    let features = [collectives::all, panics::all, shared::all];
    redwave_harness::run(features.iter().flat_map(|all| all()).collect())
}
