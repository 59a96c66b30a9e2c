use std::arch::asm;
use std::mem::MaybeUninit;
use std::slice;

use arrayvec::ArrayVec;
use bytemuck::{CheckedBitPattern, Pod};
use hsaco_loader::signature::{MAX_ARGUMENT_BYTES, ParameterKind as Kind};

use super::{Grid, LaunchError, Ready, Tiling, tiling};
use crate::arg::{DeviceWrite, Element, Read, Read2d, Write, Write2d};
use crate::memory::{Access, Mode, Plane, Region};
use crate::module::Signature;
use crate::{Error, Module, Result, Stream};

const MAX_BUFFERS: usize = 32;
/// What a code object's hidden arguments take, after the others.
const HIDDEN_ARGUMENT_BYTES: usize = 256;
const ARGUMENT_CAPACITY: usize = MAX_ARGUMENT_BYTES as usize + HIDDEN_ARGUMENT_BYTES;

/// Lays out the arguments of a `#[kernel]`: one call for each parameter but `Shared`, then `submit`.
pub struct Launch<'a> {
    module: &'a Module,
    signature: &'static Signature,
    stream: &'a Stream,
    grid: Grid,
    /// The index of the next parameter.
    next: usize,
    min_threads: usize,
    shared_bytes: usize,
    error: Option<LaunchError>,
    /// These are on the stack, so that a launch allocates nothing.
    accesses: ArrayVec<Access<'a>, MAX_BUFFERS>,
    arguments: ArrayVec<u8, ARGUMENT_CAPACITY>,
    tilings: ArrayVec<Tiling, MAX_BUFFERS>,
}

impl<'a> Launch<'a> {
    /// Starts a launch of the kernel that has `signature`.
    #[inline(always)]
    pub fn new(
        module: &'a Module,
        signature: &'static Signature,
        stream: &'a Stream,
        grid: Grid,
    ) -> Self {
        Self {
            module,
            signature,
            stream,
            grid,
            next: 0,
            min_threads: 0,
            shared_bytes: 0,
            error: None,
            accesses: ArrayVec::new(),
            arguments: ArrayVec::new(),
            tilings: ArrayVec::new(),
        }
    }

    /// Passes a `Value`.
    #[inline]
    pub fn value<T: CheckedBitPattern>(&mut self, value: &T) {
        let mut copy = MaybeUninit::new(*value);
        // SAFETY: for all that the compiler knows, the empty assembly writes the copy. So its padding then has fixed bits.
        let bytes = unsafe {
            asm!("/* {} */", in(reg) copy.as_mut_ptr(), options(nostack, preserves_flags));
            slice::from_raw_parts(copy.as_ptr().cast(), size_of::<T>())
        };
        self.push_value(bytes);
    }

    /// Makes [`Grid::auto`] cover an output.
    #[inline(always)]
    pub fn cover(&mut self, output: impl FnOnce() -> Tiling) {
        if self.grid == Grid::auto() && self.tilings.try_push(output()).is_err() {
            self.fail(LaunchError::TooManyArguments);
        }
    }

    /// Passes a `Slice`.
    #[inline]
    pub fn read<T: Element>(&mut self, memory: &'a impl Read<T>) {
        let slice = memory.view();
        self.push_region(slice.region, (slice.len(), size_of::<T>()), Mode::Read);
    }

    /// Passes an `Output`, an `OutputPerThread`, `Cells` or `Atomics`.
    #[inline]
    pub fn write<T: Element>(&mut self, memory: &'a mut impl Write<T>) {
        let slice = memory.view_mut();
        self.push_region(slice.region, (slice.len(), size_of::<T>()), Mode::Write);
    }

    /// As `write`, for memory that must be the launching device's own.
    #[inline]
    pub fn device_write<T: Pod>(&mut self, memory: &'a mut impl DeviceWrite<T>) {
        let slice = memory.view_mut();
        let owner = slice.view().device();
        if owner != self.stream.device() {
            self.error.get_or_insert(LaunchError::NotLocal {
                index: self.next,
                owner: owner.ordinal(),
            });
        }
        self.push_region(slice.region, (slice.len(), size_of::<T>()), Mode::Write);
    }

    /// Passes a `View2d`.
    #[inline]
    pub fn read_2d<T: Pod>(&mut self, memory: &'a impl Read2d<T>) {
        self.push_plane(memory.view().plane, size_of::<T>(), Mode::Read);
    }

