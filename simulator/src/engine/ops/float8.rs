//! Conversions of 8-bit floats. The lowering adds ` fnuz` to a name on gfx942, whose formats have a
//! bias greater by one than the OCP's, no infinities and no negative zero.

use super::operation::Table;

macro_rules! conversions {
    ($f:literal, $suffix:literal, $format:expr) => {
        operations! { by_lane:
            [concat!("v_cvt_f32_", $f, $suffix)] |a: u32| -> f32 { $format.decode(a as u8) }
            [concat!("v_cvt_pk_f32_", $f, $suffix)] |a: u16| -> u64 {
                let [low, high] = a.to_le_bytes().map(|byte| u64::from($format.decode(byte).to_bits()));
                high << 32 | low
            }
            [concat!("v_cvt_pk_", $f, "_f32", $suffix)] |a: f32, b: f32| -> u16 {
                u16::from_le_bytes([a, b].map(|value| $format.encode(value)))
            }
        }
    };
}

pub(super) static TABLES: &[Table] = &[
    conversions!("fp8", "", Format::new(3, 7, 0x7e)),
    conversions!("bf8", "", Format::new(2, 15, 0x7b)),
    conversions!("fp8", " fnuz", Format::new(3, 8, 0x7f)),
    conversions!("bf8", " fnuz", Format::new(2, 16, 0x7f)),
];

const SIGN: u8 = 0x80;

#[derive(Clone, Copy)]
struct Format {
    fraction: i32,
    bias: i32,
    /// The code of the largest number. The next is what an overflow gives.
    largest: u8,
}

impl Format {
    const fn new(fraction: i32, bias: i32, largest: u8) -> Self {
        Self {
            fraction,
            bias,
            largest,
        }
    }

    /// The one NaN of such a format takes the place of its negative zero.
    fn is_fnuz(self) -> bool {
        self.largest == 0x7f
    }

    /// The spacing of the numbers with this biased exponent.
    fn step(self, exponent: i32) -> f32 {
        2_f32.powi(exponent - self.bias - self.fraction)
    }

    fn decode(self, code: u8) -> f32 {
        let magnitude = i32::from(code & !SIGN);
        let exponent = (magnitude >> self.fraction).max(1);
        let value = match code & !SIGN {
            0 if code == SIGN && self.is_fnuz() => f32::NAN,
            0x7c if self.largest < 0x7c => f32::INFINITY,
            beyond if beyond > self.largest => f32::NAN,
            _ => (magnitude - ((exponent - 1) << self.fraction)) as f32 * self.step(exponent),
        };
        if code & SIGN == 0 { value } else { -value }
    }

    fn encode(self, value: f32) -> u8 {
        let exponent = ((value.abs().to_bits() >> 23) as i32 - 127 + self.bias).clamp(1, 64);
        let steps = (value.abs() / self.step(exponent)).round_ties_even();
        let magnitude = steps + ((exponent - 1) << self.fraction) as f32;
        let code = match (value.is_nan(), self.is_fnuz()) {
            (true, false) => 0x7f,
            _ => magnitude.min(f32::from(self.largest + 1)) as u8,
        };
        let signed = value.is_sign_negative() && (code != 0 || !self.is_fnuz());
        if signed { code | SIGN } else { code }
    }
}
