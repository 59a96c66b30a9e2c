//! The helpers of correctly rounded division and of trigonometric range reduction.
//!
//! A division scales its operands with `div_scale`, refines a reciprocal with FMAs, undoes the
//! scaling in `div_fmas` and handles special values in `div_fixup`. The published pseudocode of the
//! first two does not compose into a division, so they are written to the contract that compilers
//! rely on: the sequence gives the IEEE quotient.

use half::f16;

use super::operation::Table;
use super::rounding::{Rounding, fused, ldexp};
use super::value::{Float, Raw};

pub(super) static TABLES: &[Table] = &[operations! { by_lane:
    ["v_div_scale_f32"] |value: f32, divisor: f32, dividend: f32| -> (f32, bool) { scale(value, divisor, dividend) }
    ["v_div_scale_f64"] |value: f64, divisor: f64, dividend: f64| -> (f64, bool) { scale(value, divisor, dividend) }
    ["v_div_fmas_f32"] |a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, scaled: bool| -> f32 {
        if scaled { unscale(a.0, b.0, c.0) } else { a.0.mul_add(b.0, c.0) }
    }
    ["v_div_fmas_f64"] |a: Raw<f64>, b: Raw<f64>, c: Raw<f64>, scaled: bool| -> f64 {
        if scaled { unscale(a.0, b.0, c.0) } else { a.0.mul_add(b.0, c.0) }
    }
    ["v_div_fixup_f16"] |quotient: f16, divisor: f16, dividend: f16| -> f16 { fix_up(quotient, divisor, dividend) }
    ["v_div_fixup_f32"] |quotient: f32, divisor: f32, dividend: f32| -> f32 { fix_up(quotient, divisor, dividend) }
    ["v_div_fixup_f64"] |quotient: f64, divisor: f64, dividend: f64| -> f64 { fix_up(quotient, divisor, dividend) }
    ["v_trig_preop_f64"] |angle: f64, segment: u32| -> f64 { two_over_pi_segment(angle, segment) }
}];

/// The power of two that operands are scaled by.
fn step<F: Float>() -> i32 {
    2 * i32::from(F::KIND.bits)
}

/// Scales `value`, which is one of the other two, so that no step of the division meets a denormal.
/// The flag says that the quotient is scaled as a result.
fn scale<F: Float>(value: F, divisor: F, dividend: F) -> (F, bool) {
    if divisor.magnitude() == 0 || dividend.magnitude() == 0 {
        return (F::narrow(f64::NAN), true);
    }
    let step = step::<F>();
    let only = |operand: F, step: i32| {
        (
            if value == operand {
                ldexp(value, step)
            } else {
                value
            },
            true,
        )
    };
    let smallest_normal = F::from_lane(1 << F::FRACTION).widen();
    let tiny_reciprocal = divisor.widen().abs() * smallest_normal > 1.0;
    // Cards go by the exponents, so they also scale a quotient that is only just normal.
    let tiny_quotient = dividend.exponent() - divisor.exponent() <= 1 - F::BIAS
        || (dividend.widen() / divisor.widen()).abs() < smallest_normal;
    if dividend.exponent() - divisor.exponent() >= (F::BIAS + 1) / 4 * 3 {
        only(divisor, step)
    } else if divisor.exponent() == 0 {
        (ldexp(value, step), false)
    } else if tiny_reciprocal && tiny_quotient {
        only(divisor, -step)
    } else if tiny_reciprocal {
        (ldexp(value, -step), false)
    } else if tiny_quotient {
        only(dividend, step)
    } else if dividend.exponent() <= F::FRACTION as i32 + 1 {
        (ldexp(value, step), false)
    } else {
        (value, false)
    }
}

/// The last FMA. A large quotient was scaled down and a small one up.
fn unscale<F: Float>(a: F, b: F, quotient: F) -> F {
    let step = if quotient.exponent() > F::BIAS {
        step::<F>()
    } else {
        -step::<F>()
    };
    fused(
        a.widen(),
        b.widen(),
        quotient.widen(),
        step,
        Rounding::Nearest,
    )
}

fn fix_up<F: Float>(quotient: F, divisor: F, dividend: F) -> F {
    let sign = (divisor.into_lane() ^ dividend.into_lane()) & F::SIGN;
    let (below, above) = (divisor.magnitude(), dividend.magnitude());
    let underflows = dividend.exponent() - divisor.exponent() < -F::BIAS - F::FRACTION as i32 - 1;
    F::from_lane(if dividend.unordered() {
        dividend.quieted().into_lane()
    } else if divisor.unordered() {
        divisor.quieted().into_lane()
    } else if below == above && (below == 0 || below == F::INFINITE) {
        F::SIGN | F::INFINITE | F::QUIET
    } else if below == 0 || above == F::INFINITE {
        sign | F::INFINITE
    } else if below == F::INFINITE || above == 0 || underflows {
        sign
    } else {
        // A quotient that overflowed on the way arrives as a NaN.
        sign | quotient.magnitude().min(F::INFINITE)
    })
}

/// The first 1201 bits of 2/π after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// 53 bits of 2/π, leaving out those that only add whole turns to `angle`.
fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let start = (segment & 31) as usize * 53 + (angle.exponent() - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let bits = (word(start / 64) << 64 | word(start / 64 + 1)) << (start % 64) >> (128 - 53);
    let headroom = if angle.exponent() >= 1968 { 128 } else { 0 };
    fused(
        bits as f64,
        1.0,
        0.0,
        headroom - 53 - start as i32,
        Rounding::Zero,
    )
}
