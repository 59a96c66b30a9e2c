//! Making and comparing data on the device. Billions of elements would keep the host for minutes.

use redwave_device::prelude::*;

/// An element of the sweep's data.
pub trait Element: Pod + PartialEq {
    /// The value that is `level / 2^64` of the way through the type's range, or for a float from 0 to 1.
    fn at_level(level: u64) -> Self;

    /// The same, for a float from -1 to 1.
    fn signed(level: u64) -> Self {
        Self::at_level(level)
    }

    /// One of many values, which differs from those of the neighbouring numbers.
    fn numbered(number: u64) -> Self;

    /// Whether two results agree, where a float may be off by a share of its size, and by an amount.
    fn is_near(self, other: Self, _tolerance: [f64; 2]) -> bool {
        self == other
    }
}

macro_rules! elements {
    ($($integer:ty),*; $($float:ty: $narrow:expr, $widen:expr;)*) => {
        $(impl Element for $integer {
            fn at_level(level: u64) -> Self {
                (level >> (64 - Self::BITS)) as Self
            }

            fn numbered(number: u64) -> Self {
                number as Self
            }
        })*

        $(impl Element for $float {
            fn at_level(level: u64) -> Self {
                $narrow((level >> 11) as f64 / (1_u64 << 53) as f64)
            }

            fn signed(level: u64) -> Self {
                $narrow((level >> 11) as f64 / (1_u64 << 52) as f64 - 1.0)
            }

            fn numbered(number: u64) -> Self {
                $narrow((number % 128) as f64)
            }

            fn is_near(self, other: Self, [share, amount]: [f64; 2]) -> bool {
                let (a, b): (f64, f64) = ($widen(self), $widen(other));
                (a - b).abs() <= share * b.abs() + amount
            }
        })*
    };
}

elements! {
    u8, u16, u32, u64;
    f16: |x| f16::from_f32(x as f32), |x: f16| x.to_f32().into();
    bf16: |x| bf16::from_f32(x as f32), |x: bf16| x.to_f32().into();
    f32: |x| x as f32, f64::from;
    f64: |x| x, |x| x;
}

/// How values follow each other.
#[derive(Clone, Copy, Debug, CheckedBitPattern)]
#[repr(C)]
pub enum Pattern {
    Uniform,
    Sorted,
    /// All but one in a hundred have one value.
    NearlyConstant,
    /// For floats: from -1 to 1, as a product's operands are, so that its bits toggle as much.
    Signed,
    /// Equal within each segment, whose mean length this is.
    Runs(u64),
}

/// SplitMix64's mixing function.
fn hash(seed: u64, number: u64) -> u64 {
    let x = seed.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Where a segment starts. Their lengths spread from 1 to twice the mean.
fn segment_start(segment: u64, mean: u64, len: u64) -> u64 {
    match segment {
        0 => 0,
        _ if segment >= len / mean => len,
        _ => segment * mean + hash(mean, segment) % mean,
    }
}

fn level(pattern: Pattern, seed: u64, index: u64, len: u64) -> u64 {
    match pattern {
        Pattern::Sorted => u64::MAX / len * index,
        Pattern::NearlyConstant if !hash(!seed, index).is_multiple_of(100) => hash(seed, len),
        _ => hash(seed, index),
    }
}

#[kernel(instances(u8, u16, u32, u64, f16, bf16, f32, f64))]
pub fn generate<T: Element>(pattern: Pattern, seed: u64, elements: Output<T>) {
    let len = elements.len() as u64;
    for (index, element) in elements {
        let index = index as u64;
        *element = match pattern {
            Pattern::Runs(mean) => {
                let segment = index / mean;
                T::numbered(segment - u64::from(index < segment_start(segment, mean, len)))
            }
            Pattern::Signed => T::signed(hash(seed, index)),
            _ => T::at_level(level(pattern, seed, index, len)),
        };
    }
}

/// The offsets of `len / mean` segments, which are those of [`Pattern::Runs`].
#[kernel]
pub fn generate_offsets(mean: u64, len: u64, offsets: Output<u32>) {
    for (segment, offset) in offsets {
        *offset = segment_start(segment as u64, mean, len) as u32;
    }
}

/// Indices into a slice of their own length. `distinct` ones are sorted, or else far apart.
#[kernel]
pub fn generate_indices(pattern: Pattern, seed: u64, distinct: bool, indices: Output<u32>) {
    const PRIME: u64 = 2_654_435_761;
    let len = indices.len() as u64;
    for (position, index) in indices {
        *index = match pattern {
            Pattern::Sorted => position as u64,
            _ if distinct => position as u64 * PRIME % len,
            _ => level(pattern, seed, position as u64, len) % len,
        } as u32;
    }
}

/// Lowers `first` to the first index at which the two do not agree.
#[kernel(instances(u8, u16, u32, u64, f16, bf16, f32, f64))]
pub fn compare<T: Element>(ours: &[T], theirs: &[T], tolerance: [f64; 2], first: Atomics<u64>) {
    for index in grid::stride(ours.len()) {
        if !ours[index].is_near(theirs[index], tolerance) {
            first[0].fetch_min(index as u64);
        }
    }
}
