//! The nested Cargo build, which turns a kernel crate and its dependencies into bitcode.

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
};

use cargo_metadata::{Artifact, Message, diagnostic::DiagnosticLevel};
use object::read::archive::ArchiveFile;

use crate::{
    Builder, Error, Result, Toolchain,
    config::{self, Config},
    files,
    inputs::Inputs,
    profile::Profiles,
    project::{Project, manifest_of},
    sysroot::{Sysroot, rustc_flags},
    target::Architecture,
};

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
    pub(crate) inputs: Inputs,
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
    let project = Project::of(builder, toolchain, manifest, work)?;
    let mut cargo = command(toolchain, architecture, &project, work, &sysroot);
    let workspace = manifest_of(&project.workspace)?;
    let config = Config::read(&project.directory, &project.arguments);
    let mut profiles = Profiles::new(&workspace, &config);
    for setting in profiles.overrides(&project.profile) {
        cargo.args(["--config", &setting]);
    }
    let messages = run(&mut cargo, builder)?;

    // The others are build scripts, macros and their dependencies, built for the host.
    let for_device = work.join(architecture.triple());
    let mut libraries: Vec<(&Artifact, &Path)> = messages
        .iter()
        .filter_map(|message| {
            let Message::CompilerArtifact(artifact) = message else {
                return None;
            };
            let mut files = artifact.filenames.iter();
            let rlib = files
                .find(|file| file.starts_with(&for_device) && file.extension() == Some("rlib"))?;
            Some((artifact, rlib.as_std_path()))
        })
        .collect();
    // Cargo reports them as they finish, and the order of linking shows in the output.
    libraries.sort_by_key(|(artifact, _)| (&artifact.target.name, &artifact.package_id));
    let library_of = |wanted: &Path| {
        let wanted = fs::canonicalize(wanted).ok();
        libraries
            .iter()
            .find(|(artifact, _)| fs::canonicalize(&artifact.manifest_path).ok() == wanted)
            .ok_or_else(|| Error::NoKernels(manifest.to_owned()))
    };
    let ((kernels, _), (_, root)) = (library_of(manifest)?, library_of(&project.manifest)?);

    let mut modules = bitcode_in(&sysroot.core)?;
    for (_, rlib) in &libraries {
        modules.extend(bitcode_in(rlib)?);
    }
    let mut inputs = Inputs::of(&messages, root, &project.workspace, work)?;
    inputs.variables.extend(profiles.variables);
    inputs.sources.extend(config.paths);
    Ok(Compiled {
        crate_name: kernels.target.name.replace('-', "_"),
        modules,
        inputs,
    })
}

fn command(
    toolchain: &Toolchain,
    architecture: Architecture,
    project: &Project,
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
    if let Some(home) = config::home() {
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
    cargo
        .current_dir(&project.directory)
        .args(["build", "--release", "--lib", "--manifest-path"])
        .arg(&project.manifest)
        .args(&project.arguments);

    // Each of these overrides what the user's environment, configuration or arguments say.
    cargo
        .env("RUSTC", toolchain.program("rustc"))
        .env("RUSTC_WRAPPER", "")
        .env("RUSTC_WORKSPACE_WRAPPER", "")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        .args(["--message-format=json", "--color=never"])
        .args(["--target", architecture.triple(), "--target-dir"])
        .arg(work)
        .args(["-Zhost-config", "-Ztarget-applies-to-host"]);
    let work = toml::Value::from(work.display().to_string());
    for setting in [
        format!("build.build-dir={work}"),
        format!("build.dep-info-basedir={work}"),
        "profile.release.lto=false".to_owned(),
        // A failed convergence check names its lines, whether or not the image keeps the tables.
        "profile.release.debug='line-tables-only'".to_owned(),
        // Build scripts get the empty form of this crate, and keep the user's linker.
        format!(
            "host.{}.rustflags=['--cfg=redwave_nested']",
            toolchain.host()
        ),
        "target-applies-to-host=true".to_owned(),
    ] {
        cargo.args(["--config", &setting]);
    }
    cargo
}

/// Reports each crate as Cargo starts on it, and returns Cargo's messages if all of them compile.
fn run(cargo: &mut Command, builder: &Builder) -> Result<Vec<Message>> {
    let (status_lines, writer) = io::pipe().map_err(Error::io("cargo"))?;
    let mut complaints = Vec::new();
    let output = thread::scope(|scope| {
        scope.spawn(|| {
            for line in BufReader::new(status_lines).split(b'\n').flatten() {
                let line = String::from_utf8_lossy(&line).into_owned();
                match line.strip_prefix("   Compiling ") {
                    Some(package) => builder.report(package),
                    None => complaints.push(line),
                }
            }
        });
        let output = cargo.stderr(writer).output();
        // Closes this end of the pipe.
        cargo.stderr(Stdio::null());
        output
    })
    .map_err(Error::io("cargo"))?;

    let messages: Vec<_> = Message::parse_stream(output.stdout.as_slice())
        .flatten()
        .collect();
    let mut diagnostics: String = messages
        .iter()
        .filter_map(|message| match message {
            Message::CompilerMessage(message)
                if message.message.level == DiagnosticLevel::Error =>
            {
                message.message.rendered.as_deref()
            }
            _ => None,
        })
        .collect();
    if ["crate for `std`", "crate for `alloc`"]
        .iter()
        .any(|missing| diagnostics.contains(missing))
    {
        // The rest follow from the missing prelude, and can number hundreds.
        diagnostics.truncate(diagnostics.find("\n\n").unwrap_or(diagnostics.len()));
        diagnostics.push_str("\n\nnote: a GPU has neither `std` nor `alloc`. A kernel crate and its dependencies must be `#![no_std]`\n");
    }
    if !diagnostics.is_empty() {
        Err(Error::Compile { diagnostics })
    } else if !output.status.success() {
        Err(Error::Tool {
            program: "cargo".to_owned(),
            output: complaints.join("\n"),
        })
    } else {
        Ok(messages)
    }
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
    objects.map_err(|error| Error::io(rlib)(io::Error::other(error)))
}
