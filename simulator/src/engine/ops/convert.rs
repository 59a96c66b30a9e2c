//! Conversions. Rust's `as` saturates and turns a NaN into 0, as the hardware does.

use half::{bf16, f16};

use super::operation::Table;
use super::rounding::{Rounding, fused};
use super::value::Float;

pub(super) static TABLES: &[Table] = &[
    operations! { vectorised:
        ["v_cvt_f32_i32"] |a: i32| -> f32 { a as f32 }
        ["v_cvt_f32_u32"] |a: u32| -> f32 { a as f32 }
        ["v_cvt_i32_f32"] |a: f32| -> i32 { a as i32 }
        ["v_cvt_u32_f32"] |a: f32| -> u32 { a as u32 }
        ["v_cvt_f32_f64"] |a: f64| -> f32 { a as f32 }
        ["v_cvt_f64_f32"] |a: f32| -> f64 { a.into() }
    },
    operations! { by_lane:
        ["v_cvt_f64_i32"] |a: i32| -> f64 { a.into() }
        ["v_cvt_f64_u32"] |a: u32| -> f64 { a.into() }
        ["v_cvt_i32_f64"] |a: f64| -> i32 { a as i32 }
        ["v_cvt_u32_f64"] |a: f64| -> u32 { a as u32 }
        ["v_cvt_f16_f32"] |a: f32| -> f16 { f16::from_f32(a) }
        ["v_cvt_f32_f16"] |a: f16| -> f32 { a.to_f32() }
        ["v_cvt_hi_f32_f16"] |a: [f16; 2]| -> f32 { a[1].to_f32() }
        ["v_cvt_f32_bf16"] |a: bf16| -> f32 { a.to_f32() }
        ["v_cvt_f16_u16"] |a: u16| -> f16 { f16::from_f32(a.into()) }
        ["v_cvt_f16_i16"] |a: i16| -> f16 { f16::from_f32(a.into()) }
        ["v_cvt_u16_f16"] |a: f16| -> u16 { a.to_f32() as u16 }
        ["v_cvt_i16_f16"] |a: f16| -> i16 { a.to_f32() as i16 }
        ["v_cvt_i32_i16"] |a: i16| -> i32 { a.into() }
        ["v_cvt_u32_u16"] |a: u16| -> u32 { a.into() }
        ["v_cvt_nearest_i32_f32", "v_cvt_rpi_i32_f32"] |a: f32| -> i32 { (a.widen() + 0.5).floor() as i32 }
        ["v_cvt_floor_i32_f32", "v_cvt_flr_i32_f32"] |a: f32| -> i32 { a.floor() as i32 }
        ["v_cvt_off_f32_i4"] |a: i32| -> f32 { (a << 28 >> 28) as f32 / 16.0 }
        ["v_cvt_f32_ubyte0"] |a: u32| -> f32 { a.to_le_bytes()[0].into() }
        ["v_cvt_f32_ubyte1"] |a: u32| -> f32 { a.to_le_bytes()[1].into() }
        ["v_cvt_f32_ubyte2"] |a: u32| -> f32 { a.to_le_bytes()[2].into() }
        ["v_cvt_f32_ubyte3"] |a: u32| -> f32 { a.to_le_bytes()[3].into() }
        ["v_cvt_norm_i16_f16"] |a: f16| -> i16 { signed_norm(a) }
        ["v_cvt_norm_u16_f16"] |a: f16| -> u16 { unsigned_norm(a) }

        ["v_pack_b32_f16"] |a: f16, b: f16| -> [f16; 2] { [a, b] }
        ["v_cvt_pk_f16_f32"] |a: f32, b: f32| -> [f16; 2] { [a, b].map(f16::from_f32) }
        ["v_cvt_pk_bf16_f32"] |a: f32, b: f32| -> [bf16; 2] { [a, b].map(bf16::from_f32) }
        ["v_cvt_pk_rtz_f16_f32", "v_cvt_pkrtz_f16_f32"] |a: f32, b: f32| -> [f16; 2] {
            [a, b].map(|x| fused(x.into(), 1.0, -0.0, 0, Rounding::Zero))
        }
        ["v_cvt_pk_i16_f32"] |a: f32, b: f32| -> [i16; 2] { [a as i16, b as i16] }
        ["v_cvt_pk_u16_f32"] |a: f32, b: f32| -> [u16; 2] { [a as u16, b as u16] }
        ["v_cvt_pk_i16_i32"] |a: i32, b: i32| -> [i16; 2] { [a, b].map(|x| x.clamp(-0x8000, 0x7fff) as i16) }
        ["v_cvt_pk_u16_u32"] |a: u32, b: u32| -> [u16; 2] { [a, b].map(|x| x.min(0xffff) as u16) }
        ["v_cvt_pk_norm_i16_f32", "v_cvt_pknorm_i16_f32"] |a: f32, b: f32| -> [i16; 2] { [a, b].map(signed_norm) }
        ["v_cvt_pk_norm_u16_f32", "v_cvt_pknorm_u16_f32"] |a: f32, b: f32| -> [u16; 2] { [a, b].map(unsigned_norm) }
        ["v_cvt_pk_norm_i16_f16", "v_cvt_pknorm_i16_f16"] |a: f16, b: f16| -> [i16; 2] { [a, b].map(signed_norm) }
        ["v_cvt_pk_norm_u16_f16", "v_cvt_pknorm_u16_f16"] |a: f16, b: f16| -> [u16; 2] { [a, b].map(unsigned_norm) }
        ["v_cvt_pk_u8_f32", "v_cvt_pkaccum_u8_f32"] |a: f32, byte: u32, others: u32| -> u32 {
            let mut bytes = others.to_le_bytes();
            bytes[byte as usize & 3] = a.round_ties_even() as u8;
            u32::from_le_bytes(bytes)
        }
        ["v_sat_pk_u8_i16"] |a: [i16; 2]| -> u16 { u16::from_le_bytes(a.map(|x| x.clamp(0, 255) as u8)) }
        ["v_ashr_pk_i8_i32"] |a: i32, b: i32, shift: u32| -> u16 {
            u16::from_le_bytes([a, b].map(|x| x.wrapping_shr(shift).clamp(-128, 127) as u8))
        }
        ["v_ashr_pk_u8_i32"] |a: i32, b: i32, shift: u32| -> u16 {
            u16::from_le_bytes([a, b].map(|x| x.wrapping_shr(shift).clamp(0, 255) as u8))
        }
    },
];

fn signed_norm(value: impl Float) -> i16 {
    (value.widen().clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16
}

fn unsigned_norm(value: impl Float) -> u16 {
    (value.widen() * 65535.0).round_ties_even() as u16
}
