//! Comparisons. `v_cmpx` and the scalar unit's comparisons are these under other names.

use std::cmp::Ordering::{Equal, Greater, Less};

use half::f16;

use super::operation::Table;
use super::value::{Float, Raw};

macro_rules! integers {
    ($speed:ident, $T:ty, $t:literal) => {
        operations! { $speed:
            [concat!("v_cmp_lt_", $t)] |a: $T, b: $T| -> bool { a < b }
            [concat!("v_cmp_le_", $t)] |a: $T, b: $T| -> bool { a <= b }
            [concat!("v_cmp_gt_", $t)] |a: $T, b: $T| -> bool { a > b }
            [concat!("v_cmp_ge_", $t)] |a: $T, b: $T| -> bool { a >= b }
            [concat!("v_cmp_eq_", $t)] |a: $T, b: $T| -> bool { a == b }
            [concat!("v_cmp_ne_", $t), concat!("v_cmp_lg_", $t)] |a: $T, b: $T| -> bool { a != b }
            [concat!("v_cmp_f_", $t)] |_a: $T, _b: $T| -> bool { false }
            [concat!("v_cmp_t_", $t)] |_a: $T, _b: $T| -> bool { true }
        }
    };
}

macro_rules! floats {
    ($speed:ident, $F:ty, $f:literal) => {
        operations! { $speed:
            [concat!("v_cmp_lt_", $f)] |a: $F, b: $F| -> bool { a < b }
            [concat!("v_cmp_le_", $f)] |a: $F, b: $F| -> bool { a <= b }
            [concat!("v_cmp_gt_", $f)] |a: $F, b: $F| -> bool { a > b }
            [concat!("v_cmp_ge_", $f)] |a: $F, b: $F| -> bool { a >= b }
            [concat!("v_cmp_eq_", $f)] |a: $F, b: $F| -> bool { a == b }
            [concat!("v_cmp_neq_", $f)] |a: $F, b: $F| -> bool { a != b }
            [concat!("v_cmp_lg_", $f)] |a: $F, b: $F| -> bool { matches!(a.partial_cmp(&b), Some(Less | Greater)) }
            [concat!("v_cmp_nlg_", $f)] |a: $F, b: $F| -> bool { matches!(a.partial_cmp(&b), None | Some(Equal)) }
            [concat!("v_cmp_nlt_", $f)] |a: $F, b: $F| -> bool { !a.lt(&b) }
            [concat!("v_cmp_nle_", $f)] |a: $F, b: $F| -> bool { !a.le(&b) }
            [concat!("v_cmp_ngt_", $f)] |a: $F, b: $F| -> bool { !a.gt(&b) }
            [concat!("v_cmp_nge_", $f)] |a: $F, b: $F| -> bool { !a.ge(&b) }
            [concat!("v_cmp_o_", $f)] |a: $F, b: $F| -> bool { !a.is_nan() && !b.is_nan() }
            [concat!("v_cmp_u_", $f)] |a: $F, b: $F| -> bool { a.is_nan() || b.is_nan() }
            [concat!("v_cmp_f_", $f)] |_a: $F, _b: $F| -> bool { false }
            [concat!("v_cmp_t_", $f), concat!("v_cmp_tru_", $f)] |_a: $F, _b: $F| -> bool { true }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    integers!(vectorised, i16, "i16"),
    integers!(vectorised, u16, "u16"),
    integers!(vectorised, i32, "i32"),
    integers!(vectorised, u32, "u32"),
    integers!(vectorised, i64, "i64"),
    integers!(vectorised, u64, "u64"),
    floats!(by_lane, f16, "f16"),
    floats!(vectorised, f32, "f32"),
    floats!(vectorised, f64, "f64"),
    operations! { by_lane:
        ["v_cmp_class_f16"] |a: Raw<f16>, classes: u16| -> bool { classes >> class(a.0) & 1 == 1 }
        ["v_cmp_class_f32"] |a: Raw<f32>, classes: u32| -> bool { classes >> class(a.0) & 1 == 1 }
        ["v_cmp_class_f64"] |a: Raw<f64>, classes: u32| -> bool { classes >> class(a.0) & 1 == 1 }
    },
];

/// Signalling NaN, quiet NaN, then the eight classes from -∞ to +∞.
fn class<F: Float>(value: F) -> u32 {
    let from_zero = match value.magnitude() {
        _ if value.unordered() => return u32::from(!value.signals()),
        0 => 0,
        magnitude if magnitude == F::INFINITE => 3,
        _ if value.exponent() == 0 => 1,
        _ => 2,
    };
    if value.into_lane() & F::SIGN == 0 {
        6 + from_zero
    } else {
        5 - from_zero
    }
}
