mod image;
mod ptx;
mod typed;

use std::collections::HashMap;
use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use hsaco_loader::signature::{Site, Variant};
use image::Image;
pub use typed::{Instance, Launchers, Signature, load};

use crate::driver::{FunctionHandle, ModuleHandle};
use crate::memory::Allocation;
use crate::owned::{Owned, Release, outside_captures};
use crate::raw::code;
use crate::{Device, DeviceBuffer, Error, Result, exit};

/// Kernels loaded on one device. A clone is cheap, and it stays loaded while any of its work is queued.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    device: Device,
    code: Owned<Code>,
    kernels: Vec<Kernel>,
    sites: HashMap<u64, Site>,
}

struct Code {
    handle: ModuleHandle,
    /// HIP keeps reading the image, which it needs aligned and outside any mapped file.
    _image: Vec<u128>,
}

impl Release for Code {
    unsafe fn release(&self, device: &Device) -> Result<()> {
        // SAFETY: by the caller's promise; queues keep a module alive until its work has finished.
        outside_captures(|| unsafe { device.driver().unload_module(self.handle) })
    }
}

/// What a launch must know of a kernel.
pub(crate) struct Kernel {
    pub(crate) name: String,
    /// Null until the module is loaded.
    pub(crate) function: FunctionHandle,
    /// Only Redwave's kernels have one, and they take the control block first.
    pub(crate) fingerprint: Option<u64>,
    pub(crate) prints: bool,
    /// The only block size allowed, and how many axes the grid may use.
    pub(crate) block: Option<([u32; 3], usize)>,
    pub(crate) max_threads: u32,
    pub(crate) static_shared: u32,
    pub(crate) arguments: Vec<Argument>,
    /// The argument block is padded to this size, which covers the hidden arguments. ROCm 5.7 and 6.0 take one of them,
    /// the size of dynamic shared memory, for the caller's, and read it from there.
    pub(crate) padded_bytes: usize,
    /// Its specialised code, and when that may run.
    pub(crate) variant: Option<Box<(Kernel, Variant)>>,
}

impl Kernel {
    /// The size of its argument block.
    pub(crate) fn own_bytes(&self) -> usize {
        let last = self.arguments.last();
        let end = last.map_or(0, |last| last.offset as usize + last.size as usize);
        end.max(self.padded_bytes)
    }

    /// The size of an argument block that also serves its variant.
    pub(crate) fn launch_bytes(&self) -> usize {
        let variant = self.variant.as_ref().map(|variant| variant.0.own_bytes());
        self.own_bytes().max(variant.unwrap_or(0))
    }
}

/// An argument's place in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Argument {
    pub(crate) offset: u32,
    pub(crate) size: u32,
    /// PTX does not always say.
    pub(crate) is_pointer: Option<bool>,
}

impl Module {
    /// Loads a code object or an offload bundle from any compiler, or on NVIDIA also PTX text.
    ///
    /// The image is validated and copied, and the code for the device's processor is chosen from a bundle.
    ///
    /// # Safety
    /// Loading runs the image's initialisers, if it has any, and they must be sound.
    #[doc(alias = "hipModuleLoadData")]
    pub unsafe fn load(device: &Device, image: &[u8]) -> Result<Self> {
        // SAFETY: by the caller's promise.
        unsafe { Self::from_image(device, Image::select(device, image)?) }
    }

    unsafe fn from_image(device: &Device, image: Image<'_>) -> Result<Self> {
        let Image {
            bytes,
            mut kernels,
            signatures,
        } = image;
        // At least one byte more, which ends PTX text.
        let mut copy = vec![0_u128; bytes.len() / 16 + 1];
        bytemuck::cast_slice_mut(&mut copy)[..bytes.len()].copy_from_slice(bytes);

        let (driver, _current) = (device.driver(), device.enter()?);
        // SAFETY: the image is validated, and moves into the module's owner without moving its bytes.
        let code = unsafe {
            let handle = device
                .retry_out_of_memory(|| Ok(driver.load_module(bytemuck::cast_slice(&copy))?))?;
            Owned::new(
                device,
                Code {
                    handle,
                    _image: copy,
                },
            )
        };
        let properties = device.properties();
        let resolve = |kernel: &mut Kernel| {
            // SAFETY: the module is live, and its device is current.
            let limits = device.retry_out_of_memory(|| unsafe {
                kernel.function = driver.function(code.handle, &c_name("kernel", &kernel.name)?)?;
                Ok(driver.prepare_function(kernel.function, properties.shared_memory_per_block)?)
            })?;
            if let Some(limits) = limits {
                (kernel.max_threads, kernel.static_shared) = limits;
            }
            kernel.max_threads = kernel.max_threads.min(properties.max_threads_per_block);
            Ok::<_, Error>(())
        };
        for kernel in &mut kernels {
            resolve(kernel)?;
            (kernel.variant.iter_mut()).try_for_each(|variant| resolve(&mut variant.0))?;
        }
        device.0.watched.call_once(|| exit::watch(device));
        let sites = signatures
            .sites
            .into_iter()
            .map(|site| (site.id, site))
            .collect();
        Ok(Self(Arc::new(Loaded {
            device: device.clone(),
            code,
            kernels,
            sites,
        })))
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.0.kernels.iter().map(|kernel| kernel.name.as_str())
    }

    /// A device variable, as a buffer that keeps the module loaded. A scalar has one element.
    ///
    /// # Errors
    /// [`Error::NotInModule`], or [`Error::Misfit`] unless the variable is a whole number of aligned `T`s.
    ///
    /// # Safety
    /// Nothing tracks the module's own use of the variable, or that through another such buffer. Keep them all on one
    /// stream, or order them yourself. Write only variables that are mutable, and only values valid for their type.
    #[doc(alias = "hipModuleGetGlobal")]
    pub unsafe fn global<T: Pod>(&self, name: &str) -> Result<DeviceBuffer<T>> {
        let device = self.device();
        let _current = device.enter()?;
        // SAFETY: the module is live, and its device is current.
        match unsafe {
            device
                .driver()
                .global(self.0.code.handle, &c_name("global", name)?)
        } {
            Ok((address, bytes)) => DeviceBuffer::new(
                Arc::new(Allocation::borrowed(
                    device,
                    address,
                    Box::new(self.clone()),
                )),
                bytes,
            ),
            Err(error) if error.code() == code::NOT_FOUND => Err(not_in_module("global", name)),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn kernel(&self, index: usize) -> &Kernel {
        &self.0.kernels[index]
    }

    /// The index of the kernel with this name and, if one is given, this fingerprint.
    pub(crate) fn find(&self, name: &str, fingerprint: Option<u64>) -> Result<usize> {
        let is_meant = |kernel: &Kernel| {
            (fingerprint.is_none() || kernel.fingerprint == fingerprint) && kernel.name == name
        };
        self.0
            .kernels
            .iter()
            .position(is_meant)
            .ok_or_else(|| not_in_module("kernel", name))
    }

    pub(crate) fn site(&self, id: u64) -> Option<&Site> {
        self.0.sites.get(&id)
    }
}

fn not_in_module(kind: &'static str, name: &str) -> Error {
    Error::NotInModule {
        kind,
        name: name.to_owned(),
    }
}

fn c_name(kind: &'static str, name: &str) -> Result<CString> {
    CString::new(name)
        .ok()
        .filter(|name| !name.is_empty())
        .ok_or_else(|| not_in_module(kind, name))
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.kernel_names().collect();
        f.debug_struct("Module")
            .field("device", &self.device().ordinal())
            .field("kernels", &kernels)
            .finish()
    }
}
