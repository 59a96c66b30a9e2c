//! Encodings that must not reach LLVM 22's disassembler, which ends the process on them.

use super::processor::Family;

/// Whether `bytes` start with a CDNA instruction that has operands too wide for the registers that
/// they name. No assembler makes one, but damaged code can hold one.
pub(super) fn crashes_llvm(family: Family, bytes: &[u8]) -> bool {
    let (Family::Cdna, Some(words)) = (family, bytes.first_chunk()) else {
        return false;
    };
    let bits = u64::from_le_bytes(*words);
    let source = |index: u32| bits >> (32 + 9 * index) & 0x1ff;
    let is_vector = |index| source(index) >= 256;
    match bits >> 16 & 0xffff {
        0xd254..=0xd257 | 0xd260..=0xd263 => !is_vector(0),
        // These accumulate in 32 registers, and may start from a constant.
        0xd3c0 | 0xd3c8 | 0xd3d0 | 0xd3dd | 0xd3e3 | 0xd3e8 => {
            !(is_vector(0)
                && is_vector(1)
                && matches!(source(2), 128..=208 | 240..=248 | 256..=480))
        }
        _ => false,
    }
}
