//! The 64 bytes that the hardware reads to start a kernel.

/// A kernel descriptor's raw fields. LLVM's *User Guide for AMDGPU Backend* lists their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// The descriptor's own virtual address.
    pub address: u64,
    /// The virtual address of the kernel's first instruction.
    pub entry: u64,
    /// Bytes of static shared memory per workgroup.
    pub group_segment_size: u32,
    /// Bytes of private memory per thread.
    pub private_segment_size: u32,
    /// Bytes of arguments, or 0 if not stated.
    pub kernarg_size: u32,
    /// `COMPUTE_PGM_RSRC1`: register counts and floating-point modes.
    pub rsrc1: u32,
    /// `COMPUTE_PGM_RSRC2`: which ids a wave starts with, and how many user registers.
    pub rsrc2: u32,
    /// `COMPUTE_PGM_RSRC3`, whose meaning depends on the processor.
    pub rsrc3: u32,
    /// Which user registers a wave starts with, and the wave size.
    pub code_properties: u16,
    /// The arguments to preload into registers: a count of words in bits 0 to 6, and the first word above them.
    pub kernarg_preload: u16,
}

impl Descriptor {
    pub(crate) const SIZE: usize = 64;

    pub(crate) fn decode(bytes: &[u8; Self::SIZE], address: u64) -> Self {
        let (words, _) = bytes.as_chunks::<4>();
        let word = |offset: usize| u32::from_le_bytes(words[offset / 4]);
        let entry_offset = u64::from(word(16)) | u64::from(word(20)) << 32;
        Self {
            address,
            entry: address.wrapping_add(entry_offset),
            group_segment_size: word(0),
            private_segment_size: word(4),
            kernarg_size: word(8),
            rsrc3: word(44),
            rsrc1: word(48),
            rsrc2: word(52),
            code_properties: word(56) as u16,
            kernarg_preload: (word(56) >> 16) as u16,
        }
    }

    pub(crate) fn wavefront_size(&self) -> u32 {
        if self.code_properties & 1 << 10 != 0 {
            32
        } else {
            64
        }
    }

    /// Whether a workgroup spreads over a pair of compute units.
    pub(crate) fn workgroup_processor_mode(&self) -> bool {
        self.rsrc1 & 1 << 29 != 0
    }
}
