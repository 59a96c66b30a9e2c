//! The drivers, the runtimes and each GPU.

use std::{
    env,
    fmt::Display,
    fs::{self, File},
    io,
    path::Path,
};

use anyhow::{Result, ensure};
use hsaco_loader::TargetId;
use redwave::{Platform, Runtime};
use redwave_build::Target;

use super::Report;

const INSTALL_ROCM: &str = "sudo amdgpu-install --usecase=hip (see https://rocm.docs.amd.com), or set ROCM_PATH to an installed ROCm";

pub(super) fn amd(report: &mut Report) -> Option<Platform> {
    device_files(report);
    match redwave::__private::installed_hip() {
        Ok((library, version)) => report.ok("HIP", format_args!("{version} in {library}")),
        Err(error) if env::var_os("REDWAVE_HIP_LIBRARY").is_some_and(|path| !path.is_empty()) => {
            report.failed("HIP", error, "unset REDWAVE_HIP_LIBRARY");
            return None;
        }
        Err(error) => {
            lacking(report, "HIP", error, INSTALL_ROCM);
            return None;
        }
    }
    let remedy = "fix the failures above, then check that `rocminfo` lists the GPU";
    match Runtime::open(Platform::Amd) {
        Ok(runtime) => devices(report, runtime, remedy),
        Err(error) => {
            lacking(report, "devices", error, remedy);
            None
        }
    }
}

/// HIP opens `/dev/kfd`, and a render node for each GPU.
fn device_files(report: &mut Report) {
    let open = |path: &Path| File::options().read(true).write(true).open(path);
    let join_groups = "sudo usermod -aG render,video $USER, then log in again";
    let pass_through =
        "sudo modprobe amdgpu; or start the container with --device /dev/kfd --device /dev/dri";
    match open(Path::new("/dev/kfd")) {
        Ok(_) => {
            let processors: Vec<_> = Target::in_machine().iter().map(Target::to_string).collect();
            let listed = processors.join(", ");
            report.ok(
                "/dev/kfd",
                format_args!("can be opened; the driver lists [{listed}]"),
            );
        }
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return report.failed("/dev/kfd", error, join_groups);
        }
        Err(error) => return lacking(report, "/dev/kfd", error, pass_through),
    }
    let nodes: Vec<_> = (fs::read_dir("/dev/dri").into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("renderD"))
        .collect();
    if nodes.is_empty() {
        report.failed("/dev/dri", "has no render node", pass_through);
    } else if nodes.iter().all(|node| open(&node.path()).is_err()) {
        report.failed("/dev/dri", "no render node can be opened", join_groups);
    }
}

pub(super) fn nvidia(report: &mut Report) -> Option<Platform> {
    let remedy = "check NVIDIA's driver with `nvidia-smi`";
    match Runtime::open(Platform::Nvidia) {
        Ok(runtime) => {
            report.ok(
                "CUDA",
                format_args!(
                    "{}; build with `--features nvidia`",
                    runtime.library().name()
                ),
            );
            return devices(report, runtime, remedy);
        }
        Err(error) if Path::new("/dev/nvidiactl").exists() => report.failed("CUDA", error, remedy),
        Err(_) => {}
    }
    None
}

/// The runtime's platform, if one of its devices works.
fn devices(report: &mut Report, runtime: &'static Runtime, remedy: &str) -> Option<Platform> {
    let mut usable = None;
    for ordinal in 0..runtime.device_count() {
        let subject = format!("device {ordinal}");
        match try_device(runtime, ordinal) {
            Ok(description) => {
                report.ok(&subject, description);
                usable = Some(runtime.platform());
            }
            Err(error) => report.failed(&subject, error, remedy),
        }
    }
    usable
}

/// Copies some numbers to a device and back, and describes it.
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

/// Reports something that only an AMD GPU needs, which is no fault in a machine without one.
fn lacking(report: &mut Report, subject: &str, detail: impl Display, remedy: &str) {
    let driver = ["/dev/kfd", "/sys/class/kfd/kfd"];
    if driver.iter().any(|path| Path::new(path).exists()) {
        report.failed(subject, detail, remedy);
    } else {
        report.absent(subject, format_args!("{detail}\nfor an AMD GPU: {remedy}"));
    }
}
