//! One vector register across the lanes of a bank, and masks of those lanes.

use std::ops::{Deref, DerefMut};

/// Fills registers, shared and private memory that nothing wrote: a NaN as `f32` and `f64`, no
/// address, and without a zero byte.
pub(super) const POISON: u32 = 0xfffb_adad;

/// The lanes of one bank. A wave of 64 has two banks and, as on RDNA, runs one after the other.
pub(super) const LANES: usize = 32;

/// One vector register of one bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub(crate) struct Row(pub(super) [u32; LANES]);

impl Row {
    #[inline(always)]
    pub(super) const fn splat(word: u32) -> Self {
        Self([word; LANES])
    }
}

impl Deref for Row {
    type Target = [u32; LANES];
    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// An address for each lane of a bank. Those in shared and private memory are offsets.
pub(super) type Addresses = [u64; LANES];

/// Copies the lanes of `mask`.
#[inline(always)]
pub(super) fn merge(row: &mut Row, new: &Row, mask: u32) {
    if mask == u32::MAX {
        *row = *new;
        return;
    }
    for lane in 0..LANES {
        let chosen = (mask >> lane & 1).wrapping_neg();
        row[lane] = new[lane] & chosen | row[lane] & !chosen;
    }
}

/// The numbers of a mask's set bits, lowest first.
#[inline(always)]
pub(super) fn lanes_of(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A mask of the lowest `count` bits, for up to 32.
pub(super) fn low_bits(count: u8) -> u32 {
    ((1u64 << count) - 1) as u32
}
