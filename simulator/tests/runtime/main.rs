//! The simulator's HIP functions, called as a C program would call them.

#[macro_use]
mod support;

mod answers;
mod capture;
mod control;
mod devices;
mod hazards;
mod hip;
mod launches;
mod memory;
mod modules;
mod order;
mod sanitizer;
mod settings;
mod streams;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == settings::PRINT_WINNERS) {
        println!("{:?}", settings::winners());
        return ExitCode::SUCCESS;
    }
    let groups = [
        answers::tests(),
        capture::tests(),
        control::tests(),
        devices::tests(),
        hazards::tests(),
        launches::tests(),
        memory::tests(),
        modules::tests(),
        order::tests(),
        sanitizer::tests(),
        settings::tests(),
        settings::bad_values(),
        streams::tests(),
    ];
    redwave_harness::run(groups.into_iter().flatten().collect())
}
