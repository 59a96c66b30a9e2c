//! `cargo redwave doctor`.

use std::{
    env,
    fmt::{Display, Write as _},
    fs::{self, File},
    io::{self, Write as _},
    path::Path,
    sync::OnceLock,
};

use anyhow::{Result, ensure};
use clap::builder::styling::Style;
use hsaco_loader::TargetId;
use redwave::{Platform, Runtime};
use redwave_build::{RUST_VERSION, Target, Toolchain, rust_src};
use redwave_llvm::Llvm;

use crate::terminal::{BAD, DOUBTFUL, GOOD};

/// The variables that change which runtime and devices a program gets.
const SETTINGS: [&str; 5] = [
    "REDWAVE_",
    "ROCM_PATH",
    "HIP_VISIBLE_",
    "ROCR_VISIBLE_",
    "HSA_OVERRIDE_",
];
const INSTALL_ROCM: &str = "sudo amdgpu-install --usecase=hip (see https://rocm.docs.amd.com), or set ROCM_PATH to an installed ROCm";

pub(crate) fn install_command() -> String {
    format!("rustup toolchain install {RUST_VERSION} --profile minimal --component rust-src")
}

/// The pinned toolchain's LLVM, which need not be that of the Rust that compiled this tool.
pub(crate) fn llvm() -> Result<&'static Llvm, redwave_llvm::Error> {
    static TOOLCHAIN: OnceLock<Option<Toolchain>> = OnceLock::new();
    match TOOLCHAIN.get_or_init(|| Toolchain::find(Path::new(".")).ok()) {
        Some(toolchain) => Llvm::of_sysroot(toolchain.sysroot()),
        None => Llvm::get(),
    }
}

pub(crate) fn run() -> Result<()> {
    let mut report = Report::default();
    report.ok("redwave", env!("CARGO_PKG_VERSION"));
    let can_build = report.toolchain();
    let simulator = report.simulator();
    let platforms = [report.amd(), report.nvidia(), simulator];
    let usable: Vec<_> = platforms.into_iter().flatten().collect();
    report.settings(&usable);

    let mut names: Vec<_> = usable.iter().map(Platform::to_string).collect();
    names.dedup();
    let mut out = anstream::stdout();
    writeln!(out, "{}", report.text)?;
    if !can_build {
        writeln!(
            out,
            "Kernels cannot be built until the toolchain is mended."
        )?;
    }
    ensure!(!names.is_empty(), "no platform can run kernels");
    Ok(writeln!(out, "Kernels can run on: {}", names.join(", "))?)
}

#[derive(Default)]
struct Report {
    text: String,
}

impl Report {
    fn line(&mut self, style: Style, verdict: &str, subject: &str, detail: impl Display) {
        let detail = detail.to_string().replace('\n', &format!("\n{:21}", ""));
        let _ = writeln!(
            self.text,
            "{style}{verdict:8}{style:#} {subject:11} {detail}"
        );
    }

    fn ok(&mut self, subject: &str, detail: impl Display) {
        self.line(GOOD, "ok", subject, detail);
    }

    fn failed(&mut self, subject: &str, detail: impl Display, remedy: &str) {
        self.line(
            BAD,
            "failed",
            subject,
            format_args!("{detail}\nfix: {remedy}"),
        );
    }

    /// Something that only an AMD GPU needs, which is no fault in a machine without one.
    fn lacking(&mut self, subject: &str, detail: impl Display, remedy: &str) {
        if has_amd_driver() {
            self.failed(subject, detail, remedy);
        } else {
            let detail = format_args!("{detail}\nfor an AMD GPU: {remedy}");
            self.line(DOUBTFUL, "absent", subject, detail);
        }
    }

    fn toolchain(&mut self) -> bool {
        let toolchain = match Toolchain::find(Path::new(".")) {
            Ok(toolchain) => toolchain,
            Err(error) => {
                self.failed("toolchain", error, &install_command());
                return false;
            }
        };
        let sysroot = toolchain.sysroot().display();
        self.ok(
            "toolchain",
            format_args!("Rust {RUST_VERSION} in {sysroot}"),
        );
        let library = rust_src::find(&toolchain);
        match &library {
            Ok(library) => self.ok("rust-src", library.display()),
            Err(_) => self.failed(
                "rust-src",
                "the source of `core` is missing",
                &format!("rustup component add rust-src --toolchain {RUST_VERSION}"),
            ),
        }
        library.is_ok() && llvm().is_ok()
    }

    /// Each program has the simulator compiled in. All that it needs of the machine is LLVM.
    fn simulator(&mut self) -> Option<Platform> {
        match llvm().and_then(|llvm| llvm.disassembler("gfx1100", 32)) {
            Ok(_) => {
                self.ok("simulator", "LLVM loads, and decodes AMD machine code");
                Some(Platform::Sim)
            }
            Err(error) if env::var_os("REDWAVE_LLVM_LIBRARY").is_some() => {
                self.failed("simulator", error, "unset REDWAVE_LLVM_LIBRARY");
                None
            }
            Err(error) => {
                self.failed("simulator", error, &install_command());
                None
            }
        }
    }

