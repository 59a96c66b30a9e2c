//! An entry of the tables, and how it is applied to a row of lanes.

use super::value::{Kind, Number, Output};
use crate::engine::row::{LANES, Row};

/// Maps the bits of up to four operands to a value and a flag.
pub(crate) type LaneFn = fn(u64, u64, u64, u64) -> (u64, bool);

/// A [`LaneFn`] for every lane of a vector file. It takes a `bool` operand, and gives the flags, as
/// a bit for each lane. It may be called only if the CPU's vector units exist.
pub(crate) type RowFn = unsafe fn(&mut [Row], &Operands, u32) -> u32;

/// The rows that a [`RowFn`] uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operands {
    /// The low and the high word of each source.
    pub(crate) sources: [[u16; 2]; 4],
    /// The low word of the result. The high word follows it.
    pub(crate) result: u16,
}

/// The meaning of an opcode.
#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) names: &'static [&'static str],
    pub(crate) sources: &'static [Kind],
    pub(crate) result: Option<Kind>,
    /// Whether it also gives a carry or a truth value.
    pub(crate) flag: bool,
    pub(crate) lane: LaneFn,
    pub(crate) rows: Option<RowFn>,
}

pub(super) type Table = &'static [Operation];

impl Operation {
    /// Whether it reads or writes a float, so that the float modes matter.
    pub(crate) fn is_float(&self) -> bool {
        self.sources
            .iter()
            .chain(&self.result)
            .any(|kind| kind.number == Number::Float)
    }
}

/// The loop that the compiler vectorises. `kinds` is a constant, so all that depends on it folds away.
#[inline(always)]
pub(super) fn for_each_lane<R: Output>(
    file: &mut [Row],
    operands: &Operands,
    mask: u32,
    kinds: &[Kind],
    lane: impl Fn(u64, u64, u64, u64) -> (u64, bool),
) -> u32 {
    const UNUSED: &Row = &Row::splat(0);
    let is_flag = |slot: usize| slot < kinds.len() && matches!(kinds[slot].number, Number::Flag);
    let mut sources = [[UNUSED; 2]; 4];
    for (slot, kind) in kinds.iter().enumerate() {
        if !is_flag(slot) {
            sources[slot][0] = &file[usize::from(operands.sources[slot][0])];
        }
        if kind.is_wide() {
            sources[slot][1] = &file[usize::from(operands.sources[slot][1])];
        }
    }
    let (mut low, mut high, mut flags) = (Row::default(), Row::default(), 0);
    for i in 0..LANES {
        let read = |slot: usize| match sources[slot] {
            _ if is_flag(slot) => u64::from(mask >> i & 1),
            [low, high] => u64::from(low[i]) | u64::from(high[i]) << 32,
        };
        let (value, flag) = lane(read(0), read(1), read(2), read(3));
        (low[i], high[i]) = (value as u32, (value >> 32) as u32);
        flags |= u32::from(flag) << i;
    }
    if let Some(kind) = R::VALUE {
        file[usize::from(operands.result)] = low;
        if kind.is_wide() {
            file[usize::from(operands.result) + 1] = high;
        }
    }
    flags
}
