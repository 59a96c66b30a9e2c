use std::fmt;

use bytemuck::Pod;

use super::{Grid, LaunchError, Ready};
use crate::arg::sealed::Place;
use crate::arg::{Destination, Source};
use crate::driver::Address;
use crate::memory::{Access, Mode};
use crate::module::Kernel;
use crate::{Error, Module, Result, Stream};

/// A launch of a kernel that has no typed launcher. See [`Module::launch`].
#[must_use = "nothing is launched before `submit`"]
pub struct UntypedLaunch<'a> {
    module: &'a Module,
    name: &'a str,
    stream: &'a Stream,
    grid: Grid,
    shared_bytes: usize,
    given: Vec<Given>,
    accesses: Vec<Access<'a>>,
}

enum Given {
    Value(Vec<u8>),
    Pointer(Address),
    HostMemory,
}

impl Module {
    /// Starts a launch of the kernel `name`. Give its arguments in order, and then `submit`.
    ///
    /// Their number, sizes and kinds are checked against the image's metadata.
    ///
    /// ```no_run
    /// # use redwave::{Device, Grid, Module};
    /// # let gpu = Device::open(0)?;
    /// # let stream = gpu.stream()?;
    /// let (x, mut y) = (stream.upload(&[1.0_f32; 64])?, stream.zeros::<f32>(64)?);
    /// // SAFETY: the kernel is `saxpy(float a, const float *x, float *y, size_t n)`, and checks its index.
    /// unsafe {
    ///     let module = Module::load(&gpu, &std::fs::read("saxpy.hsaco")?)?;
    ///     let launch = module.launch("saxpy", &stream, Grid::covering(64));
    ///     launch.value(2.0_f32).read(&x).write(&mut y).value(64_usize).submit()?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "hipModuleLaunchKernel")]
    pub fn launch<'a>(
        &'a self,
        name: &'a str,
        stream: &'a Stream,
        grid: Grid,
    ) -> UntypedLaunch<'a> {
        UntypedLaunch {
            module: self,
            name,
            stream,
            grid,
            shared_bytes: 0,
            given: Vec::new(),
            accesses: Vec::new(),
        }
    }
}

impl<'a> UntypedLaunch<'a> {
    /// Passes a scalar or a struct by value.
    pub fn value<T: Pod>(mut self, value: T) -> Self {
        self.given
            .push(Given::Value(bytemuck::bytes_of(&value).to_vec()));
        self
    }

    /// Passes the address of a buffer or view that the kernel only reads.
    pub fn read<T: Pod>(self, memory: &'a impl Source<T>) -> Self {
        self.memory(memory.locate().0, Mode::Read)
    }

    /// Passes the address of a buffer or view that the kernel writes.
    pub fn write<T: Pod>(self, memory: &'a mut impl Destination<T>) -> Self {
        self.memory(memory.locate_mut().0, Mode::Write)
    }

    /// Passes an address that nothing tracks, or null.
    pub fn pointer<T>(mut self, pointer: *const T) -> Self {
        self.given.push(Given::Pointer(pointer.into()));
        self
    }

    /// Gives each block this many bytes of dynamic shared memory.
    pub fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared_bytes = bytes;
        self
    }

    fn memory(mut self, place: Place<'a>, mode: Mode) -> Self {
        self.given
            .push(place.region().map_or(Given::HostMemory, |region| {
                Given::Pointer(region.device_address())
            }));
        self.accesses.extend(place.access(mode));
        self
    }

    /// Checks the launch and queues it.
    ///
    /// # Errors
    /// [`Error::NotInModule`] or [`Error::Launch`], before anything reaches the driver.
    ///
    /// # Safety
    /// The kernel must be sound with these arguments and this grid: it stays inside its buffers, has no data race, and
    /// writes nothing that was passed with `read`. Memory passed with `pointer` must outlive the launch.
    pub unsafe fn submit(self) -> Result<()> {
        let kernel = self.module.find(self.name, None)?;
        let mut arguments = self
            .lay_out(self.module.kernel(kernel))
            .map_err(|reason| Error::launch(self.name, reason))?;
        let Self {
            module,
            stream,
            ref grid,
            shared_bytes,
            ref accesses,
            ..
        } = self;
        let mut ready = Ready {
            module,
            kernel,
            stream,
            grid,
            min_threads: 0,
            shared_bytes,
            arguments: &mut arguments,
            accesses,
        };
        // SAFETY: by the caller's promise.
        unsafe { ready.submit() }
    }

    fn lay_out(&self, kernel: &Kernel) -> Result<Vec<u8>, LaunchError> {
        let mut block = Vec::new();
        let mut expected = &kernel.arguments[..];
        if kernel.fingerprint.is_some() {
            block.extend([0; 8]);
            expected = &expected[1..];
        }
        if expected.len() != self.given.len() {
            return Err(LaunchError::ArgumentCount {
                expected: expected.len(),
                given: self.given.len(),
            });
        }
        for (index, (argument, given)) in expected.iter().zip(&self.given).enumerate() {
            let describe = |is_pointer, size| {
                if is_pointer {
                    "an address".to_owned()
                } else {
                    format!("a value of {size} bytes")
                }
            };
            let mismatch = |given| {
                let expected = describe(argument.is_pointer == Some(true), argument.size as usize);
                LaunchError::ArgumentMismatch {
                    index,
                    expected,
                    given,
                }
            };
            let (bytes, is_pointer) = match given {
                Given::Value(bytes) => (&bytes[..], false),
                Given::Pointer(address) => (&address.0.addr().to_ne_bytes()[..], true),
                Given::HostMemory => return Err(mismatch("ordinary host memory".to_owned())),
            };
            if bytes.len() != argument.size as usize || argument.is_pointer == Some(!is_pointer) {
                return Err(mismatch(describe(is_pointer, bytes.len())));
            }
            block.resize(argument.offset as usize, 0);
            block.extend(bytes);
        }
        block.resize(kernel.launch_bytes(), 0);
        Ok(block)
    }
}

impl fmt::Debug for UntypedLaunch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UntypedLaunch")
            .field("kernel", &self.name)
            .field("grid", &self.grid)
            .finish_non_exhaustive()
    }
}
