//! Read-modify-write operations, for every kind of memory. Each maps the old value to the new.

use half::{bf16, f16};

use super::float::{max_num, min_num};
use super::operation::Table;
use super::value::Float;

macro_rules! integers {
    ($U:ty, $I:ty, $F:ty, $bits:literal) => {
        operations! { by_lane:
            [concat!("swap_b", $bits)] |_old: $U, new: $U| -> $U { new }
            [concat!("cmpswap_b", $bits)] |old: $U, new: $U, expected: $U| -> $U { if old == expected { new } else { old } }
            [concat!("add_u", $bits)] |old: $U, a: $U| -> $U { old.wrapping_add(a) }
            [concat!("sub_u", $bits)] |old: $U, a: $U| -> $U { old.wrapping_sub(a) }
            [concat!("rsub_u", $bits)] |old: $U, a: $U| -> $U { a.wrapping_sub(old) }
            [concat!("inc_u", $bits)] |old: $U, last: $U| -> $U { if old >= last { 0 } else { old + 1 } }
            [concat!("dec_u", $bits)] |old: $U, last: $U| -> $U { if old == 0 || old > last { last } else { old - 1 } }
            [concat!("min_u", $bits)] |old: $U, a: $U| -> $U { old.min(a) }
            [concat!("max_u", $bits)] |old: $U, a: $U| -> $U { old.max(a) }
            [concat!("min_i", $bits)] |old: $I, a: $I| -> $I { old.min(a) }
            [concat!("max_i", $bits)] |old: $I, a: $I| -> $I { old.max(a) }
            [concat!("and_b", $bits)] |old: $U, a: $U| -> $U { old & a }
            [concat!("or_b", $bits)] |old: $U, a: $U| -> $U { old | a }
            [concat!("xor_b", $bits)] |old: $U, a: $U| -> $U { old ^ a }
            [concat!("mskor_b", $bits)] |old: $U, clear: $U, set: $U| -> $U { old & !clear | set }
            [concat!("add_f", $bits)] |old: $F, a: $F| -> $F { old + a }
            [concat!("min_f", $bits), concat!("min_num_f", $bits)] |old: $F, a: $F| -> $F { min_num(old, a) }
            [concat!("max_f", $bits), concat!("max_num_f", $bits)] |old: $F, a: $F| -> $F { max_num(old, a) }
            [concat!("cmpswap_f", $bits)] |old: $F, new: $F, expected: $F| -> $F { if old == expected { new } else { old } }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    integers!(u32, i32, f32, "32"),
    integers!(u64, i64, f64, "64"),
    operations! { by_lane:
        ["csub_u32", "sub_clamp_u32"] |old: u32, a: u32| -> u32 { old.saturating_sub(a) }
        ["cond_sub_u32"] |old: u32, a: u32| -> u32 { old.checked_sub(a).unwrap_or(old) }
        ["wrap_b32"] |old: u32, a: u32, b: u32| -> u32 { old.checked_sub(a).unwrap_or(old.wrapping_add(b)) }
        ["add_flushing_f32"] |old: f32, a: f32| -> f32 { (old.flushed() + a.flushed()).flushed() }
        ["pk_add_f16"] |old: [f16; 2], a: [f16; 2]| -> [f16; 2] { [old[0] + a[0], old[1] + a[1]] }
        ["pk_add_bf16"] |old: [bf16; 2], a: [bf16; 2]| -> [bf16; 2] { [old[0] + a[0], old[1] + a[1]] }
    },
];