    fn amd(&mut self) -> Option<Platform> {
        self.device_files();
        match redwave::__private::installed_hip() {
            Ok((library, version)) => self.ok("HIP", format_args!("{version} in {library}")),
            Err(error)
                if env::var_os("REDWAVE_HIP_LIBRARY").is_some_and(|path| !path.is_empty()) =>
            {
                self.failed("HIP", error, "unset REDWAVE_HIP_LIBRARY");
                return None;
            }
            Err(error) => {
                self.lacking("HIP", error, INSTALL_ROCM);
                return None;
            }
        }
        let remedy = "mend the lines above, then check that `rocminfo` lists the GPU";
        match Runtime::open(Platform::Amd) {
            Ok(runtime) => self.devices(runtime, remedy),
            Err(error) => {
                self.lacking("devices", error, remedy);
                None
            }
        }
    }

    /// HIP opens `/dev/kfd`, and a render node for each GPU.
    fn device_files(&mut self) {
        let open = |path: &Path| File::options().read(true).write(true).open(path);
        let join_groups = "sudo usermod -aG render,video $USER, then log in again";
        let pass_through =
            "sudo modprobe amdgpu; or start the container with --device /dev/kfd --device /dev/dri";
        match open(Path::new("/dev/kfd")) {
            Ok(_) => {
                let processors: Vec<_> =
                    Target::in_machine().iter().map(Target::to_string).collect();
                let listed = processors.join(", ");
                self.ok(
                    "/dev/kfd",
                    format_args!("can be opened; the driver lists [{listed}]"),
                );
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return self.failed("/dev/kfd", error, join_groups);
            }
            Err(error) => return self.lacking("/dev/kfd", error, pass_through),
        }
        let nodes: Vec<_> = (fs::read_dir("/dev/dri").into_iter().flatten().flatten())
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("renderD"))
            .collect();
        if nodes.is_empty() {
            self.failed("/dev/dri", "has no render node", pass_through);
        } else if nodes.iter().all(|node| open(&node.path()).is_err()) {
            self.failed("/dev/dri", "no render node can be opened", join_groups);
        }
    }

    fn nvidia(&mut self) -> Option<Platform> {
        let remedy = "check NVIDIA's driver with `nvidia-smi`";
        match Runtime::open(Platform::Nvidia) {
            Ok(runtime) => {
                self.ok(
                    "CUDA",
                    format_args!(
                        "{}; build with `--features nvidia`",
                        runtime.library().name()
                    ),
                );
                return self.devices(runtime, remedy);
            }
            Err(error) if Path::new("/dev/nvidiactl").exists() => {
                self.failed("CUDA", error, remedy)
            }
            Err(_) => {}
        }
        None
    }

    /// The runtime's platform, if one of its devices works.
    fn devices(&mut self, runtime: &'static Runtime, remedy: &str) -> Option<Platform> {
        let mut usable = None;
        for ordinal in 0..runtime.device_count() {
            let subject = format!("device {ordinal}");
            match try_device(runtime, ordinal) {
                Ok(description) => {
                    self.ok(&subject, description);
                    usable = Some(runtime.platform());
                }
                Err(error) => self.failed(&subject, error, remedy),
            }
        }
        usable
    }

    fn settings(&mut self, usable: &[Platform]) {
        for (name, value) in env::vars_os() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if !SETTINGS.iter().any(|start| name.starts_with(start)) || value.is_empty() {
                continue;
            }
            match check_setting(&name, &value, usable) {
                Ok(()) => self.line(
                    Style::new(),
                    "set",
                    "variable",
                    format_args!("{name}={value}"),
                ),
                Err(error) => {
                    let detail = format_args!("{name}={value}: {error}");
                    self.failed("variable", detail, &format!("unset {name}"));
                }
            }
        }
    }
}

fn has_amd_driver() -> bool {
    ["/dev/kfd", "/sys/class/kfd/kfd"]
        .iter()
        .any(|path| Path::new(path).exists())
}

/// Describes a device, once it has taken some numbers and given them back.
fn try_device(runtime: &'static Runtime, ordinal: usize) -> Result<String> {
    let device = runtime.device(ordinal)?;
    let properties = device.properties();
    if device.platform() != Platform::Nvidia {
        properties.arch.parse::<TargetId>()?;
    }
    let (stream, numbers) = (device.stream()?, [1_u32, 2, 3]);
    ensure!(
        stream.download(&stream.upload(&numbers)?)? == numbers,
        "a copy to it and back changed the data"
    );
    Ok(format!(
        "{}, {}, {} MiB, waves of {}",
        properties.name,
        properties.arch,
        properties.total_memory >> 20,
        properties.wave_size
    ))
}

fn check_setting(name: &str, value: &str, usable: &[Platform]) -> Result<()> {
    match name {
        "REDWAVE_ARCH" => drop(Target::parse_list(value)?),
        "REDWAVE_PLATFORM" => ensure!(
            usable.contains(&value.parse()?),
            "that platform cannot run kernels"
        ),
        _ => {}
    }
    Ok(())
}
