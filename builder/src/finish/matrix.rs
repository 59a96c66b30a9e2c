//! Each processor's definitions for `redwave_device::matrix`, which documents their layouts.

use super::primitives::wave_size;
use crate::Target;

const PLAIN_PRODUCT: &str = "\
define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right) {
  call void @__redwave_matrix_add_plain_product(ptr %sums, ptr %left, ptr %right)
  ret void
}
";

pub(super) fn definitions(target: &Target) -> String {
    let Target::Amd(id) = target else {
        return include_str!("ir/matrix-nvptx.ll").to_owned();
    };
    let is_any = |names: &[&str]| names.iter().any(|name| id.processor().starts_with(name));
    let is_rdna3 = is_any(&["gfx11"]);
    let product = if is_rdna3 {
        include_str!("ir/matrix-rdna3.ll")
    } else if is_any(&["gfx120", "gfx12-generic"]) {
        include_str!("ir/matrix-rdna4.ll")
    } else if is_any(&["gfx908", "gfx90a", "gfx94", "gfx950", "gfx9-4-generic"]) {
        include_str!("ir/matrix-cdna.ll")
    } else {
        PLAIN_PRODUCT
    };
    let sums = 256 / wave_size(target);
    // Every processor gets the plain path, so that those which can be simulated can test it.
    [
        include_str!("ir/matrix-amd.ll"),
        include_str!("ir/matrix-plain.ll"),
        product,
    ]
    .concat()
    .replace("IS_REPLICATED", &is_rdna3.to_string())
    .replace("SUMS", &sums.to_string())
    .replace("WORDS", &(sums / 2).to_string())
}
