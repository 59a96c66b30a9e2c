//! The Cargo project that the user is in.

use std::{env, os::unix::process::CommandExt, path::Path, process::Command};

use anyhow::{Context, Result, anyhow};
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};
use redwave_build::Config;

/// Whether a variable changes how kernels are built, or which runtime and devices a program gets.
pub(crate) fn is_setting(name: &str) -> bool {
    let starts = [
        "REDWAVE_",
        "ROCM_PATH",
        "HIP_VISIBLE_",
        "ROCR_VISIBLE_",
        "HSA_OVERRIDE_",
        "CUDA_VISIBLE_",
    ];
    starts.iter().any(|start| name.starts_with(start))
}

/// Cargo's configuration for the current directory.
pub(crate) fn config() -> Config {
    Config::read(&env::current_dir().unwrap_or_default())
}

/// Restarts this program with the settings under `[env]` in Cargo's configuration, if it lacks any.
///
/// Cargo gives those to the project's build scripts and programs, but not to a subcommand. HIP reads
/// some of them straight from the environment, which safe Rust cannot change in place.
pub(crate) fn adopt_variables() -> Result<()> {
    let mut lacking = config().variables();
    lacking.retain(|name, variable| {
        let applies = env::var_os(name).is_none_or(|own| variable.force && own != variable.value);
        is_setting(name) && applies
    });
    if lacking.is_empty() {
        return Ok(());
    }
    let error = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .envs(lacking.into_iter().map(|(name, it)| (name, it.value)))
        .exec();
    Err(error).context("cannot apply `[env]` from Cargo's configuration")
}

/// Runs `cargo metadata` with the project's own Cargo. `path` is a manifest or its directory.
pub(crate) fn metadata(path: Option<&Path>, options: &[&str]) -> Result<Metadata> {
    let mut command = MetadataCommand::new();
    match path {
        Some(path) if path.is_dir() => command.manifest_path(path.join("Cargo.toml")),
        Some(path) => command.manifest_path(path),
        None => &mut command,
    };
    command.other_options(Vec::from_iter(options.iter().map(|&it| it.to_owned())));
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            anyhow!("{}", stderr.trim_start_matches("error: ").trim_end())
        }
        other => other.into(),
    })
}

/// A library of helper functions depends on `redwave-device` too, but not on the builder.
pub(crate) fn is_kernel_crate(package: &Package) -> bool {
    let needs = |name: &str, kind| {
        let mut dependencies = package.dependencies.iter();
        dependencies.any(|dependency| dependency.name == name && dependency.kind == kind)
    };
    needs("redwave-device", DependencyKind::Normal) && needs("redwave-build", DependencyKind::Build)
}
