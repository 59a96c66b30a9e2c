//! What the compiler and the builder refuse, and what the builder promises.

mod builds;
mod case;
mod compile_fail;
mod fixture;
mod llvm_tools;

fn main() -> std::process::ExitCode {
    let groups = [builds::all, compile_fail::all, llvm_tools::all];
    redwave_harness::run(groups.iter().flat_map(|all| all()).collect())
}
