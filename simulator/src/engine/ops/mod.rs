//! What each opcode computes for one lane.
//!
//! An entry is a list of mnemonics and a closure. The closure's types tell the lowering how wide
//! each operand is and how constants, modifiers and float modes apply to it. A `bool` parameter is
//! a carry, a lane mask or SCC, and so is a `bool` result. A parameter that the instruction's text
//! leaves out is VCC or SCC if it is a `bool`, and otherwise the old value of the result. A name
//! that ends in ` clamp` is the saturating form of an integer operation.

/// Makes a table of operations. A `vectorised` table also gets code for the CPU's vector units.
macro_rules! operations {
    ($speed:ident: $([$($name:expr),+] |$($argument:ident: $type:ty),+| -> $result:ty $body:block)*) => {
        &[$({
            use $crate::engine::ops::{Operation, value::{Output, Value}};

            #[inline(always)]
            fn lane(a: u64, b: u64, c: u64, d: u64) -> (u64, bool) {
                let [$($argument,)+ ..] = [a, b, c, d];
                $(let $argument = <$type as Value>::from_lane($argument);)+
                let result: $result = $body;
                result.into_output()
            }
            const SOURCES: &[$crate::engine::ops::Kind] = &[$(<$type as Value>::KIND),+];
            Operation {
                names: &[$($name),+],
                sources: SOURCES,
                result: <$result as Output>::VALUE,
                flag: <$result as Output>::FLAG,
                lane,
                rows: operations!(@$speed lane SOURCES $result)
            }
        }),*]
    };
    (@by_lane $lane:ident $sources:ident $result:ty) => { None };
    (@vectorised $lane:ident $sources:ident $result:ty) => {{
        use $crate::engine::ops::{Operands, for_each_lane};

        $crate::engine::cpu::for_vector_units! {
            fn rows(file: &mut [$crate::engine::wave::Row], operands: &Operands, mask: u32) -> u32 {
                for_each_lane::<$result>(file, operands, mask, $sources, $lane)
            }
        }
        Some(rows)
    }};
}

mod atomic;
mod compare;
mod convert;
mod division;
mod dot;
mod float;
mod float8;
mod integer;
pub(super) mod rounding;
mod scalar;
pub(super) mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use value::{Kind, Number};

use super::wave::{LANES, Row};

/// Maps the bits of up to four operands to a value and a flag.
pub(super) type LaneFn = fn(u64, u64, u64, u64) -> (u64, bool);

/// A [`LaneFn`] for every lane of a vector file. It takes a `bool` operand, and gives the flags, as
/// a bit for each lane. It may be called only if the CPU's vector units exist.
pub(super) type RowFn = unsafe fn(&mut [Row], &Operands, u32) -> u32;

/// The rows that a [`RowFn`] uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operands {
    /// The low and the high word of each source.
    pub(super) sources: [[u16; 2]; 4],
    /// The low word of the result. The high word follows it.
    pub(super) result: u16,
}

/// The meaning of an opcode.
#[derive(Debug)]
pub(crate) struct Operation {
    pub(super) names: &'static [&'static str],
    pub(super) sources: &'static [Kind],
    pub(super) result: Option<Kind>,
    /// Whether it also gives a carry or a truth value.
    pub(super) flag: bool,
    pub(super) lane: LaneFn,
    pub(super) rows: Option<RowFn>,
}

type Table = &'static [Operation];

impl Operation {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&str, &Operation>> = LazyLock::new(|| all().collect());
        BY_NAME.get(name).copied()
    }

    /// Whether it reads or writes a float, so that the float modes matter.
    pub(super) fn is_float(&self) -> bool {
        self.sources
            .iter()
            .chain(&self.result)
            .any(|kind| kind.number == Number::Float)
    }
}

/// Every operation, under each of its names.
pub(super) fn all() -> impl Iterator<Item = (&'static str, &'static Operation)> {
    [
        atomic::TABLES,
        compare::TABLES,
        convert::TABLES,
        division::TABLES,
        dot::TABLES,
        float::TABLES,
        float8::TABLES,
        integer::TABLES,
        scalar::TABLES,
    ]
    .into_iter()
    .flatten()
    .flat_map(|table| table.iter())
    .flat_map(|operation| operation.names.iter().map(move |name| (*name, operation)))
}

/// The loop that the compiler vectorises. `kinds` is a constant, so all that depends on it folds away.
#[inline(always)]
fn for_each_lane<R: value::Output>(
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
