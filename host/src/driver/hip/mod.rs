mod memory;
mod modules;
mod streams;

use std::ffi::{CStr, c_char, c_int, c_void};

use bytemuck::Zeroable;

use super::sealed::{Previous, Switch};
use super::*;
use crate::raw::hip::{
    ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, DevicePropertiesR0000, DevicePropertiesR0600, Hip,
};
use crate::raw::{Code, Library, code};

type LastFinding = unsafe extern "C" fn() -> *const c_char;

/// [`Driver`] over ROCm or the simulator.
pub(crate) struct HipDriver {
    pub(crate) table: Hip,
    last_finding: Option<LastFinding>,
}

impl HipDriver {
    /// # Errors
    /// If `library` lacks a function, or is a release that cannot load our code objects.
    pub(crate) fn new(library: Library) -> crate::Result<Self> {
        let table = Hip::new(library)?;
        let last_finding = table
            .library()
            .symbol("redwaveSimLastFinding")
            .map(|address| {
                // SAFETY: this is the type that the simulator gives the symbol.
                unsafe { std::mem::transmute::<*const c_void, LastFinding>(address) }
            });
        let driver = Self {
            table,
            last_finding,
        };
        let version = driver.version()?;
        if (version.major, version.minor) < (5, 7) {
            let library = driver.table.library().name().to_owned();
            return Err(crate::Error::OldHip { library, version });
        }
        Ok(driver)
    }

    pub(crate) fn is_simulator(&self) -> bool {
        self.last_finding.is_some()
    }

    #[inline]
    fn check(&self, call: &'static str, code: Code) -> Result<()> {
        if code == code::SUCCESS {
            Ok(())
        } else {
            Err(self.failure(call, code))
        }
    }

    #[cold]
    fn failure(&self, call: &'static str, code: Code) -> DriverError {
        let finding = self
            .last_finding
            .filter(|_| code != code::NOT_READY)
            .and_then(|last_finding| {
                // SAFETY: the function returns null or a C string that lasts until this thread's next call.
                let text = unsafe { last_finding().as_ref().map(|text| CStr::from_ptr(text)) }?;
                (!text.is_empty()).then(|| text.to_string_lossy().into_owned())
            });
        if let Some(take_last_error) = self.table.hipGetLastError
            && code != code::NOT_READY
        {
            // ROCm 7 keeps a failure as the thread's last error, where another library would take it for its own.
            // SAFETY: the function has no arguments.
            unsafe { take_last_error() };
        }
        DriverError::new(call, code, code::name(code).map(str::to_owned), finding)
    }

    /// False also where the runtime cannot say, as ROCm 5 cannot.
    fn has_host_atomics(&self, device: u32) -> Result<bool> {
        let (mut value, attribute) = (0, ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED);
        match call_optional!(self.hipDeviceGetAttribute(&mut value, attribute, device as c_int)) {
            Err(error) if matches!(error.code(), code::INVALID_VALUE | code::NOT_SUPPORTED) => {
                Ok(false)
            }
            result => result.map(|()| value != 0),
        }
    }
}

impl Switch for HipDriver {
    fn enter(&self, device: u32) -> Result<Option<Previous>> {
        let current = self.current_device()?;
        if current == device {
            return Ok(None);
        }
        self.set_device(device)
            .map(|()| Some(Previous(current as usize)))
    }

    unsafe fn leave(&self, previous: Previous) -> Result<()> {
        self.set_device(previous.0 as u32)
    }
}

macro_rules! properties_from {
    ($raw:ident, $has_system_atomics:expr) => {
        Properties {
            name: c_text(&$raw.name),
            arch: c_text(&$raw.gcn_arch_name),
            total_memory: $raw.total_global_mem,
            multiprocessors: $raw.multi_processor_count as u32,
            wave_size: $raw.warp_size as u32,
            max_threads_per_block: $raw.max_threads_per_block as u32,
            shared_memory_per_block: $raw.shared_mem_per_block,
            can_map_host_memory: $raw.can_map_host_memory != 0,
            has_system_atomics: $has_system_atomics,
        }
    };
}

impl Driver for HipDriver {}

impl Devices for HipDriver {
    fn version(&self) -> Result<Version> {
        let mut version = 0;
        call!(self.hipRuntimeGetVersion(&mut version))?;
        let version = version as u32;
        Ok(Version {
            major: version / 10_000_000,
            minor: version / 100_000 % 100,
            patch: version % 100_000,
        })
    }

    fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        call!(self.hipGetDeviceCount(&mut count)).map(|()| count as u32)
    }

    fn set_device(&self, device: u32) -> Result<()> {
        call!(self.hipSetDevice(device as c_int))
    }

    fn current_device(&self) -> Result<u32> {
        let mut device = 0;
        call!(self.hipGetDevice(&mut device)).map(|()| device as u32)
    }

    fn properties(&self, device: u32) -> Result<Properties> {
        if self.table.hipGetDevicePropertiesR0600.is_some() {
            let mut raw = DevicePropertiesR0600::zeroed();
            call_optional!(self.hipGetDevicePropertiesR0600(&mut raw, device as c_int))?;
            Ok(properties_from!(raw, self.has_host_atomics(device)?))
        } else {
            let mut raw = DevicePropertiesR0000::zeroed();
            call!(self.hipGetDeviceProperties(&mut raw, device as c_int))?;
            Ok(properties_from!(raw, self.has_host_atomics(device)?))
        }
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let mut info = MemoryInfo { free: 0, total: 0 };
        call!(self.hipMemGetInfo(&mut info.free, &mut info.total)).map(|()| info)
    }

    fn synchronize_device(&self) -> Result<()> {
        call!(self.hipDeviceSynchronize())
    }

    fn can_access_peer(&self, device: u32, peer: u32) -> Result<bool> {
        let mut can = 0;
        call!(self.hipDeviceCanAccessPeer(&mut can, device as c_int, peer as c_int))
            .map(|()| can != 0)
    }

    fn enable_peer_access(&self, peer: u32) -> Result<()> {
        call!(self.hipDeviceEnablePeerAccess(peer as c_int, 0))
    }
}
