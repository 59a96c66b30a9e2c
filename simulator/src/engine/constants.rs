//! The memory that the runtime prepares for a launch: its dispatch packet, queue and arguments.

use bytemuck::{Pod, Zeroable};
use hsaco_loader::ArgumentKind;

use super::dispatch::Dispatch;
use super::finding::Fault;
use super::isa::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::row::POISON;

/// Byte offsets. The dispatch packet comes first.
const QUEUE: usize = 64;
const ARGUMENTS: usize = 320;
/// LLVM loads arguments in wide pieces, which may run past the last one.
const PADDING: usize = 64;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u32; 16]);

/// One block that kernels can read and not write.
pub(super) struct Constants(Box<[Line]>);

impl Constants {
    pub(super) fn new(
        dispatch: &Dispatch,
        shared_bytes: u32,
        private_bytes: u32,
    ) -> Result<Self, Fault> {
        let Dispatch {
            kernel,
            grid,
            block,
            ..
        } = *dispatch;
        let metadata = &kernel.metadata;
        let ends = metadata
            .arguments
            .iter()
            .map(|argument| argument.offset as usize + argument.size as usize);
        let size = ends.fold(metadata.kernarg_segment_size as usize, usize::max);
        if size > MAX_ARGUMENT_BYTES {
            return Err(Fault::InvalidLaunch(format!(
                "the kernel has {size} bytes of arguments"
            )));
        }
        let mut constants =
            Self(vec![Line([POISON; 16]); (ARGUMENTS + size + PADDING).div_ceil(64)].into());
        let (queue, arguments) = (constants.queue(), constants.arguments());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut constants.0);
        let given = &dispatch.arguments[..size.min(dispatch.arguments.len())];
        bytes[..ARGUMENTS].fill(0);
        bytes[ARGUMENTS..][..given.len()].copy_from_slice(given);
        let mut put = |offset: usize, size: usize, value: u64| {
            bytes[offset..][..size].fill(0);
            bytes[offset..][..size.min(8)].copy_from_slice(&value.to_le_bytes()[..size.min(8)]);
        };

        // An HSA kernel dispatch packet with three axes. Its grid counts threads.
        put(0, 2, 2);
        put(2, 2, 3);
        for axis in 0..3 {
            put(4 + 2 * axis, 2, block[axis].into());
            put(
                12 + 4 * axis,
                4,
                u64::from(grid[axis]) * u64::from(block[axis]),
            );
        }
        put(24, 4, private_bytes.into());
        put(28, 4, shared_bytes.into());
        put(
            32,
            8,
            kernel.code.base.wrapping_add(metadata.descriptor.address),
        );
        put(40, 8, arguments);
        put(QUEUE + 0x40, 4, SHARED_APERTURE >> 32);
        put(QUEUE + 0x44, 4, PRIVATE_APERTURE >> 32);

        for argument in metadata
            .arguments
            .iter()
            .filter(|argument| argument.kind.is_hidden())
        {
            let value = match argument.kind {
                ArgumentKind::HiddenBlockCountX => grid[0].into(),
                ArgumentKind::HiddenBlockCountY => grid[1].into(),
                ArgumentKind::HiddenBlockCountZ => grid[2].into(),
                ArgumentKind::HiddenGroupSizeX => block[0].into(),
                ArgumentKind::HiddenGroupSizeY => block[1].into(),
                ArgumentKind::HiddenGroupSizeZ => block[2].into(),
                ArgumentKind::HiddenGridDims => 3,
                ArgumentKind::HiddenDynamicLdsSize => dispatch.dynamic_shared_bytes.into(),
                ArgumentKind::HiddenPrivateBase => PRIVATE_APERTURE >> 32,
                ArgumentKind::HiddenSharedBase => SHARED_APERTURE >> 32,
                ArgumentKind::HiddenQueuePtr => queue,
                // Remainders and offsets are 0. So are the pointers to services that the simulator
                // lacks, such as host calls and the heap, which makes using one a finding.
                _ => 0,
            };
            put(
                ARGUMENTS + argument.offset as usize,
                argument.size as usize,
                value,
            );
        }
        Ok(constants)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    pub(super) fn argument_words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.bytes()[ARGUMENTS..])
    }

    pub(super) fn packet(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    pub(super) fn queue(&self) -> u64 {
        self.packet() + QUEUE as u64
    }

    pub(super) fn arguments(&self) -> u64 {
        self.packet() + ARGUMENTS as u64
    }
}
