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
        use $crate::engine::ops::operation::{Operands, for_each_lane};

        $crate::engine::cpu::for_vector_units! {
            fn rows(file: &mut [$crate::engine::row::Row], operands: &Operands, mask: u32) -> u32 {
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
mod operation;
pub(super) mod rounding;
mod scalar;
pub(super) mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use operation::{LaneFn, Operands, Operation, RowFn};
pub(super) use value::{Kind, Number};

impl Operation {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&str, &Operation>> = LazyLock::new(|| all().collect());
        BY_NAME.get(name).copied()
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
