//! The types that operations compute with.

use half::{bf16, f16};

/// How an operand's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    Unsigned,
    Signed,
    Float,
    /// A float whose denormals no mode flushes.
    RawFloat,
    Brain,
    Flag,
}

/// The type of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub(crate) number: Number,
    /// Of one element.
    pub(crate) bits: u8,
    /// Whether it is two elements in a word.
    pub(crate) packed: bool,
}

impl Kind {
    pub(crate) const fn new(number: Number, bits: u8) -> Self {
        Self {
            number,
            bits,
            packed: false,
        }
    }

    pub(crate) const fn is_wide(self) -> bool {
        self.bits == 64
    }

    pub(crate) const fn is_half(self) -> bool {
        self.bits == 16 && !self.packed
    }

    pub(crate) const fn is_integer(self) -> bool {
        matches!(self.number, Number::Unsigned | Number::Signed)
    }

    /// The value in the low bits of `lane`. Only a 64-bit integer can be inexact.
    pub(crate) fn decode(self, lane: u64) -> f64 {
        let unused = 64 - self.bits;
        match (self.number, self.bits) {
            (Number::Unsigned | Number::Flag, _) => (lane << unused >> unused) as f64,
            (Number::Signed, _) => ((lane << unused) as i64 >> unused) as f64,
            (Number::Brain, _) => bf16::from_lane(lane).to_f64(),
            (_, 16) => f16::from_lane(lane).widen(),
            (_, 32) => f32::from_lane(lane).widen(),
            _ => f64::from_lane(lane),
        }
    }

    /// The nearest float of this kind. An integer kind wraps.
    pub(crate) fn encode(self, value: f64) -> u64 {
        match (self.number, self.bits) {
            (Number::Unsigned | Number::Signed | Number::Flag, _) => value as i64 as u64,
            (Number::Brain, _) => bf16::from_f32(round_to_odd(value)).into_lane(),
            (_, 16) => f16::narrow(value).into_lane(),
            (_, 32) => f32::narrow(value).into_lane(),
            _ => value.into_lane(),
        }
    }
}

/// A type that a lane can hold.
pub(crate) trait Value: Copy {
    const KIND: Kind;
    fn from_lane(lane: u64) -> Self;
    /// The bits, zero-extended.
    fn into_lane(self) -> u64;
}

macro_rules! values {
    ($($type:ty: $number:ident, $bits:ty, $from:expr, $into:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::new(Number::$number, <$bits>::BITS as u8);
            #[inline(always)]
            fn from_lane(lane: u64) -> Self {
                $from(lane as $bits)
            }
            #[inline(always)]
            fn into_lane(self) -> u64 {
                u64::from($into(self))
            }
        }
        impl Output for $type {
            const VALUE: Option<Kind> = Some(Self::KIND);
            const FLAG: bool = false;
            #[inline(always)]
            fn into_output(self) -> (u64, bool) {
                (self.into_lane(), false)
            }
        }
    )*};
}

values! {
    u16: Unsigned, u16, u16::from, u16::from;
    u32: Unsigned, u32, u32::from, u32::from;
    u64: Unsigned, u64, u64::from, u64::from;
    i16: Signed, u16, u16::cast_signed, i16::cast_unsigned;
    i32: Signed, u32, u32::cast_signed, i32::cast_unsigned;
    i64: Signed, u64, u64::cast_signed, i64::cast_unsigned;
    f16: Float, u16, f16::from_bits, f16::to_bits;
    f32: Float, u32, f32::from_bits, f32::to_bits;
    f64: Float, u64, f64::from_bits, f64::to_bits;
    bf16: Brain, u16, bf16::from_bits, bf16::to_bits;
}

impl Value for bool {
    const KIND: Kind = Kind::new(Number::Flag, 1);
    #[inline(always)]
    fn from_lane(lane: u64) -> Self {
        lane as u32 != 0
    }
    fn into_lane(self) -> u64 {
        self.into()
    }
}

/// Two 16-bit values, the low one first.
impl<T: Value> Value for [T; 2] {
    const KIND: Kind = Kind {
        packed: true,
        ..T::KIND
    };
    fn from_lane(lane: u64) -> Self {
        [T::from_lane(lane), T::from_lane(lane >> 16)]
    }
    fn into_lane(self) -> u64 {
        self[0].into_lane() | self[1].into_lane() << 16
    }
}

/// A float operand whose denormals are seen whatever the mode.
#[derive(Clone, Copy)]
pub(super) struct Raw<F>(pub(super) F);

impl<F: Float> Value for Raw<F> {
    const KIND: Kind = Kind::new(Number::RawFloat, F::KIND.bits);
    #[inline(always)]
    fn from_lane(lane: u64) -> Self {
        Self(F::from_lane(lane))
    }
    fn into_lane(self) -> u64 {
        self.0.into_lane()
    }
}

/// What an operation can return: a value, a flag or both.
pub(crate) trait Output {
    const VALUE: Option<Kind>;
    const FLAG: bool;
    fn into_output(self) -> (u64, bool);
}

impl Output for bool {
    const VALUE: Option<Kind> = None;
    const FLAG: bool = true;
    #[inline(always)]
    fn into_output(self) -> (u64, bool) {
        (0, self)
    }
}

impl<T: Value> Output for (T, bool) {
    const VALUE: Option<Kind> = Some(T::KIND);
    const FLAG: bool = true;
    #[inline(always)]
    fn into_output(self) -> (u64, bool) {
        (self.0.into_lane(), self.1)
    }
}

impl<T: Value> Output for [T; 2] {
    const VALUE: Option<Kind> = Some(Self::KIND);
    const FLAG: bool = false;
    fn into_output(self) -> (u64, bool) {
        (self.into_lane(), false)
    }
}

/// An IEEE binary format.
pub(crate) trait Float: Value + PartialOrd + std::ops::Neg<Output = Self> {
    /// Stored bits of the significand.
    const FRACTION: u32;
    const SIGN: u64 = 1 << (Self::KIND.bits - 1);
    const QUIET: u64 = 1 << (Self::FRACTION - 1);
    /// The bits of infinity.
    const INFINITE: u64 = Self::SIGN - (1 << Self::FRACTION);
    const BIAS: i32 = (Self::INFINITE >> (Self::FRACTION + 1)) as i32;

    fn widen(self) -> f64;
    /// Rounds once, to nearest.
    fn narrow(value: f64) -> Self;

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.into_lane() & !Self::SIGN
    }

    /// The biased exponent.
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION) as i32
    }

    #[inline(always)]
    fn unordered(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline(always)]
    fn signals(self) -> bool {
        self.unordered() && self.into_lane() & Self::QUIET == 0
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::from_lane(self.into_lane() | Self::QUIET)
    }

    /// Zero of the same sign in place of a denormal.
    #[inline(always)]
    fn flushed(self) -> Self {
        let bits = self.into_lane();
        Self::from_lane(if bits & Self::INFINITE == 0 {
            bits & Self::SIGN
        } else {
            bits
        })
    }
}

impl Float for f16 {
    const FRACTION: u32 = 10;
    fn widen(self) -> f64 {
        self.to_f32().into()
    }
    fn narrow(value: f64) -> Self {
        Self::from_f32(round_to_odd(value))
    }
}

impl Float for f32 {
    const FRACTION: u32 = 23;
    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    const FRACTION: u32 = 52;
    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }
}

/// Narrows so that a second rounding, to a 16-bit format, gives what a single one would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | 1)
}
