//! A kernel's parameters, and how `#[kernel]` describes them to the builder.

use core::mem::offset_of;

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
    }
}

/// The static that `#[kernel]` exports for each kernel of `N` parameters. Its
/// [symbol](crate::symbol) holds the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Description<const N: usize> {
    /// A hash of the kernel's source.
    pub fingerprint: u64,
    /// The declared block size, with 0 for each axis that is left out.
    pub block: [u64; 3],
    /// 1 if a product may fuse with a sum, and otherwise 0.
    pub contract: u64,
    /// The parameters, in order.
    pub parameters: [ParameterDescription; N],
}

/// One parameter in a [`Description`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ParameterDescription {
    /// The number of its [`ParameterKind`].
    pub kind: u64,
    /// The size of the value or of one element. For [`ParameterKind::Shared`], of the whole array.
    pub size: u64,
    /// The alignment of the value or of one element.
    pub align: u64,
}

impl Description<0> {
    /// Reads the bytes of a description of any length, and gives its parameters apart.
    pub fn read(bytes: &[u8]) -> Option<(Self, impl Iterator<Item = ParameterDescription>)> {
        let (header, parameters) = bytes.split_at_checked(offset_of!(Self, parameters))?;
        let description = Self {
            fingerprint: word(header, offset_of!(Self, fingerprint)),
            block: [0, 1, 2].map(|axis| word(header, offset_of!(Self, block) + 8 * axis)),
            contract: word(header, offset_of!(Self, contract)),
            parameters: [],
        };
        let parameters = parameters.chunks_exact(size_of::<ParameterDescription>());
        let parameter = |bytes| ParameterDescription {
            kind: word(bytes, offset_of!(ParameterDescription, kind)),
            size: word(bytes, offset_of!(ParameterDescription, size)),
            align: word(bytes, offset_of!(ParameterDescription, align)),
        };
        (parameters.remainder().is_empty()).then(|| (description, parameters.map(parameter)))
    }
}

fn word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(core::array::from_fn(|index| bytes[offset + index]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_whole_or_not_at_all() {
        let words = [7_u64, 64, 4, 0, 1, ParameterKind::Slice as u64, 12, 4].map(u64::to_le_bytes);
        let bytes = words.as_flattened();
        assert_eq!(bytes.len(), size_of::<Description<1>>());

        let (description, parameters) = Description::read(bytes).unwrap();
        assert_eq!(
            (
                description.fingerprint,
                description.block,
                description.contract
            ),
            (7, [64, 4, 0], 1)
        );
        assert!(
            parameters
                .map(|it| (it.kind, it.size, it.align))
                .eq([(1, 12, 4)])
        );
        for cut in [8, bytes.len() - 8] {
            assert!(Description::read(&bytes[..cut]).is_none());
        }
    }
}
