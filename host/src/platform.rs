use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fmt};

use crate::driver::{Driver, HipDriver, Version};
use crate::raw::Library;
use crate::{Error, Result, Runtime};

/// What runs the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// AMD GPUs, through ROCm's HIP.
    Amd,
    /// NVIDIA GPUs, through the CUDA driver. Needs the `nvidia` feature.
    Nvidia,
    /// Simulated AMD GPUs, on the CPU. Needs the `sim` feature, or the simulator's shared library.
    Sim,
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amd => "amd",
            Self::Nvidia => "nvidia",
            Self::Sim => "sim",
        })
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "amd" => Ok(Self::Amd),
            "nvidia" => Ok(Self::Nvidia),
            "sim" => Ok(Self::Sim),
            _ => Err(Error::UnknownPlatform(text.to_owned())),
        }
    }
}

pub(crate) fn setting(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Where HIP may be, best first: in the chosen installation, and then the newest release anywhere.
///
/// A distribution may have an old HIP on the loader's path, while AMD's packages leave `/opt/rocm` off it.
fn hip_candidates(chosen: Option<&Path>) -> Vec<PathBuf> {
    let names = [".8", ".7", ".6", ".5", ""].map(|version| format!("libamdhip64.so{version}"));
    let chosen = chosen
        .iter()
        .flat_map(|root| names.iter().map(|name| root.join("lib").join(name)));
    // Of one release, the loader's comes first: it is the one that the process has loaded, if it has any.
    let anywhere =
        (names.iter()).flat_map(|name| [name.into(), Path::new("/opt/rocm/lib").join(name)]);
    chosen.chain(anywhere).collect()
}

/// The library that `REDWAVE_HIP_LIBRARY` names, else the linked one, else the installed one.
pub(crate) fn hip_library() -> Result<Library> {
    let candidates = match setting("REDWAVE_HIP_LIBRARY") {
        Some(path) => vec![PathBuf::from(path)],
        #[cfg(feature = "linked")]
        None if cfg!(feature = "linked") => return Ok(crate::raw::hip::linked()),
        None => hip_candidates(setting("ROCM_PATH").as_ref().map(Path::new)),
    };
    // SAFETY: a library of this name, or one that the user points to, is HIP.
    unsafe { Library::open(&candidates) }
}

/// The name and version of the HIP library that would be used, even if it has no device.
pub fn installed_hip() -> Result<(String, Version)> {
    let driver = HipDriver::new(hip_library()?)?;
    let version = (&driver as &dyn Driver).version()?;
    Ok((driver.table.library().name().to_owned(), version))
}

/// The platform that `REDWAVE_PLATFORM` names, else the first real GPU, else the simulator.
pub(crate) fn choose() -> Result<&'static Runtime> {
    if let Some(name) = setting("REDWAVE_PLATFORM") {
        return Runtime::open(name.to_string_lossy().parse()?);
    }
    let amd = match Runtime::open(Platform::Amd) {
        Ok(runtime) => return Ok(announce(runtime)),
        Err(
            error @ (Error::LibraryNotFound { .. }
            | Error::MissingSymbol { .. }
            | Error::OldHip { .. }),
        ) if setting("REDWAVE_HIP_LIBRARY").is_some() => {
            return Err(error);
        }
        Err(error) => error,
    };
    let nvidia = match Runtime::open(Platform::Nvidia) {
        Ok(runtime) => return Ok(runtime),
        Err(error) => error,
    };
    let unusable = |platform, cause, advice| {
        Err(Error::UnusableGpu {
            platform,
            cause: Box::new(cause),
            advice,
        })
    };
    if ["/dev/kfd", "/sys/class/kfd/kfd"]
        .iter()
        .any(|path| Path::new(path).exists())
    {
        return unusable(
            Platform::Amd,
            amd,
            "Install ROCm and check that you may open /dev/kfd",
        );
    }
    if cfg!(feature = "nvidia") && Path::new("/dev/nvidiactl").exists() {
        return unusable(
            Platform::Nvidia,
            nvidia,
            "Check NVIDIA's driver with nvidia-smi",
        );
    }
    if cfg!(feature = "sim") {
        Runtime::open(Platform::Sim).map(announce)
    } else {
        Err(amd)
    }
}

/// Says so when the simulator is used without having been asked for by name.
fn announce(runtime: &'static Runtime) -> &'static Runtime {
    if runtime.platform() == Platform::Sim {
        eprintln!(
            "redwave: no GPU in use; kernels run on the simulator (REDWAVE_PLATFORM=sim hides this line)"
        );
    }
    runtime
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn the_chosen_installation_comes_first_and_then_the_newest_release() {
        let candidates = super::hip_candidates(Some(Path::new("/chosen")));
        let best_first = [
            "/chosen/lib/libamdhip64.so.5",
            "/opt/rocm/lib/libamdhip64.so.8",
            "libamdhip64.so.7",
            "/opt/rocm/lib/libamdhip64.so.7",
            "/opt/rocm/lib/libamdhip64.so.6",
            "libamdhip64.so.5",
            "libamdhip64.so",
        ];
        let place = |path| candidates.iter().position(|found| found == Path::new(path));
        assert!(best_first.map(|path| place(path).expect(path)).is_sorted());
    }
}
