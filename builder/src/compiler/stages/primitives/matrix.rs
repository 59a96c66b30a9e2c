//! Each processor's definitions for `redwave_device::matrix`, which documents their layouts.

use hsaco_loader::{Generation, MatrixUnit};

use super::wgmma;
use crate::Target;

const PLAIN_PRODUCT: &str = "\
define void @__redwave_matrix_add_TYPE_product(ptr %sums, ptr %left, ptr %right) {
  call void @__redwave_matrix_add_plain_product(ptr %sums, ptr %left, ptr %right, i1 IS_BRAIN)
  ret void
}
";

/// What the files of IR leave open, for `f16` and for `bf16`.
const SPELLINGS: [(&str, [&str; 2]); 7] = [
    ("MFMA_TYPE", ["f16", "bf16.1k"]),
    ("MMA_TYPE", ["f32.f32", "bf16"]),
    ("MMA_PAIR", ["<2 x half>", "i32"]),
    ("TYPE", ["f16", "bf16"]),
    ("ELEMENT", ["half", "i16"]),
    ("SUFFIX", ["f16", "i16"]),
    ("IS_BRAIN", ["false", "true"]),
];

/// The first text for `f16`, and the second for `bf16`.
fn spelt(texts: [&str; 2]) -> String {
    let spell = |kind: usize| {
        (SPELLINGS.iter()).fold(texts[kind].to_owned(), |text, (name, forms)| {
            text.replace(name, forms[kind])
        })
    };
    spell(0) + &spell(1)
}

pub(super) fn definitions(target: &Target) -> String {
    let Some(isa) = target.isa() else {
        return spelt([include_str!("../../ir/matrix-mma.ll"); 2])
            + include_str!("../../ir/matrix-nvptx.ll")
            + &wgmma::definitions(*target == Target::Hopper);
    };
    let mfma = include_str!("../../ir/matrix-cdna.ll");
    let products = spelt(match isa.matrix_unit {
        MatrixUnit::None => [PLAIN_PRODUCT; 2],
        MatrixUnit::Mfma if isa.generation == Generation::Cdna1 => {
            [mfma, include_str!("../../ir/matrix-cdna1.ll")]
        }
        MatrixUnit::Mfma => [mfma; 2],
        MatrixUnit::ReplicatedWmma => [include_str!("../../ir/matrix-rdna3.ll"); 2],
        MatrixUnit::Wmma => [include_str!("../../ir/matrix-rdna4.ll"); 2],
    });
    let is_replicated = isa.matrix_unit == MatrixUnit::ReplicatedWmma;
    // Each lane holds an equal share of the 16 by 16 sums.
    let sums = 16 * 16 / isa.wave_size;
    // Every processor gets the plain path, so that those which can be simulated can test it.
    [
        include_str!("../../ir/matrix-amd.ll"),
        include_str!("../../ir/matrix-plain.ll"),
        &products,
    ]
    .concat()
    .replace("IS_REPLICATED", &is_replicated.to_string())
    .replace(
        "HAS_CORES",
        &(isa.matrix_unit != MatrixUnit::None).to_string(),
    )
    .replace("SUMS", &sums.to_string())
    .replace("WORDS", &(sums / 2).to_string())
}
