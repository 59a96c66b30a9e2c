//! Every algorithm and every ready-made method, against the CPU.

mod algorithms;
mod ready_made;
mod support;

use std::process::ExitCode;

fn main() -> ExitCode {
    redwave_harness::run(
        [algorithms::tests(), ready_made::tests()]
            .into_iter()
            .flatten()
            .collect(),
    )
}
