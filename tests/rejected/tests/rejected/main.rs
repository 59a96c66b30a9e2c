//! What the compiler and the builder refuse, and what the builder promises.

mod builds;
mod case;
mod compile_fail;
mod fixture;
mod layouts;
mod llvm_tools;
mod profiles;
mod project;
mod projects;

redwave_device::kernels!(@unbuilt);

fn main() -> std::process::ExitCode {
    if std::env::var_os(project::AS_BUILD_SCRIPT).is_some() {
        redwave_build::embed();
        return std::process::ExitCode::SUCCESS;
    }
    let groups = [
        builds::all,
        compile_fail::all,
        layouts::all,
        llvm_tools::all,
        profiles::all,
        projects::all,
    ];
    redwave_harness::run(groups.iter().flat_map(|all| all()).collect())
}
