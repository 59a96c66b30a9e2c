//! Dropping the quieting of NaNs that `stand_ins.ll` added, where it is not needed.
//!
//! It costs an instruction, and keeps two `min`s or `max`es from becoming one. Their own results
//! are quiet already, and RDNA4's instructions pass over any kind of NaN.

use redwave_llvm::Function;

use super::workarounds::is_intrinsic;
use crate::Target;

pub(super) fn trim(kernel: Function<'_>, target: &Target) {
    let takes_any_nan = target.processor().starts_with("gfx12");
    for quieting in kernel.calls() {
        if !is_intrinsic(quieting.instruction().value(), &["canonicalize"]) {
            continue;
        }
        let operand = quieting.arguments()[0];
        if takes_any_nan || is_intrinsic(operand, &["minimumnum", "maximumnum"]) {
            quieting.instruction().replace_with(operand);
        }
    }
}
