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
            Operation {
                names: &[$($name),+],
                sources: &[$(<$type as Value>::KIND),+],
                result: <$result as Output>::VALUE,
                flag: <$result as Output>::FLAG,
                lane,
                rows: operations!(@$speed lane $result),
            }
        }),*]
    };
    (@by_lane $lane:ident $result:ty) => { None };
    (@vectorised $lane:ident $result:ty) => {{
        use $crate::engine::ops::{Results, Sources, for_each_lane};

        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
        fn rows(sources: &Sources, results: &mut Results) {
            for_each_lane::<$result>(sources, results, $lane);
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

/// A [`LaneFn`] for a whole row. It may be called only if [`has_vector_units`].
pub(super) type RowFn = unsafe fn(&Sources, &mut Results);

/// The low and the high word of each operand.
pub(super) type Sources<'a> = [[&'a Row; 2]; 4];

/// What an operation gave for a row.
#[derive(Clone, Default)]
pub(super) struct Results {
    pub(super) words: [Row; 2],
    pub(super) flags: u32,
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
        integer::TABLES,
        scalar::TABLES,
    ]
    .into_iter()
    .flatten()
    .flat_map(|table| table.iter())
    .flat_map(|operation| operation.names.iter().map(move |name| (*name, operation)))
}

/// Whether this CPU has the features that [`RowFn`]s and the interpreter's fast copy are built for.
pub(super) fn has_vector_units() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        has!("avx2")
            && has!("fma")
            && has!("bmi1")
            && has!("bmi2")
            && has!("lzcnt")
            && has!("popcnt")
    }
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// The loop that the compiler vectorises. It drops the loads of words that `lane` ignores.
#[inline(always)]
fn for_each_lane<R: value::Output>(
    sources: &Sources,
    results: &mut Results,
    lane: impl Fn(u64, u64, u64, u64) -> (u64, bool),
) {
    let [a, b, c, d] = *sources;
    let mut flags = 0;
    for i in 0..LANES {
        let read = |[low, high]: [&Row; 2]| u64::from(low[i]) | u64::from(high[i]) << 32;
        let (value, flag) = lane(read(a), read(b), read(c), read(d));
        if let Some(kind) = R::VALUE {
            results.words[0][i] = value as u32;
            if kind.is_wide() {
                results.words[1][i] = (value >> 32) as u32;
            }
        }
        flags |= u32::from(flag) << i;
    }
    results.flags = flags;
}
