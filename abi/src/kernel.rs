//! The kinds of a kernel's parameters, and the limits of its launch.

/// The most bytes of arguments that a kernel may have.
pub const MAX_ARGUMENT_BYTES: u32 = 4096;
/// A value is aligned to no more than this in the argument block.
pub const MAX_VALUE_ALIGN: u32 = 16;
/// Each array and each launch-sized region of shared memory is aligned to at least this.
pub const SHARED_ALIGN: u32 = 16;
/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// The block that a launcher picks for a kernel that declares none.
pub const DEFAULT_BLOCK: [u32; 3] = [256, 1, 1];
/// The same for a grid in two dimensions.
pub const DEFAULT_BLOCK_2D: [u32; 3] = [16, 16, 1];
/// The bytes of stack that each thread has for recursion, unless its kernel asks for more.
pub const DEFAULT_STACK_BYTES: u32 = 2048;
/// The most that a kernel may ask for.
pub const MAX_STACK_BYTES: u32 = 65_536;

numbered! {
    /// How a parameter is passed.
    ParameterKind {
        /// A value, copied.
        Value = 0,
        /// A slice that the kernel reads.
        Slice = 1,
        /// A slice whose elements are shared out among the threads.
        Output = 2,
        /// An output for which the grid must have a thread per element.
        OutputPerThread = 3,
        /// A slice of atomics.
        Atomics = 4,
        /// A pitched two-dimensional view that the kernel reads.
        View2d = 5,
        /// A pitched two-dimensional output.
        Output2d = 6,
        /// Shared memory of a fixed size.
        Shared = 7,
        /// Shared memory sized at launch.
        DynamicShared = 8,
        /// A slice in which any thread may read and write any element.
        Cells = 9,
    }
}
