//! The fault of NVIDIA's driver with negated `i16`s.
//!
//! It negates in a 32-bit register, and what reads the result as a signed number may then see
//! 32768 in place of -32768. Instruction selection makes negations of its own, so the PTX is edited.

/// Spells each `neg.s16` and `abs.s16` with a product.
pub(super) fn multiply(ptx: &str) -> String {
    let edit = |line: &str| {
        let words = line.split([' ', '\t', ',', ';', '\n']);
        match Vec::from_iter(words.filter(|word| !word.is_empty()))[..] {
            ["neg.s16", to, from] => format!("\tmul.lo.s16 \t{to}, {from}, -1;\n"),
            ["abs.s16", to, from] => format!(
                "\t{{ .reg .b16 %negated; mul.lo.s16 %negated, {from}, -1; max.s16 {to}, {from}, %negated; }}\n"
            ),
            _ => line.to_owned(),
        }
    };
    ptx.split_inclusive('\n').map(edit).collect()
}
