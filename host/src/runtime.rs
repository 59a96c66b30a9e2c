use std::fmt;
use std::sync::OnceLock;

use crate::device::DeviceState;
use crate::driver::{Devices, Driver, HipDriver};
use crate::raw::hip::Hip;
use crate::raw::{Library, code};
use crate::{Device, Error, Platform, Result, platform};

/// One GPU library and its devices. Most programs never name it, and call [`Device::open`].
///
/// A runtime lasts until the process ends. Objects of two runtimes cannot be mixed, even over the same library.
pub struct Runtime {
    platform: Platform,
    backend: Backend,
    devices: Box<[OnceLock<DeviceState>]>,
}

enum Backend {
    Hip(Box<HipDriver>),
    #[cfg(feature = "nvidia")]
    Cuda(Box<crate::driver::CudaDriver>),
}

impl Runtime {
    /// The process's runtime: the one that `REDWAVE_PLATFORM` names, else the first real GPU, else the simulator.
    ///
    /// # Errors
    /// If the named platform is absent, or if the machine has a GPU that cannot be used.
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceLock<Result<&Runtime>> = OnceLock::new();
        GLOBAL.get_or_init(platform::choose).clone()
    }

    /// Opens a new runtime on `platform`, whatever `REDWAVE_PLATFORM` says.
    ///
    /// # Errors
    /// If its library or feature is missing, or it has no device.
    pub fn open(platform: Platform) -> Result<&'static Self> {
        match platform {
            Platform::Amd => Self::from_hip(platform::hip_library()?),
            #[cfg(feature = "sim")]
            Platform::Sim => {
                // SAFETY: the simulator implements HIP's functions under their names.
                Self::from_hip(unsafe {
                    Library::from_lookup("the built-in simulator", redwave_sim_core::symbol)
                })
            }
            #[cfg(feature = "nvidia")]
            Platform::Nvidia => {
                // SAFETY: a library of this name is the CUDA driver.
                Self::from_cuda(unsafe { Library::open(&["libcuda.so.1", "libcuda.so"]) }?)
            }
            #[allow(unreachable_patterns, reason = "with every feature on")]
            _ => Err(Error::PlatformDisabled(platform)),
        }
    }

    /// Opens a new runtime over any HIP library.
    ///
    /// # Errors
    /// If it lacks a required function, is older than ROCm 5.7, or has no device.
    pub fn from_hip(library: Library) -> Result<&'static Self> {
        let driver = HipDriver::new(library)?;
        let platform = if driver.is_simulator() {
            Platform::Sim
        } else {
            Platform::Amd
        };
        let count = driver.device_count();
        Self::start(platform, Backend::Hip(Box::new(driver)), count)
    }

    /// Opens a new runtime over any CUDA driver library.
    ///
    /// # Errors
    /// If it lacks a required function, or has no device.
    #[cfg(feature = "nvidia")]
    pub fn from_cuda(library: Library) -> Result<&'static Self> {
        let mut driver = crate::driver::CudaDriver::new(crate::raw::cuda::Cuda::new(library)?);
        let count = driver.start();
        Self::start(Platform::Nvidia, Backend::Cuda(Box::new(driver)), count)
    }

    fn start(
        platform: Platform,
        backend: Backend,
        count: crate::driver::Result<u32>,
    ) -> Result<&'static Self> {
        match count {
            Ok(0) => Err(Error::NoDevice {
                platform,
                cause: None,
            }),
            Ok(count) => {
                let devices = (0..count).map(|_| OnceLock::new()).collect();
                Ok(Box::leak(Box::new(Self {
                    platform,
                    backend,
                    devices,
                })))
            }
            Err(error) if error.code() == code::NO_DEVICE => Err(Error::NoDevice {
                platform,
                cause: Some(error),
            }),
            Err(error) => Err(error.into()),
        }
    }

    /// What runs the kernels. The simulator is [`Platform::Sim`] however it was loaded.
    pub fn platform(&self) -> Platform {
        self.platform
    }

    /// How many devices there are. Never 0.
    pub fn device_count(&self) -> usize {
        self.devices.len()
    }

    /// The device with this ordinal.
    ///
    /// # Errors
    /// [`Error::NoSuchDevice`], or the driver's.
    pub fn device(&'static self, ordinal: usize) -> Result<Device> {
        let slot = self.devices.get(ordinal).ok_or(Error::NoSuchDevice {
            ordinal,
            count: self.device_count(),
        })?;
        let state = match slot.get() {
            Some(state) => state,
            None => {
                let state = DeviceState::new(self, ordinal as u32)?;
                slot.get_or_init(|| state)
            }
        };
        Ok(Device(state))
    }

    /// The `Result` layer.
    pub fn driver(&self) -> &dyn Driver {
        match &self.backend {
            Backend::Hip(driver) => &**driver,
            #[cfg(feature = "nvidia")]
            Backend::Cuda(driver) => &**driver,
        }
    }

    /// The library, in which any symbol can be looked up.
    pub fn library(&self) -> &Library {
        match &self.backend {
            Backend::Hip(driver) => driver.table.library(),
            #[cfg(feature = "nvidia")]
            Backend::Cuda(driver) => driver.table.library(),
        }
    }

    /// HIP's C functions, unless the platform is NVIDIA.
    pub fn hip(&self) -> Option<&Hip> {
        match &self.backend {
            Backend::Hip(driver) => Some(&driver.table),
            #[cfg(feature = "nvidia")]
            Backend::Cuda(_) => None,
        }
    }

    /// The CUDA driver's C functions, if the platform is NVIDIA.
    #[cfg(feature = "nvidia")]
    pub fn cuda(&self) -> Option<&crate::raw::cuda::Cuda> {
        match &self.backend {
            Backend::Hip(_) => None,
            Backend::Cuda(driver) => Some(&driver.table),
        }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("platform", &self.platform)
            .field("library", &self.library().name())
            .field("devices", &self.device_count())
            .finish()
    }
}
