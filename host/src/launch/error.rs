/// The rule that a launch broke.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each variant's message shows what its fields are"
)]
pub enum LaunchError {
    /// The stream is not on the module's device.
    #[error(
        "it is loaded on device {module}, but the stream belongs to another device (ordinal {stream})"
    )]
    #[non_exhaustive]
    WrongDevice { module: usize, stream: usize },
    /// A count in the grid is negative.
    #[error("the grid has a negative size")]
    NegativeSize,
    /// The grid is [`Grid::auto`](crate::Grid::auto), and there is nothing to work it out from.
    #[error(
        "`Grid::auto()` needs an output with a layout, which `Cells`, `Atomics`, `Scatter` and an untyped launch lack; \
         state the grid, as with `Grid::covering`"
    )]
    NoLayout,
    /// The block is not the one that the kernel declares.
    #[error("it declares blocks of {declared:?} threads, not {given:?}")]
    #[non_exhaustive]
    WrongBlock { declared: [u32; 3], given: [u64; 3] },
    /// The block has more threads than the kernel or the device allows.
    #[error("blocks of {given:?} threads exceed the limit of {limit} threads")]
    #[non_exhaustive]
    BlockTooLarge { given: [u64; 3], limit: u32 },
    /// The grid uses an axis that the declared block leaves out.
    #[error("its declared block is {axes}-dimensional, so the grid cannot be {blocks:?} blocks")]
    #[non_exhaustive]
    UndeclaredAxis { axes: usize, blocks: [u64; 3] },
    /// HIP would refuse or truncate the grid, or a kernel's indices could wrap.
    #[error(
        "{blocks:?} blocks of {threads:?} threads are too many: an axis may have 2^32 - 1 threads, x 2^31 - 1 blocks, \
         y and z 65535 blocks, and the grid 2^53 threads; use fewer, and let each thread do more"
    )]
    #[non_exhaustive]
    GridTooLarge { blocks: [u64; 3], threads: [u32; 3] },
    /// An output that has one element for each thread is longer than the grid.
    #[error(
        "an output has {elements} elements, one for each thread, but the grid has {threads} threads"
    )]
    #[non_exhaustive]
    TooFewThreads { threads: u64, elements: usize },
    /// A 2-D view is beyond the 32-bit arithmetic that kernels index one with.
    #[error(
        "a 2-D view has {height} rows of {pitch} bytes, and both must be below 2^31; pass it as a slice"
    )]
    #[non_exhaustive]
    ViewTooLarge { height: usize, pitch: usize },
    /// A view of any rank is beyond the 32 bits that its shape and strides are passed in.
    #[error("a view has an extent or a stride of {number} elements, and each must be below 2^32")]
    #[non_exhaustive]
    AxisTooLong { number: usize },
    /// Static and launch-sized shared memory together exceed the device's.
    #[error("it needs {bytes} bytes of shared memory for each block, and the device has {limit}")]
    #[non_exhaustive]
    TooMuchSharedMemory { bytes: usize, limit: usize },
    /// A parameter needs the launching device's own memory.
    #[error(
        "argument {index} must be in the launching device's own memory, not in that of device {owner}"
    )]
    #[non_exhaustive]
    NotLocal { index: usize, owner: usize },
    /// `Atomics` are in pinned memory or a peer's, and the machine does not carry atomic operations there.
    #[error(
        "argument {index} must be in the launching device's own memory: HIP does not report PCIe atomics for the \
         device, and without them an atomic operation on other memory does nothing"
    )]
    #[non_exhaustive]
    NoSystemAtomics { index: usize },
    /// There are too many arguments or too few.
    #[error("it takes {expected} arguments, not {given}")]
    #[non_exhaustive]
    ArgumentCount { expected: usize, given: usize },
    /// An argument, counted from 0, is not what the kernel takes.
    #[error("argument {index} must be {expected}, not {given}")]
    #[non_exhaustive]
    ArgumentMismatch {
        index: usize,
        expected: String,
        given: String,
    },
    /// A typed launch has more buffers, or bytes of arguments, than it can hold.
    #[error("it has more than 32 buffers or 4096 bytes of arguments")]
    TooManyArguments,
}
