//! Rust's own rules, which hold on a GPU as on the CPU.

use redwave_device::prelude::*;

/// Operations on two values of one type, each widened to 128 bits.
pub trait Rules: Pod {
    fn results(self, other: Self) -> [u128; 18];
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "the casts serve every type")]
        impl Rules for $type {
            fn results(self, other: Self) -> [u128; 18] {
                let (a, b, by) = (self, other, other as u32);
                let checked = |result: Option<Self>| result.map_or(0x5a5a, |value| value as u128);
                [
                    a.wrapping_add(b) as u128,
                    a.wrapping_mul(b) as u128,
                    a.saturating_add(b) as u128,
                    a.saturating_sub(b) as u128,
                    checked(a.checked_mul(b)),
                    checked(a.checked_div(b)),
                    checked(a.checked_rem(b)),
                    a.wrapping_shl(by) as u128,
                    a.wrapping_shr(by) as u128,
                    a.unbounded_shr(by % 256) as u128,
                    a.rotate_left(by) as u128,
                    (a.leading_zeros() << 16 | a.trailing_zeros() << 8 | a.count_ones()).into(),
                    (a.swap_bytes() ^ b.reverse_bits()) as u128,
                    a.abs_diff(b) as u128,
                    a.cmp(&b) as u128,
                    (a / 7 + b % 10) as u128,
                    (a as f32).to_bits().into(),
                    (a as f64).to_bits().into(),
                ]
            }
        }
    )*};
}

integers!(i8 u16 i32 u64 i64 u128 i128);

macro_rules! floats {
    ($($type:ty, $other:ty;)*) => {$(
        impl Rules for $type {
            fn results(self, other: Self) -> [u128; 18] {
                let (a, b) = (self, other);
                let bits = |x: Self| if x.is_nan() { u128::MAX } else { x.to_bits().into() };
                [
                    bits(a + b),
                    bits(a * b),
                    bits(a / b),
                    bits(a % b),
                    // These round twice.
                    bits(a * a - b * b),
                    bits(a * b + 1.0),
                    // Adding zero settles the sign, which `min` and `max` leave open.
                    bits(a.min(b) + 0.0),
                    bits(a.max(b) + 0.0),
                    bits((-a.abs()).copysign(b)),
                    bits(a as $other as Self),
                    a.partial_cmp(&b).map_or(2, |order| order as u128) << 8 | a.total_cmp(&b) as u8 as u128,
                    a.classify() as u128,
                    (a as u8 as u128) << 16 | a as i16 as u16 as u128,
                    (a as u32 as u128) << 32 | a as i32 as u32 as u128,
                    a as u64 as u128,
                    a as i64 as u128,
                    a as u128,
                    a as i128 as u128,
                ]
            }
        }
    )*};
}

floats!(f32, f64; f64, f32;);

macro_rules! halves {
    ($($type:ty)*) => {$(
        impl Rules for $type {
            fn results(self, other: Self) -> [u128; 18] {
                let (a, b, mut assigned) = (self, other, [self; 4]);
                let bits = |x: Self| if x.to_f32().is_nan() { u128::MAX } else { x.to_bits().into() };
                assigned[0] += b;
                assigned[1] -= b;
                assigned[2] *= b;
                assigned[3] /= b;
                let any_f32 = f32::from_bits(u32::from(a.to_bits()) << 16 | u32::from(b.to_bits()));
                let next = Self::from_bits(a.to_bits().wrapping_add(1));
                [
                    bits(a + b),
                    bits(a - b),
                    bits(a * b),
                    bits(a / b),
                    bits(a * b + a),
                    bits(-a),
                    bits(assigned[0]),
                    bits(assigned[1]),
                    bits(assigned[2]),
                    bits(assigned[3]),
                    bits(Self::from_f32(any_f32)),
                    // A tie.
                    bits(Self::from_f32(a.to_f32() / 2.0 + next.to_f32() / 2.0)),
                    // These round to `f32` first.
                    bits(Self::from_f32(any_f32 * b.to_f32())),
                    bits(Self::from_f32(Float::mul_add(a.to_f32(), b.to_f32(), 1e-7))),
                    bits(Self::default()),
                    if a.to_f32().is_nan() { 0 } else { f32::from(a).to_bits().into() },
                    (a == b).into(),
                    a.partial_cmp(&b).map_or(2, |order| order as u128),
                ]
            }
        }
    )*};
}

halves!(f16 bf16);

#[kernel(
    block = 64,
    instances(i8, u16, i32, u64, i64, u128, i128, f32, f64, f16, bf16)
)]
pub fn rules<T: Rules>(pairs: &[[T; 2]], out: Output<[u128; 18], PerThread>) {
    if let Some((i, out)) = out.element() {
        *out = pairs[i][0].results(pairs[i][1]);
    }
}

/// Compares and copies slices whose lengths are known only at run time.
pub fn slice_results(x: &[u8], i: usize) -> [u8; 24] {
    let (a, b) = (&x[i..i + i % 7], &x[i / 2..i / 2 + i % 5]);
    let mut results = [9; 24];
    results[4..4 + a.len()].copy_from_slice(a);
    results.copy_within(4..4 + a.len(), 5 + i % 3);
    results[16..16 + b.len()].fill(x[i]);
    results[..4].copy_from_slice(&[
        (a == b).into(),
        a.cmp(b) as u8,
        a.starts_with(b).into(),
        a.contains(&1).into(),
    ]);
    results
}

#[kernel]
pub fn slices(x: &[u8], out: Output<[u8; 24]>) {
    for (i, out) in out {
        *out = slice_results(x, i);
    }
}
