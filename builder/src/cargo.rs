//! The nested Cargo build, which turns a kernel crate and its dependencies into bitcode.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use cargo_metadata::{Artifact, Message, diagnostic::DiagnosticLevel};
use object::read::archive::ArchiveFile;

use crate::{
    Builder, Error, Result, Toolchain, files,
    sysroot::{Sysroot, rustc_flags},
    target::Architecture,
};

/// Set in the nested build, where a kernel crate's build script must do nothing.
pub(crate) const NESTED: &str = "REDWAVE_NESTED_BUILD";

/// What Cargo tells a build script. The nested build's own scripts must not inherit it.
const OUTER_VARIABLES: [&str; 5] = [
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_PKG_",
    "DEP_",
    "OUT_DIR",
];

pub(crate) struct Compiled {
    pub(crate) crate_name: String,
    /// The bitcode of the crate and of everything that it depends on.
    pub(crate) modules: Vec<Vec<u8>>,
    /// The files and environment variables that the bitcode was made from.
    pub(crate) sources: BTreeSet<PathBuf>,
    pub(crate) variables: BTreeSet<String>,
}

pub(crate) fn compile(
    builder: &Builder,
    toolchain: &Toolchain,
    architecture: Architecture,
    manifest: &Path,
    work: &Path,
) -> Result<Compiled> {
    // Held until the rlibs have been read, since another build could replace them.
    let _lock = files::lock(work)?;
    let sysroot = Sysroot::provide(toolchain, architecture, work, &|step| builder.report(step))?;
    let output = command(builder, toolchain, architecture, manifest, work, &sysroot)
        .output()
        .map_err(Error::io("cargo"))?;

    let (mut artifacts, mut diagnostics) = (Vec::new(), String::new());
    for message in Message::parse_stream(output.stdout.as_slice()).flatten() {
        match message {
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            Message::CompilerMessage(message)
                if message.message.level == DiagnosticLevel::Error =>
            {
                diagnostics.extend(message.message.rendered)
            }
            _ => {}
        }
    }
    if !diagnostics.is_empty() {
        if ["crate for `std`", "crate for `alloc`"]
            .iter()
            .any(|missing| diagnostics.contains(missing))
        {
            diagnostics.push_str("note: a GPU has neither `std` nor `alloc`. A kernel crate and its dependencies must be `#![no_std]`\n");
        }
        return Err(Error::Compile { diagnostics });
    }
    if !output.status.success() {
        return Err(Error::Tool {
            program: "cargo".to_owned(),
            output: String::from_utf8_lossy(&output.stderr)
                .trim_end()
                .to_owned(),
        });
    }

    // The others are build scripts, macros and their dependencies, built for the host.
    let for_device = work.join(architecture.triple());
    let rlib_of =
        |artifact: &Artifact| {
            artifact.filenames.iter().map(PathBuf::from).find(|file| {
                file.starts_with(&for_device) && file.extension() == Some("rlib".as_ref())
            })
        };
    let mut libraries: Vec<(Artifact, PathBuf)> = artifacts
        .into_iter()
        .filter_map(|artifact| rlib_of(&artifact).map(|rlib| (artifact, rlib)))
        .collect();
    // Cargo reports them as they finish, and the order of linking shows in the output.
    libraries.sort_by_cached_key(|(artifact, _)| {
        (artifact.target.name.clone(), artifact.package_id.clone())
    });
    let (root, root_rlib) = libraries
        .iter()
        .find(|(artifact, _)| {
            fs::canonicalize(&artifact.manifest_path).is_ok_and(|path| path == manifest)
        })
        .ok_or_else(|| Error::NoKernels(manifest.to_owned()))?;

    let mut modules = bitcode_in(&sysroot.core)?;
    for (_, rlib) in &libraries {
        modules.extend(bitcode_in(rlib)?);
    }
    let manifests = libraries
        .iter()
        .map(|(artifact, _)| artifact.manifest_path.clone().into());
    let workspace = manifest
        .ancestors()
        .map(|directory| directory.join("Cargo.lock"))
        .find(|lock| lock.is_file());
    let workspace = workspace
        .into_iter()
        .flat_map(|lock| [lock.with_extension("toml"), lock]);
    Ok(Compiled {
        crate_name: root.target.name.replace('-', "_"),
        modules,
        sources: sources_of(root_rlib)?
            .into_iter()
            .chain(manifests)
            .chain(workspace)
            .filter(|source| !source.starts_with(work))
            .collect(),
        variables: libraries
            .iter()
            .flat_map(|(artifact, _)| variables_of(artifact))
            .collect(),
    })
}

