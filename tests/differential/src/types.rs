//! The types that generated code computes with, and their interesting values.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl Type {
    pub(crate) fn integer(rng: &mut Rng) -> Self {
        let bits = pick(
            rng,
            &[8, 8, 16, 16, 16, 32, 32, 32, 32, 32, 64, 64, 64, 128],
        );
        pick(rng, &[Self::Unsigned(bits), Self::Signed(bits)])
    }

    pub(crate) fn float(rng: &mut Rng) -> Self {
        Self::Float(pick(rng, &[32, 32, 64]))
    }

    pub(crate) fn number(rng: &mut Rng) -> Self {
        if rng.u8(..3) == 0 {
            Self::float(rng)
        } else {
            Self::integer(rng)
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits) => bits,
        }
    }

    /// A constant expression of this type.
    pub(crate) fn literal(self, rng: &mut Rng) -> String {
        match self {
            Self::Bool => rng.bool().to_string(),
            Self::Float(bits) => format!("{self}::from_bits({:#x})", float_bits(rng, bits)),
            _ => format!("({:#x}_u128 as {self})", integer_bits(rng, self.bits())),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => formatter.write_str("bool"),
            Self::Unsigned(bits) => write!(formatter, "u{bits}"),
            Self::Signed(bits) => write!(formatter, "i{bits}"),
            Self::Float(bits) => write!(formatter, "f{bits}"),
        }
    }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// An input word, which a function may read as any type.
pub(crate) fn word(rng: &mut Rng) -> u64 {
    match rng.u8(..6) {
        0 => rng.u64(..),
        1 => integer_bits(rng, 64) as u64,
        2 => float_bits(rng, 64),
        3 => float_bits(rng, 32) << 32 | float_bits(rng, 32),
        _ => {
            let bits = pick(rng, &[8, 16, 32, 32]);
            (0..64 / bits).fold(0, |word, _| word << bits | integer_bits(rng, bits) as u64)
        }
    }
}

/// A word of small whole floats, whose sums are exact in any order.
pub(crate) fn whole_floats(rng: &mut Rng, bits: u32) -> u64 {
    let [low, high] = [(); 2].map(|()| f32::from(rng.i8(..)));
    match bits {
        32 => u64::from(high.to_bits()) << 32 | u64::from(low.to_bits()),
        _ => f64::from(low).to_bits(),
    }
}

/// Favours the GPU's inline constants, powers of two and their neighbours, and masks.
fn integer_bits(rng: &mut Rng, bits: u32) -> u128 {
    let value = match rng.u8(..8) {
        0 => rng.i128(-2..=2) as u128,
        1 | 2 => rng.i128(-17..=65) as u128,
        3 => (1_u128 << (bits - 1)).wrapping_add_signed(rng.i128(-1..=1)),
        4 => (1_u128 << rng.u32(..bits)).wrapping_add_signed(rng.i128(-1..=1)),
        5 => u128::MAX << rng.u32(..bits),
        6 => rng.u128(..) >> (127 - rng.u32(..bits)),
        _ => rng.u128(..),
    };
    value & (u128::MAX >> (128 - bits))
}

/// Favours inline constants, ties, and the ends of the exponent's and the fraction's ranges.
fn float_bits(rng: &mut Rng, bits: u32) -> u64 {
    let encode = |value: f64| match bits {
        32 => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    };
    let fraction_bits = if bits == 32 { 23 } else { 52 };
    let top = (1 << (bits - 1 - fraction_bits)) - 1;
    let exponent = match rng.u8(..8) {
        0 | 1 => return encode(pick(rng, &[0.0, 0.5, 1.0, 2.0, 4.0]) * pick(rng, &[1.0, -1.0])),
        2 => return encode(f64::from(rng.i32(-600..600)) / 4.0),
        3 => pick(rng, &[0, 0, 1, top - 1, top]),
        4 => rng.u64(..=top),
        5 => top / 2 + pick(rng, &[7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64]),
        _ => top / 2 - 8 + rng.u64(..20),
    };
    u64::from(rng.bool()) << (bits - 1)
        | exponent << fraction_bits
        | integer_bits(rng, fraction_bits) as u64
}
