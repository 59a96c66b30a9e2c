use std::ffi::c_void;

use bitflags::bitflags;

macro_rules! handles {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub *mut c_void);

        // SAFETY: the value only names an object of the driver, which every thread may use.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            /// The null value.
            pub const NULL: Self = Self(std::ptr::null_mut());
        }
    )*};
}

handles! {
    /// An address in host or device memory.
    Address;
    /// A `hipStream_t`. Null is the current device's null stream.
    StreamHandle;
    /// A `hipEvent_t`.
    EventHandle;
    /// A `hipModule_t`.
    ModuleHandle;
    /// A `hipFunction_t`.
    FunctionHandle;
    /// A `hipGraph_t`.
    GraphHandle;
    /// A `hipGraphExec_t`.
    GraphExecHandle;
}

impl Address {
    /// The address `bytes` further on.
    #[must_use]
    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_byte_add(bytes))
    }
}

impl<T> From<*mut T> for Address {
    fn from(pointer: *mut T) -> Self {
        Self(pointer.cast())
    }
}

impl<T> From<*const T> for Address {
    fn from(pointer: *const T) -> Self {
        pointer.cast_mut().into()
    }
}

bitflags! {
    /// The flags of `hipHostMalloc`, joined with `|`. CUDA has the first three and ignores the others.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PinnedFlags: u32 {
        /// No flag.
        const DEFAULT = 0;
        /// Pinned for every device.
        const PORTABLE = 1;
        /// Mapped into the device's address space. Pinned memory always is.
        const MAPPED = 2;
        /// Fast for the host to write and slow for it to read.
        const WRITE_COMBINED = 4;
        /// Not cached by the device. ROCm 6 and older ignore it.
        const UNCACHED = 0x1000_0000;
        /// Placed by the calling thread's NUMA policy.
        const NUMA_USER = 0x2000_0000;
        /// The host sees a kernel's writes while it runs.
        const COHERENT = 0x4000_0000;
        /// The device may cache it until the next synchronisation.
        const NON_COHERENT = 0x8000_0000;
    }
}

bitflags! {
    /// The flags of `hipStreamCreateWithFlags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct StreamFlags: u32 {
        /// No flag.
        const DEFAULT = 0;
        /// The stream neither waits for the null stream nor holds it up.
        const NON_BLOCKING = 1;
    }
}

bitflags! {
    /// The flags of `hipEventCreateWithFlags`, joined with `|`. CUDA has the first two and ignores the others.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EventFlags: u32 {
        /// No flag.
        const DEFAULT = 0;
        /// A waiting thread sleeps instead of spinning.
        const BLOCKING_SYNC = 1;
        /// No time stamp is taken.
        const DISABLE_TIMING = 2;
        /// Earlier writes are released to the device.
        const RELEASE_TO_DEVICE = 0x4000_0000;
        /// Earlier writes are released to the whole system.
        const RELEASE_TO_SYSTEM = 0x8000_0000;
    }
}

/// `hipMemcpyKind`. Pinned memory counts as host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CopyKind {
    /// Host to host.
    HostToHost = 0,
    /// Host to device.
    HostToDevice = 1,
    /// Device to host.
    DeviceToHost = 2,
    /// Device to the same or another device.
    DeviceToDevice = 3,
    /// The runtime tells the direction from the addresses.
    Default = 4,
}

/// `hipStreamCaptureMode`: which threads may allocate, free and synchronise during a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CaptureMode {
    /// None.
    Global = 0,
    /// All but the capturing one.
    ThreadLocal = 1,
    /// All.
    Relaxed = 2,
}

/// Rows of bytes in memory.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The first byte of the first row.
    pub address: Address,
    /// Bytes from the start of one row to the start of the next.
    pub pitch: usize,
}

/// The size of a 2-D copy or fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Bytes in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

/// The geometry of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// Blocks on each axis.
    pub blocks: [u32; 3],
    /// Threads of a block on each axis.
    pub threads: [u32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub shared_bytes: u32,
}

/// What a device is and what it can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// `gcnArchName`, such as `gfx90a:sramecc+:xnack-`. On NVIDIA, such as `sm_90`.
    pub arch: String,
    /// Bytes of device memory.
    pub total_memory: usize,
    /// Compute units, or pairs of them on RDNA.
    pub multiprocessors: u32,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// The most threads that a block may have.
    pub max_threads_per_block: u32,
    /// The most shared memory that a block may have, in bytes.
    pub shared_memory_per_block: usize,
    /// Whether kernels can use pinned host memory.
    pub can_map_host_memory: bool,
    /// Whether kernels' atomic operations work on pinned memory and a peer's. An AMD GPU needs PCIe atomics for that.
    pub has_system_atomics: bool,
}

/// How much device memory there is, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Not allocated by any process.
    pub free: usize,
    /// In all.
    pub total: usize,
}

/// The version of HIP or of the CUDA driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Version {
    /// 6 in ROCm 6.3.
    pub major: u32,
    /// 3 in ROCm 6.3.
    pub minor: u32,
    /// HIP's build number. 0 for CUDA.
    pub patch: u32,
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The text in a C character array.
pub(super) fn c_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// Leaves out the bits that have no name here. Safe code can set any, and some turn off fences that buffers rely on.
pub(super) fn named_bits<F: bitflags::Flags<Bits = u32>>(flags: F) -> u32 {
    F::from_bits_truncate(flags.bits()).bits()
}

#[cfg(test)]
mod tests {
    use super::{EventFlags, named_bits};

    #[test]
    fn a_flag_without_a_name_never_reaches_the_driver() {
        let disable_system_fence = EventFlags::from_bits_retain(0x2000_0000);
        assert_eq!(
            named_bits(disable_system_fence | EventFlags::DISABLE_TIMING),
            2
        );
    }
}