    /// Passes an `Output2d`.
    #[inline]
    pub fn write_2d<T: Pod>(&mut self, memory: &'a mut impl Write2d<T>) {
        self.push_plane(memory.view_mut().plane, size_of::<T>(), Mode::Write);
    }

    /// Passes `DynamicShared` of `len` elements.
    #[inline]
    pub fn dynamic_shared<T: Pod>(&mut self, len: usize) {
        self.push_shared(len, size_of::<T>(), align_of::<T>());
    }

    /// Checks the launch and queues it. It borrows, since a move would copy the whole argument block.
    ///
    /// # Safety
    /// The kernel must be sound for all arguments that keep the guarantees of `docs/abi.md`.
    pub unsafe fn submit(&mut self) -> Result<()> {
        let Signature {
            name,
            fingerprint,
            parameters,
        } = self.signature;
        self.start();
        if parameters[self.next..]
            .iter()
            .any(|parameter| parameter.kind != Kind::Shared)
        {
            self.error.get_or_insert(LaunchError::ArgumentCount {
                expected: parameters.len(),
                given: self.next,
            });
        }
        if let Some(reason) = &self.error {
            return Err(Error::launch(name, reason.clone()));
        }
        let kernel = self.module.find(name, Some(*fingerprint))?;
        self.pad_to(self.module.kernel(kernel).launch_bytes())
            .map_err(|reason| Error::launch(name, reason))?;
        if !self.tilings.is_empty() {
            // The image has the block, which through `cfg` may differ from the one in the host's source.
            let (declared, device) = (self.module.kernel(kernel).block, self.module.device());
            let fitted = tiling::covering(&self.tilings, declared, device.properties().wave_size);
            self.grid = fitted.unwrap_or(self.grid);
        }
        let mut ready = Ready {
            module: self.module,
            kernel,
            stream: self.stream,
            grid: &self.grid,
            min_threads: self.min_threads,
            shared_bytes: self.shared_bytes,
            arguments: self.arguments.as_mut_slice(),
            accesses: self.accesses.as_slice(),
        };
        // SAFETY: the arguments match the signature and borrow as the ABI says; the caller vouches for the kernel.
        unsafe { ready.submit() }
    }

    /// Reserves the place of the control block's address, unless that is done.
    #[inline]
    fn start(&mut self) {
        if self.arguments.is_empty() {
            self.arguments.extend([0; 8]);
        }
    }

    /// Appends zeros until the arguments have `len` bytes.
    #[inline]
    fn pad_to(&mut self, len: usize) -> Result<(), LaunchError> {
        // A copy from zeros is one `memcpy`, where pushing them would be a loop.
        static ZEROS: [u8; ARGUMENT_CAPACITY] = [0; ARGUMENT_CAPACITY];
        let padding = ZEROS.get(..len.saturating_sub(self.arguments.len()));
        self.append(padding.ok_or(LaunchError::TooManyArguments)?)
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) -> Result<(), LaunchError> {
        (self.arguments.try_extend_from_slice(bytes)).or(Err(LaunchError::TooManyArguments))
    }

    /// Appends `bytes` at the next multiple of `align`, or of 16 if that is less.
    #[inline]
    fn append_aligned(&mut self, bytes: &[u8], align: usize) -> Result<(), LaunchError> {
        let padding = self.arguments.len().wrapping_neg() % align.min(16);
        if padding != 0 && !bytes.is_empty() {
            self.pad_to(self.arguments.len() + padding)?;
        }
        self.append(bytes)
    }

    /// Checks that the next parameter has this size and one of these kinds, and has `pass` pass it.
    #[inline]
    fn push(
        &mut self,
        kinds: &[Kind],
        size: usize,
        pass: impl FnOnce(&mut Self, Kind) -> Result<(), LaunchError>,
    ) {
        self.start();
        let parameters = self.signature.parameters;
        let result = match parameters
            .iter()
            .enumerate()
            .skip(self.next)
            .find(|(_, parameter)| parameter.kind != Kind::Shared)
        {
            Some((index, parameter))
                if parameter.size == size && kinds.contains(&parameter.kind) =>
            {
                self.next = index + 1;
                pass(self, parameter.kind)
            }
            Some((index, parameter)) => Err(mismatch(
                index,
                (parameter.kind, parameter.size),
                (kinds[0], size),
            )),
            None => Err(LaunchError::ArgumentCount {
                expected: parameters.len(),
                given: parameters.len() + 1,
            }),
        };
        if let Err(error) = result {
            self.error.get_or_insert(error);
        }
    }

