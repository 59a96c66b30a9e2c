//! Dot products within a lane. RDNA's mixed-sign forms are named for their signs: `iu8`, `ui8`.

use half::{bf16, f16};

use super::integer::{saturate_i32, saturate_u32};
use super::operation::Table;
use super::value::Value;

macro_rules! integers {
    ($([$($name:literal),+] $bits:literal, $signed:expr, $T:ty, $saturate:ident;)*) => {
        operations! { by_lane: $(
            [$($name),+] |a: u32, b: u32, c: $T| -> $T { (products(a, b, $bits, $signed) + i64::from(c)) as $T }
            [$(concat!($name, " clamp")),+] |a: u32, b: u32, c: $T| -> $T { $saturate(products(a, b, $bits, $signed) + i64::from(c)) }
        )* }
    };
}

pub(super) static TABLES: &[Table] = &[
    integers! {
        ["v_dot4_u32_u8"] 8, [false, false], u32, saturate_u32;
        ["v_dot4_i32_uu8"] 8, [false, false], i32, saturate_i32;
        ["v_dot4_i32_iu8"] 8, [true, false], i32, saturate_i32;
        ["v_dot4_i32_ui8"] 8, [false, true], i32, saturate_i32;
        ["v_dot4_i32_ii8", "v_dot4_i32_i8", "v_dot4c_i32_i8"] 8, [true, true], i32, saturate_i32;
        ["v_dot8_u32_u4"] 4, [false, false], u32, saturate_u32;
        ["v_dot8_i32_uu4"] 4, [false, false], i32, saturate_i32;
        ["v_dot8_i32_iu4"] 4, [true, false], i32, saturate_i32;
        ["v_dot8_i32_ui4"] 4, [false, true], i32, saturate_i32;
        ["v_dot8_i32_ii4", "v_dot8_i32_i4", "v_dot8c_i32_i4"] 4, [true, true], i32, saturate_i32;
    },
    operations! { by_lane:
        ["v_dot2_u32_u16"] |a: [u16; 2], b: [u16; 2], c: u32| -> u32 { dot2(a, b, c) as i64 as u32 }
        ["v_dot2_u32_u16 clamp"] |a: [u16; 2], b: [u16; 2], c: u32| -> u32 { dot2(a, b, c) as u32 }
        ["v_dot2_i32_i16", "v_dot2c_i32_i16"] |a: [i16; 2], b: [i16; 2], c: i32| -> i32 { dot2(a, b, c) as i64 as i32 }
        ["v_dot2_i32_i16 clamp"] |a: [i16; 2], b: [i16; 2], c: i32| -> i32 { dot2(a, b, c) as i32 }
        ["v_dot2_f32_f16", "v_dot2acc_f32_f16", "v_dot2c_f32_f16"] |a: [f16; 2], b: [f16; 2], c: f32| -> f32 { dot2(a, b, c) as f32 }
        ["v_dot2_f32_bf16", "v_dot2acc_f32_bf16", "v_dot2c_f32_bf16"] |a: [bf16; 2], b: [bf16; 2], c: f32| -> f32 { dot2(a, b, c) as f32 }
        ["v_dot2_f16_f16"] |a: [f16; 2], b: [f16; 2], c: f16| -> f16 { nearest(dot2(a, b, c)) }
        ["v_dot2_bf16_bf16"] |a: [bf16; 2], b: [bf16; 2], c: bf16| -> bf16 { nearest(dot2(a, b, c)) }
    },
];

fn products(a: u32, b: u32, bits: u32, [a_signed, b_signed]: [bool; 2]) -> i64 {
    let element = |word: u32, index: u32, signed: bool| {
        let top = word << (index * bits);
        if signed {
            i64::from(top as i32 >> (32 - bits))
        } else {
            i64::from(top >> (32 - bits))
        }
    };
    (0..32 / bits)
        .map(|index| element(a, index, a_signed) * element(b, index, b_signed))
        .sum()
}

/// Exact for integers.
fn dot2<T: Into<f64>>(a: [T; 2], b: [T; 2], c: impl Into<f64>) -> f64 {
    let (a, b) = (a.map(Into::into), b.map(Into::into));
    c.into() + a[0] * b[0] + a[1] * b[1]
}

fn nearest<T: Value>(value: f64) -> T {
    T::from_lane(T::KIND.encode(value))
}
