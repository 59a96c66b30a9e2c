//! The fault with shifts of 128 bits on NVIDIA.
//!
//! The back end makes them of 64-bit shifts by up to 127, which PTX clamps. But the rest of LLVM takes
//! every such amount to be below 64, and so draws wrong conclusions, such as that a sum cannot carry.

use redwave_llvm::{Function, IntPredicate, Opcode::*};

use crate::Target;

/// Spells each by an unknown amount as shifts of its halves, by less than 64.
pub(super) fn split(function: Function<'_>, _: &Target) {
    for shift in function.instructions() {
        let opcode @ (Shl | LShr | AShr) = shift.opcode() else {
            continue;
        };
        let (at, [value, amount]) = (shift.before(), [0, 1].map(|index| shift.operands()[index]));
        if value.integer_bits() != Some(128) || amount.as_integer().is_some() {
            continue;
        }
        let [low, high] = [value, at.with(LShr, value, 64)].map(|half| at.resize(half, 64));
        let amount = at.resize(amount, 64);
        let (within, zero) = (at.with(And, amount, 63), low.zero());
        let is_far = at.compare(IntPredicate::Ne, at.with(And, amount, 64), zero);
        let funnel = |name| at.intrinsic(name, &[low], &[high, low, within]);
        let (near, far) = if opcode == Shl {
            let moved = at.binary(Shl, low, within);
            ([moved, funnel("llvm.fshl")], [zero, moved])
        } else {
            let moved = at.binary(opcode, high, within);
            let fill = if opcode == AShr {
                at.with(AShr, high, 63)
            } else {
                zero
            };
            ([funnel("llvm.fshr"), moved], [moved, fill])
        };
        let [low, high] =
            [0, 1].map(|half| at.resize(at.select(is_far, far[half], near[half]), 128));
        shift.replace_with(at.binary(Or, at.with(Shl, high, 64), low));
    }
}