fn command(
    builder: &Builder,
    toolchain: &Toolchain,
    architecture: Architecture,
    manifest: &Path,
    work: &Path,
    sysroot: &Sysroot,
) -> Command {
    let mut flags = rustc_flags(architecture);
    // The host build of the same source gives the warnings.
    flags.extend([
        format!("--sysroot={}", sysroot.root.display()),
        "--cap-lints=warn".to_owned(),
        // Errors then name the function that a call was written in.
        "-Zinline-mir=no".to_owned(),
    ]);
    if let Some(home) = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
    {
        flags.push(format!("--remap-path-prefix={}=.cargo", home.display()));
    }

    let mut cargo = toolchain.unstable("cargo");
    for (name, _) in env::vars_os() {
        if OUTER_VARIABLES
            .iter()
            .any(|outer| name.to_string_lossy().starts_with(outer))
        {
            cargo.env_remove(name);
        }
    }
    // Each of these overrides what the user's environment or Cargo configuration says.
    cargo
        .env(NESTED, "1")
        .env("RUSTC", toolchain.program("rustc"))
        .env("RUSTC_WRAPPER", "")
        .env("RUSTC_WORKSPACE_WRAPPER", "")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_TARGET_DIR", work)
        .env("CARGO_BUILD_BUILD_DIR", work)
        .env("CARGO_PROFILE_RELEASE_LTO", "false")
        .env(
            "CARGO_PROFILE_RELEASE_DEBUG",
            if builder.line_tables {
                "line-tables-only"
            } else {
                "none"
            },
        )
        .current_dir(manifest.parent().unwrap_or(manifest));
    cargo
        .args([
            "build",
            "--quiet",
            "--release",
            "--lib",
            "--message-format=json",
            "--target",
            architecture.triple(),
        ])
        .arg("--manifest-path")
        .arg(manifest);
    if let Some(features) = &builder.features {
        cargo.args(["--no-default-features", "--features", &features.join(",")]);
    }
    cargo
}

fn bitcode_in(rlib: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = files::read(rlib)?;
    let objects = ArchiveFile::parse(bytes.as_slice()).and_then(|archive| {
        let members = archive.members().collect::<object::Result<Vec<_>>>()?;
        let objects = members
            .iter()
            .filter(|member| member.name().ends_with(b".rcgu.o"));
        objects
            .map(|member| member.data(bytes.as_slice()).map(<[u8]>::to_vec))
            .collect()
    });
    objects.map_err(|error| Error::io(rlib)(std::io::Error::other(error)))
}

/// Cargo's dependency file lists the sources of the crate and of its path dependencies.
fn sources_of(rlib: &Path) -> Result<Vec<PathBuf>> {
    let path = rlib.with_extension("d");
    let rule = fs::read_to_string(&path)
        .map_err(Error::io(path))?
        .replace("\\ ", "\0");
    Ok(rule
        .split_whitespace()
        .skip(1)
        .map(|source| source.replace('\0', " ").into())
        .collect())
}

/// rustc's own dependency file, beside the crate's metadata, lists what `env!` read.
fn variables_of(artifact: &Artifact) -> Vec<String> {
    let metadata = artifact
        .filenames
        .iter()
        .find(|file| file.extension() == Some("rmeta"));
    let rules = metadata.and_then(|file| {
        fs::read_to_string(
            file.with_file_name(file.file_name()?.strip_prefix("lib")?)
                .with_extension("d"),
        )
        .ok()
    });
    let names = rules
        .iter()
        .flat_map(|rules| rules.lines())
        .filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
    names
        .filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR")
        .map(str::to_owned)
        .collect()
}
