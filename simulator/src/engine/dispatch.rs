//! What the runtime asks the engine to run.

use super::program::Kernel;
use crate::memory::AddressSpace;

/// How much a launch checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Check {
    /// The checks that are always on.
    #[default]
    Memory,
    All,
}

/// How to run a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) check: Check,
    /// Shuffles the order of waves. The launch then uses one core, so that the order repeats.
    pub(crate) seed: Option<u64>,
    /// Runs one workgroup at a time, from the last to the first.
    pub(crate) last_first: bool,
    /// How many instructions one core may run without ending a workgroup.
    pub(crate) work_bound: u64,
    /// Whether to fill in the [`Counters`](super::counters::Counters).
    pub(crate) counters: bool,
    /// HIP's `hipLimitStackSize`: a thread's private memory when the compiler could not bound its stack.
    pub(crate) stack_bytes: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            check: Check::Memory,
            seed: None,
            last_first: false,
            work_bound: 1 << 31,
            counters: false,
            stack_bytes: 1024,
        }
    }
}

/// One launch of a kernel.
pub(crate) struct Dispatch<'a> {
    pub(crate) kernel: &'a Kernel,
    /// In blocks.
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) dynamic_shared_bytes: u32,
    /// The explicit arguments, each at its offset.
    pub(crate) arguments: &'a [u8],
    pub(crate) memory: &'a AddressSpace,
    pub(crate) options: Options,
}
