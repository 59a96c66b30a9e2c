//! Dividing by a number that the launcher knows, with a multiplication.
//!
//! A GPU has no instruction that divides integers, and takes about twenty in its place. This is
//! Granlund and Montgomery's method, with the multiplier and the shift as arguments.

use redwave_llvm::{Before, Opcode::*, Value};

/// The variant's arguments that describe one divisor.
#[derive(Clone, Copy)]
pub(super) struct Reciprocal<'m> {
    pub(super) multiplier: Value<'m>,
    pub(super) shift: Value<'m>,
    /// Whether the dividend and the divisor are both below 2^31, so that a sum cannot carry.
    pub(super) is_small: bool,
}

impl<'m> Reciprocal<'m> {
    /// Inserts the quotient of an unsigned `i32`.
    pub(super) fn divide(self, at: Before<'m>, dividend: Value<'m>) -> Value<'m> {
        let [wide, multiplier] = [dividend, self.multiplier].map(|it| at.resize(it, 64));
        let high = at.with(LShr, at.binary(Mul, wide, multiplier), 32);
        let bits = if self.is_small { 32 } else { 64 };
        let [high, dividend, shift] = [high, dividend, self.shift].map(|it| at.resize(it, bits));
        at.resize(at.binary(LShr, at.binary(Add, high, dividend), shift), 32)
    }
}
