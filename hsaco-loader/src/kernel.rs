//! A kernel as its metadata describes it.

use std::fmt;

use crate::Descriptor;

/// One kernel of a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name to give `hipModuleGetFunction`.
    pub name: String,
    /// The symbol of its descriptor, normally the name with `.kd` added.
    pub symbol: String,
    /// Explicit and hidden arguments, by ascending offset.
    pub arguments: Vec<Argument>,
    /// Bytes of arguments, hidden ones included.
    pub kernarg_segment_size: u32,
    /// Alignment of the argument block.
    pub kernarg_segment_align: u32,
    /// Bytes of static shared memory (LDS) per workgroup.
    pub group_segment_size: u32,
    /// Bytes of private memory per thread.
    pub private_segment_size: u32,
    /// Vector registers per thread. The count covers the accumulation registers too.
    pub vgpr_count: u32,
    /// Accumulation registers per thread.
    pub agpr_count: u32,
    /// Scalar registers per wave.
    pub sgpr_count: u32,
    /// Spills of vector registers.
    pub vgpr_spill_count: u32,
    /// Spills of scalar registers.
    pub sgpr_spill_count: u32,
    /// Threads per wave: 32 or 64.
    pub wavefront_size: u32,
    /// The most threads that a workgroup may have.
    pub max_flat_workgroup_size: u32,
    /// The only workgroup size that the kernel may be launched with, if it declares one.
    pub reqd_workgroup_size: Option<[u32; 3]>,
    /// Whether its stack has no static bound, as with recursion or indirect calls.
    pub uses_dynamic_stack: bool,
    /// Whether it assumes that the grid is a whole number of workgroups.
    pub uniform_work_group_size: bool,
    /// What the hardware reads to start it.
    pub descriptor: Descriptor,
    /// Bytes of machine code from [`Descriptor::entry`] on.
    pub code_size: u64,
}

impl Kernel {
    /// The arguments that the caller passes, as opposed to those that the runtime fills in.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments
            .iter()
            .filter(|argument| !argument.kind.is_hidden())
    }
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source, if the compiler recorded it.
    pub name: Option<String>,
    /// Its byte offset in the argument block.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it holds.
    pub kind: ArgumentKind,
    /// Its type in the source, if the compiler recorded it.
    pub type_name: Option<String>,
    /// For a pointer, its address space, such as `global`.
    pub address_space: Option<String>,
}

macro_rules! argument_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What an [`Argument`] holds. It displays as its name in the metadata.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ArgumentKind {
            $($(#[$doc])* $variant,)*
            /// A hidden argument that this release does not know.
            HiddenUnknown,
        }

        impl ArgumentKind {
            /// Its name in the metadata, such as `global_buffer`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::HiddenUnknown => "hidden_unknown",
                }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => name.starts_with("hidden_").then_some(Self::HiddenUnknown),
                }
            }
        }
    };
}

argument_kinds! {
    /// A value, copied into the argument block.
    ByValue = "by_value",
    /// An address in global memory.
    GlobalBuffer = "global_buffer",
    /// An offset into launch-sized shared memory (OpenCL).
    DynamicSharedPointer = "dynamic_shared_pointer",
    /// An OpenCL sampler.
    Sampler = "sampler",
    /// An OpenCL image.
    Image = "image",
    /// An OpenCL pipe.
    Pipe = "pipe",
    /// An OpenCL device queue.
    Queue = "queue",
    /// The grid size in blocks along x.
    HiddenBlockCountX = "hidden_block_count_x",
    /// The grid size in blocks along y.
    HiddenBlockCountY = "hidden_block_count_y",
    /// The grid size in blocks along z.
    HiddenBlockCountZ = "hidden_block_count_z",
    /// The block size along x.
    HiddenGroupSizeX = "hidden_group_size_x",
    /// The block size along y.
    HiddenGroupSizeY = "hidden_group_size_y",
    /// The block size along z.
    HiddenGroupSizeZ = "hidden_group_size_z",
    /// The size of the last, partial block, or 0, along x.
    HiddenRemainderX = "hidden_remainder_x",
    /// The size of the last, partial block, or 0, along y.
    HiddenRemainderY = "hidden_remainder_y",
    /// The size of the last, partial block, or 0, along z.
    HiddenRemainderZ = "hidden_remainder_z",
    /// The offset of the grid along x.
    HiddenGlobalOffsetX = "hidden_global_offset_x",
    /// The offset of the grid along y.
    HiddenGlobalOffsetY = "hidden_global_offset_y",
    /// The offset of the grid along z.
    HiddenGlobalOffsetZ = "hidden_global_offset_z",
    /// How many axes the grid has.
    HiddenGridDims = "hidden_grid_dims",
    /// Unused space.
    HiddenNone = "hidden_none",
    /// The buffer of OpenCL-style `printf`.
    HiddenPrintfBuffer = "hidden_printf_buffer",
    /// The buffer for calls to the host, which need PCIe atomics.
    HiddenHostcallBuffer = "hidden_hostcall_buffer",
    /// The heap of device-side `malloc`.
    HiddenHeapV1 = "hidden_heap_v1",
    /// The default OpenCL device queue.
    HiddenDefaultQueue = "hidden_default_queue",
    /// The link to the parent of a device-side launch.
    HiddenCompletionAction = "hidden_completion_action",
    /// The state of a cooperative launch.
    HiddenMultigridSyncArg = "hidden_multigrid_sync_arg",
    /// The bytes of launch-sized shared memory.
    HiddenDynamicLdsSize = "hidden_dynamic_lds_size",
    /// The high half of the private aperture.
    HiddenPrivateBase = "hidden_private_base",
    /// The high half of the shared memory aperture.
    HiddenSharedBase = "hidden_shared_base",
    /// The address of the HSA queue.
    HiddenQueuePtr = "hidden_queue_ptr",
}

impl ArgumentKind {
    /// Whether the runtime fills the argument in.
    pub fn is_hidden(self) -> bool {
        self.name().starts_with("hidden_")
    }
}

impl fmt::Display for ArgumentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
