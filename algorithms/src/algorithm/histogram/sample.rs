//! Which of some equal bins a number is in.

use core::ops::Bound;

use bytemuck::{Pod, Zeroable};
use redwave_device::{bf16, f16};

/// A number that a histogram of equal bins can count: an integer of up to 64 bits, or a float.
pub trait Sample: Pod + PartialOrd {
    /// The first and last values of a range, and its cut into `bins`, if it can be cut.
    #[doc(hidden)]
    fn cut(start: Bound<Self>, end: Bound<Self>, bins: u32) -> Option<(Self, Self, Even)>;

    /// The bin of a sample in the range that starts with `first`.
    #[doc(hidden)]
    fn bin(self, first: Self, even: Even) -> u32;
}

/// A range's cut into equal bins, in a form that needs no division.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Even {
    /// For integers, the bins for each value are `whole + fraction / 2^64`, rounded up. For floats,
    /// `fraction` has that number's bits.
    fraction: u64,
    /// For integers, one less than the number of values.
    span: u64,
    whole: u32,
    bins: u32,
}

impl Even {
    fn of_integers(span: u64, bins: u32) -> Self {
        let values = u128::from(span) + 1;
        let scale = (u128::from(bins) << 64).div_ceil(values);
        Self {
            fraction: scale as u64,
            span,
            whole: (scale >> 64) as u32,
            bins,
        }
    }

    /// `offset * bins / values`. Rounding the scale up can only give one too many, and only if the
    /// offset has more than 32 bits.
    fn of_offset(self, offset: u64, is_wide: bool) -> u32 {
        let bin = offset * u64::from(self.whole)
            + ((u128::from(offset) * u128::from(self.fraction)) >> 64) as u64;
        let start = u128::from(bin) * u128::from(self.span) + u128::from(bin);
        (bin - u64::from(is_wide && start > u128::from(offset) * u128::from(self.bins))) as u32
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Sample for $type {
            fn cut(start: Bound<Self>, end: Bound<Self>, bins: u32) -> Option<(Self, Self, Even)> {
                let first = match start {
                    Bound::Included(first) => first,
                    Bound::Excluded(before) => before.checked_add(1)?,
                    Bound::Unbounded => Self::MIN,
                };
                let last = match end {
                    Bound::Included(last) => last,
                    Bound::Excluded(end) => end.checked_sub(1)?,
                    Bound::Unbounded => Self::MAX,
                };
                (first <= last).then(|| (first, last, Even::of_integers(last.abs_diff(first) as u64, bins)))
            }

            fn bin(self, first: Self, even: Even) -> u32 {
                let offset = self.wrapping_sub(first) as u64 & u64::MAX >> (64 - Self::BITS);
                even.of_offset(offset, Self::BITS > 32)
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($type:ty: $wide:ty,)*) => {$(
        impl Sample for $type {
            fn cut(start: Bound<Self>, end: Bound<Self>, bins: u32) -> Option<(Self, Self, Even)> {
                // The neighbour above or below, by the sign and magnitude that all floats have.
                let step = |value: Self, is_up: bool| {
                    let (bits, is_zero) = (value.to_bits(), <$wide>::from(value) == 0.0);
                    match (is_zero, is_up) {
                        (true, true) => Self::from_bits(1),
                        (true, false) => -Self::from_bits(1),
                        _ if is_up == (<$wide>::from(value) > 0.0) => Self::from_bits(bits.wrapping_add(1)),
                        _ => Self::from_bits(bits - 1),
                    }
                };
                let inner = |bound, is_start| match bound {
                    Bound::Included(value) => Some((value, value)),
                    Bound::Excluded(value) => Some((value, step(value, is_start))),
                    Bound::Unbounded => None,
                };
                let ((start, first), (end, last)) = (inner(start, true)?, inner(end, false)?);
                let scale = bins as $wide / (<$wide>::from(end) - <$wide>::from(start));
                let even = Even { fraction: scale.to_bits().into(), span: 0, whole: 0, bins };
                (first <= last && scale.is_finite() && scale > 0.0).then_some((first, last, even))
            }

            fn bin(self, first: Self, even: Even) -> u32 {
                let scaled = (<$wide>::from(self) - <$wide>::from(first)) * <$wide>::from_bits(even.fraction as _);
                (scaled as u32).min(even.bins - 1)
            }
        }
    )*};
}

floats!(f16: f32, bf16: f32, f32: f32, f64: f64,);
