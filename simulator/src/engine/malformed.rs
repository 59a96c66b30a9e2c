//! Encodings that must not reach LLVM 22's disassembler, which ends the process on them.

use super::processor::Family;

/// The source that stands for a word after the instruction.
const LITERAL: u64 = 255;
/// The source that stands for a second word of SDWA fields.
const SDWA: u64 = 249;

/// Whether `bytes` start with such an encoding. Damaged code can hold one.
pub(super) fn crashes_llvm(family: Family, bytes: &[u8]) -> bool {
    let Some(words) = bytes.first_chunk() else {
        return false;
    };
    let bits = u64::from_le_bytes(*words);
    let field = |first: u32, width: u32| bits >> first & ((1 << width) - 1);
    let source = |index: u32| field(32 + 9 * index, 9);
    let is_vector = |index| source(index) >= 256;
    match (family, field(26, 6)) {
        // A scalar load of three words into trap registers.
        (Family::Rdna4, 0x3d) => field(13, 4) == 5 && field(6, 7) >= 108,
        // A part of a register that has no name. A comparison has no such part for its result.
        (Family::Cdna | Family::Rdna2, 0..0x20) if field(0, 9) == SDWA => {
            let has_result = field(25, 6) != 0x3e;
            field(48, 3) == 7
                || field(56, 3) == 7
                || has_result && (field(40, 3) == 7 || field(43, 2) == 3)
        }
        // A 16-bit multiply-add whose constant has the bits 0x00ff.
        (Family::Cdna, 0x12) => field(32, 32) == LITERAL,
        (Family::Rdna2 | Family::Rdna3 | Family::Rdna4, _)
            if matches!(field(25, 7), 0x37 | 0x38) =>
        {
            field(32, 32) == LITERAL
        }
        // A literal where there can be none.
        (Family::Rdna4, 0x2f) if field(23, 9) == 0x17d => {
            matches!(field(8, 8), 0x4e..=0x53 | 0x57) && field(0, 8) == LITERAL
        }
        (Family::Cdna, 0x38 | 0x3a) => field(56, 8) == LITERAL,
        (Family::Cdna, 0x34) if (0..3).any(|index| source(index) == LITERAL) => true,
        (Family::Cdna, 0x34) => match field(16, 16) {
            0xd000..=0xd0ff => field(0, 8) == LITERAL,
            // Operands that are too wide for the registers that they name.
            0xd254..=0xd257 | 0xd260..=0xd263 => !is_vector(0),
            0xd3ad | 0xd3ae => !(is_vector(0) && is_vector(1)),
            // These accumulate in 32 registers, and may start from a constant.
            0xd3c0 | 0xd3c8 | 0xd3d0 | 0xd3dd | 0xd3e3 | 0xd3e8 => {
                !(is_vector(0)
                    && is_vector(1)
                    && matches!(source(2), 128..=208 | 240..=248 | 256..=480))
            }
            _ => false,
        },
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use redwave_llvm::Llvm;

    use super::{LITERAL, SDWA, crashes_llvm};
    use crate::engine::Processor;

    /// A gap in the list ends the test's process.
    #[test]
    fn llvm_survives_all_other_encodings() {
        let mut random = fastrand::Rng::with_seed(1);
        for name in [
            "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx906", "gfx908", "gfx90a", "gfx942",
            "gfx950",
        ] {
            let family = Processor::named(name).unwrap().family;
            let disassembler = Llvm::get().unwrap().disassembler(name, 64).unwrap();
            for _ in 0..50_000 {
                let mut bits = random.u128(..);
                if random.bool() {
                    // Many encodings need most of their bits to be clear.
                    bits &= random.u128(..) & random.u128(..) | 0xffff_0000;
                }
                let with =
                    |value: u64, first: u32| bits & !(0x1ff << first) | u128::from(value) << first;
                let bits = match random.u8(..4) {
                    0 => bits | 0xc000_0000,
                    1 => with(SDWA, 0),
                    2 => with(LITERAL, [0, 32, 41, 50, 56][random.usize(..5)]),
                    _ => bits,
                };
                if !crashes_llvm(family, &bits.to_le_bytes()) {
                    disassembler.decode(&bits.to_le_bytes(), 0);
                }
            }
        }
    }
}
