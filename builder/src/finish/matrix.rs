//! Each processor's definitions for `redwave_device::matrix`, which documents their layouts.

use super::primitives::wave_size;
use crate::Target;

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
        include_str!("ir/matrix-plain.ll")
    };
    let sums = 256 / wave_size(target);
    let product = product
        .replace("SUMS", &sums.to_string())
        .replace("WORDS", &(sums / 2).to_string());
    format!("{product}define i1 @__redwave_matrix_is_replicated() {{\n  ret i1 {is_rdna3}\n}}\n")
}
