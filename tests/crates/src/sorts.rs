//! `core`'s sorts. They choose their method by the length and by the element's size.

use crate::Words;

/// Gives each length a copy of the sort to itself, which LLVM specialises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<const N: usize>(u32);

pub(crate) fn sort<const N: usize>(input: &Words) -> Words {
    let mut keys = input.first::<[u32; N]>().map(Key::<N>);
    keys.sort_unstable();
    Words::of(keys.map(|key| key.0))
}

pub(crate) fn by_comparison(input: &Words) -> Words {
    let mut floats: [f32; 27] = input.first();
    floats.sort_unstable_by(|a, b| b.total_cmp(a));
    Words::of(floats)
}

/// Equal keys end in an order that Rust leaves open, but that the same `core` repeats.
pub(crate) fn by_key(input: &Words) -> Words {
    let mut records: [[u32; 3]; 21] = input.first();
    records.sort_unstable_by_key(|record| record[0] as i8);
    Words::of(records)
}

pub(crate) fn select_nth(input: &Words) -> Words {
    let mut keys: [i16; 16] = input.first();
    keys.select_nth_unstable(input.0[63] as usize % 16);
    Words::of(keys)
}

/// From 33 elements on, the sort is recursive.
pub(crate) fn of_any_length(input: &Words) -> Words {
    let mut keys = input.0;
    keys[..input.0[63] as usize % 65].sort_unstable();
    Words(keys)
}
