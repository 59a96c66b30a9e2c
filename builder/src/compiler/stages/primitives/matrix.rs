//! Each processor's definitions for `redwave_device::matrix`, which documents their layouts.

use hsaco_loader::MatrixUnit;

use crate::Target;

const PLAIN_PRODUCT: &str = "\
define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right) {
  call void @__redwave_matrix_add_plain_product(ptr %sums, ptr %left, ptr %right)
  ret void
}
";

pub(super) fn definitions(target: &Target) -> String {
    let Some(isa) = target.isa() else {
        return include_str!("../../ir/matrix-nvptx.ll").to_owned();
    };
    let product = match isa.matrix_unit {
        MatrixUnit::None => PLAIN_PRODUCT,
        MatrixUnit::Mfma => include_str!("../../ir/matrix-cdna.ll"),
        MatrixUnit::ReplicatedWmma => include_str!("../../ir/matrix-rdna3.ll"),
        MatrixUnit::Wmma => include_str!("../../ir/matrix-rdna4.ll"),
    };
    let is_replicated = isa.matrix_unit == MatrixUnit::ReplicatedWmma;
    // Each lane holds an equal share of the 16 by 16 sums.
    let sums = 16 * 16 / isa.wave_size;
    // Every processor gets the plain path, so that those which can be simulated can test it.
    [
        include_str!("../../ir/matrix-amd.ll"),
        include_str!("../../ir/matrix-plain.ll"),
        product,
    ]
    .concat()
    .replace("IS_REPLICATED", &is_replicated.to_string())
    .replace("SUMS", &sums.to_string())
    .replace("WORDS", &(sums / 2).to_string())
}