    fn push_value(&mut self, bytes: &[u8]) {
        self.push(&[Kind::Value], bytes.len(), |launch, _| {
            let align = launch.signature.parameters[launch.next - 1].align;
            launch.append_aligned(bytes, align)
        });
    }

    /// Makes the launch fail, unless it has an earlier error.
    pub(super) fn fail(&mut self, error: LaunchError) {
        self.error.get_or_insert(error);
    }

    /// Passes an empty `Slice`.
    pub(super) fn push_nothing<T>(&mut self) {
        let slice = [align_of::<T>() as u64, 0];
        self.push(&[Kind::Slice], size_of::<T>(), |launch, _| {
            launch.append_aligned(bytemuck::bytes_of(&slice), 8)
        });
    }

    pub(super) fn push_region(
        &mut self,
        region: Region<'a>,
        (len, size): (usize, usize),
        mode: Mode,
    ) {
        let kinds: &[_] = if mode == Mode::Read {
            &[Kind::Slice]
        } else {
            &[
                Kind::Output,
                Kind::OutputPerThread,
                Kind::Atomics,
                Kind::Cells,
            ]
        };
        self.push(kinds, size, |launch, kind| {
            if kind == Kind::OutputPerThread {
                launch.min_threads = launch.min_threads.max(len);
            }
            let mode = match kind {
                Kind::Atomics => launch.check_atomics(region).map(|()| Mode::Update)?,
                Kind::Cells => Mode::Update,
                _ => mode,
            };
            launch.push_memory(region, region.access(mode), &[len as u64])
        });
    }

    /// Without PCIe atomics, an AMD GPU's atomic operation on memory across the bus does nothing.
    fn check_atomics(&self, region: Region<'_>) -> Result<(), LaunchError> {
        let (device, memory) = (self.stream.device(), region.allocation);
        let is_local = !memory.is_pinned && memory.device == *device;
        if is_local || region.bytes == 0 || device.properties().has_system_atomics {
            Ok(())
        } else {
            Err(LaunchError::NoSystemAtomics {
                index: self.next - 1,
            })
        }
    }

    fn push_plane(&mut self, plane: Plane<'a>, size: usize, mode: Mode) {
        let kind = if mode == Mode::Read {
            Kind::View2d
        } else {
            Kind::Output2d
        };
        let (width, height, pitch) = (plane.extent.width / size, plane.extent.height, plane.pitch);
        self.push(&[kind], size, |launch, _| {
            let [Ok(width), Ok(height), Ok(pitch)] = [width, height, pitch].map(i32::try_from)
            else {
                return Err(LaunchError::ViewTooLarge { height, pitch });
            };
            launch.push_memory(plane.region, plane.access(mode), &[width, height, pitch])
        });
    }

    #[inline]
    fn push_memory(
        &mut self,
        region: Region<'a>,
        access: Access<'a>,
        shape: &[impl Pod],
    ) -> Result<(), LaunchError> {
        (self.accesses.try_push(access)).or(Err(LaunchError::TooManyArguments))?;
        self.append_aligned(&(region.device_address().0.addr() as u64).to_ne_bytes(), 8)?;
        self.append(bytemuck::cast_slice(shape))
    }

    fn push_shared(&mut self, len: usize, size: usize, align: usize) {
        self.push(&[Kind::DynamicShared], size, |launch, _| {
            // A size that saturates here, or is cut to 32 bits below, fails the check against the device's limit.
            let offset = launch
                .shared_bytes
                .checked_next_multiple_of(align.max(redwave_abi::SHARED_ALIGN as usize))
                .unwrap_or(usize::MAX);
            launch.shared_bytes = offset.saturating_add(len.saturating_mul(size));
            launch.append_aligned(bytemuck::bytes_of(&[offset as u32, len as u32]), 4)
        });
    }
}

#[cold]
fn mismatch(index: usize, expected: (Kind, usize), given: (Kind, usize)) -> LaunchError {
    let [expected, given] =
        [expected, given].map(|(kind, size)| format!("{kind:?} of size {size}"));
    LaunchError::ArgumentMismatch {
        index,
        expected,
        given,
    }
}
