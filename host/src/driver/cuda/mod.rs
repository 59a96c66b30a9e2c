mod memory;
mod modules;
mod streams;

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::OnceLock;

use super::sealed::{Previous, Switch};
use super::*;
use crate::raw::cuda::Cuda;
use crate::raw::{Code, code};

// CUdevice_attribute.
const MAX_THREADS_PER_BLOCK: c_uint = 1;
const WARP_SIZE: c_uint = 10;
const MULTIPROCESSOR_COUNT: c_uint = 16;
const CAN_MAP_HOST_MEMORY: c_uint = 19;
const COMPUTE_CAPABILITY_MAJOR: c_uint = 75;
const COMPUTE_CAPABILITY_MINOR: c_uint = 76;
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_uint = 97;

/// [`Driver`] over the CUDA driver. "The current device" is its primary context, which CUDA's libraries use too.
pub(crate) struct CudaDriver {
    pub(crate) table: Cuda,
    /// Retained on first use, for ever.
    contexts: Box<[OnceLock<Address>]>,
}

impl CudaDriver {
    pub(crate) fn new(table: Cuda) -> Self {
        Self {
            table,
            contexts: Box::default(),
        }
    }

    /// Initialises CUDA and counts the devices.
    pub(crate) fn start(&mut self) -> Result<u32> {
        call!(self.cuInit(0))?;
        let count = self.device_count()?;
        self.contexts = (0..count).map(|_| OnceLock::new()).collect();
        Ok(count)
    }

    #[inline]
    fn check(&self, call: &'static str, code: Code) -> Result<()> {
        if code == code::SUCCESS {
            Ok(())
        } else {
            Err(self.failure(call, code, None))
        }
    }

    #[cold]
    fn failure(&self, call: &'static str, code: Code, detail: Option<String>) -> DriverError {
        let mut name = null();
        // SAFETY: the call leaves null or a static C string in `name`.
        let name = unsafe {
            (self.table.cuGetErrorName)(code, &mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        DriverError::new(call, code, name, detail)
    }

    fn device(&self, ordinal: u32) -> Result<c_int> {
        let mut device = 0;
        call!(self.cuDeviceGet(&mut device, ordinal as c_int)).map(|()| device)
    }

    fn context(&self, ordinal: u32) -> Result<*mut c_void> {
        let slot = self.contexts.get(ordinal as usize);
        if let Some(context) = slot.and_then(OnceLock::get) {
            return Ok(context.0);
        }
        let (device, mut context) = (self.device(ordinal)?, Address::NULL);
        call!(self.cuDevicePrimaryCtxRetain(&mut context.0, device))?;
        Ok(slot.map_or(context, |slot| *slot.get_or_init(|| context)).0)
    }

    fn current_context(&self) -> Result<*mut c_void> {
        let mut context = null_mut();
        call!(self.cuCtxGetCurrent(&mut context)).map(|()| context)
    }

    /// This driver, once the thread has a context. As in HIP, a new thread starts on device 0.
    fn ready(&self) -> Result<&Self> {
        if self.current_context()?.is_null() {
            self.set_device(0)?;
        }
        Ok(self)
    }
}

impl Switch for CudaDriver {
    fn enter(&self, device: u32) -> Result<Option<Previous>> {
        let (current, wanted) = (self.current_context()?, self.context(device)?);
        if current == wanted {
            return Ok(None);
        }
        call!(self.cuCtxSetCurrent(wanted))?;
        // A thread that had no context keeps this one, which saves its later calls the switch.
        Ok((!current.is_null()).then(|| Previous(current.expose_provenance())))
    }

    unsafe fn leave(&self, previous: Previous) -> Result<()> {
        call!(self.cuCtxSetCurrent(with_exposed_provenance_mut(previous.0)))
    }
}

impl Driver for CudaDriver {}

impl Devices for CudaDriver {
    fn version(&self) -> Result<Version> {
        let mut version = 0;
        call!(self.cuDriverGetVersion(&mut version))?;
        let version = version as u32;
        Ok(Version {
            major: version / 1000,
            minor: version % 1000 / 10,
            patch: 0,
        })
    }

    fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        call!(self.cuDeviceGetCount(&mut count)).map(|()| count as u32)
    }

    fn set_device(&self, device: u32) -> Result<()> {
        let context = self.context(device)?;
        call!(self.cuCtxSetCurrent(context))
    }

    fn current_device(&self) -> Result<u32> {
        let cuda = self.ready()?;
        let mut device = 0;
        call!(cuda.cuCtxGetDevice(&mut device)).map(|()| device as u32)
    }

    fn properties(&self, device: u32) -> Result<Properties> {
        let device = self.device(device)?;
        let attribute = |attribute| {
            let mut value = 0;
            call!(self.cuDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
        };
        let (mut name, mut total_memory) = ([0_u8; 256], 0);
        call!(self.cuDeviceGetName(name.as_mut_ptr().cast(), 256, device))?;
        call!(self.cuDeviceTotalMem_v2(&mut total_memory, device))?;
        Ok(Properties {
            name: c_text(&name),
            arch: format!(
                "sm_{}{}",
                attribute(COMPUTE_CAPABILITY_MAJOR)?,
                attribute(COMPUTE_CAPABILITY_MINOR)?
            ),
            total_memory,
            multiprocessors: attribute(MULTIPROCESSOR_COUNT)?,
            wave_size: attribute(WARP_SIZE)?,
            max_threads_per_block: attribute(MAX_THREADS_PER_BLOCK)?,
            shared_memory_per_block: attribute(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
            can_map_host_memory: attribute(CAN_MAP_HOST_MEMORY)? != 0,
            // Over PCIe they are atomic only among one GPU's threads. That is enough, since a launch borrows its `Atomics` exclusively.
            has_system_atomics: true,
        })
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let cuda = self.ready()?;
        let mut info = MemoryInfo { free: 0, total: 0 };
        call!(cuda.cuMemGetInfo_v2(&mut info.free, &mut info.total)).map(|()| info)
    }

    fn synchronize_device(&self) -> Result<()> {
        let cuda = self.ready()?;
        call!(cuda.cuCtxSynchronize())
    }

    fn can_access_peer(&self, device: u32, peer: u32) -> Result<bool> {
        let (device, peer, mut can) = (self.device(device)?, self.device(peer)?, 0);
        if device != peer {
            call!(self.cuDeviceCanAccessPeer(&mut can, device, peer))?;
        }
        Ok(can != 0)
    }

    fn enable_peer_access(&self, peer: u32) -> Result<()> {
        let (cuda, peer) = (self.ready()?, self.context(peer)?);
        call!(cuda.cuCtxEnablePeerAccess(peer, 0))
    }
}
